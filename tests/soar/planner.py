"""Measures the planning eater, and checks that it outscores its first rival and needs ever fewer decisions.

Usage: planner.py TERCEL RIVAL..., where each rival is a built-in name or a file, such as the tutorial's move-to-food.
"""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import Any

SEEDS = range(1, 21)
# A lone planner moves once a tick, and the food lasts longer than this.
TICKS = [10, 25, 50, 100, 200]


def play(tercel: str, bots: list[str], seed: int, *options: str) -> dict[str, Any]:
    command = [tercel, "play", "eaters", "--seed", str(seed), "--json", *options]
    command += [word for bot in bots for word in ("--with", bot)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{bots} do not play:\n{finished.stderr}")
    result: dict[str, Any] = json.loads(finished.stdout)
    return result


def outscores(tercel: str, rival: str) -> bool:
    scores = []
    for seed in SEEDS:
        side = seed % 2
        bots = [rival]
        bots.insert(side, "planner")
        eaters = play(tercel, bots, seed)["agents"]
        scores.append((eaters[side]["score"], eaters[1 - side]["score"]))
    own, other = (mean(column) for column in zip(*scores))
    wins = sum(ours > theirs for ours, theirs in scores)
    print(f"planner: {own:.0f} against {Path(rival).stem}'s {other:.0f}, and won {wins} of {len(SEEDS)}")
    return bool(own > other)


def decisions_a_move(tercel: str, bot: str) -> list[float]:
    """In each stretch of a game played alone."""
    totals = [(0, 0)]
    for ticks in TICKS:
        games = [play(tercel, [bot], seed, "--ticks", str(ticks)) for seed in SEEDS]
        moves = sum(game["agents"][0]["operators"]["move"] for game in games)
        totals.append((sum(game["decisions"] for game in games), moves))
    rates = [(after[0] - before[0]) / (after[1] - before[1]) for before, after in pairwise(totals)]
    print(f"{bot}: decisions a move", ", ".join(f"{rate:.1f} up to tick {end}" for rate, end in zip(rates, TICKS)))
    return rates


def main(tercel: str, rivals: list[str]) -> None:
    results = [outscores(tercel, rival) for rival in rivals]
    if not results[0]:
        sys.exit(f"planner should outscore {rivals[0]}")
    learning, forgetful = (decisions_a_move(tercel, bot) for bot in ("planner", "planner-forgetful"))
    if any(later >= earlier for earlier, later in pairwise(learning)) or 10 * learning[-1] > forgetful[-1]:
        sys.exit("planner should need ever fewer decisions a move, and in the end a tenth of planner-forgetful's")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
