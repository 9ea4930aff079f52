"""Lets a shooter learn against `marksman` on the level `field`, and fails unless it ends up beyond noise of `shooter`.

Each of 20 learners plays six duels, and takes what it has saved into the next. `shooter` plays the same duels.

Usage: learn.py TERCEL [LEARNER]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import student

SEEDS = range(11, 31)
DUELS = 6
TICKS = 10_000


def shares(tercel: str, player: str, seed: int) -> list[float]:
    """The player's share of the frags in each duel."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        saved = os.path.join(folder, "learned.ron")
        for duel in range(DUELS):
            command = [tercel, "play", "deathmatch", "--map", "field", "--count", "2", "--ticks", str(TICKS)]
            command += ["--with", saved if duel else player, "--with", "marksman", "--seed", str(100 * seed + duel)]
            command += ["--save", saved, "--threads", "1", "--json"]
            agents = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["agents"]
            own, other = (agent["stats"]["frags"] for agent in agents)
            found.append(own / (own + other))
    return found


def interval(values: list[float]) -> tuple[float, float]:
    return statistics.fmean(values), student.margin(values)


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    players = [(sys.argv[2:] or ["shooter-learner"])[0], "shooter"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        learned, fixed = (list(pool.map(partial(shares, sys.argv[1], player), SEEDS)) for player in players)
    for name, runs in zip(players, (learned, fixed), strict=True):
        curve = (interval([run[duel] for run in runs]) for duel in range(DUELS))
        print(name, *(f"{100 * mean:.1f} ± {100 * margin:.1f}" for mean, margin in curve), sep=" | ")
    late = [[statistics.fmean(run[DUELS // 2 :]) for run in runs] for runs in (learned, fixed)]
    gain, margin = interval([one - other for one, other in zip(*late, strict=True)])
    print(f"Over the last three duels the learner's share is higher by {100 * gain:.1f} ± {100 * margin:.1f} points.")
    if gain <= margin:
        sys.exit("that is within noise")


if __name__ == "__main__":
    main()
