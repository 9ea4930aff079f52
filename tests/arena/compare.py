"""Plays `shooter` against simpler knowledge in the arena, and fails unless it wins beyond noise."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import student

RIVALS = ["shooter-reflex", "shooter-script"]
BLIND = str(Path(__file__).with_name("blind.ron"))
# Anticipation was tuned on lower seeds than these. Its gain is small, so it takes many matches to show.
ANTICIPATION_SEEDS = range(5001, 5401)


def frags(tercel: str, level: str, rival: str, count: int, seed: int) -> tuple[int, int]:
    """The shooters' frags in one match, and their rivals'. They swap seats from seed to seed."""
    players = ["shooter", rival] if seed % 2 else [rival, "shooter"]
    command = [tercel, "play", "deathmatch", "--map", level, "--seed", str(seed), "--count", str(count)]
    command += ["--threads", "1", "--with", players[0], "--with", players[1], "--json"]
    agents = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["agents"]
    names = "shooter", Path(rival).stem
    own, other = (sum(it["stats"]["frags"] for it in agents if it["knowledge"] == name) for name in names)
    return own, other


def ratio(matches: list[tuple[int, int]]) -> tuple[float, float]:
    """The ratio of the total frags, and half the width of its interval, by the delta method."""
    own, other = (statistics.fmean(side) for side in zip(*matches, strict=True))
    residuals = [first - own / other * second for first, second in matches]
    return own / other, student.margin(residuals) / other


def play(tercel: str, level: str, rival: str, count: int, seeds: range) -> list[tuple[int, int]]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(partial(frags, tercel, level, rival, count), seeds))


def report(title: str, matches: list[tuple[int, int]]) -> bool:
    """Prints a result, and says whether the shooter wins beyond noise."""
    times, margin = ratio(matches)
    won = sum(own > other for own, other in matches)
    print(f"{title}: {times:.2f} ± {margin:.2f} times the frags, {won} of {len(matches)} won", flush=True)
    return times - margin > 1


def beats_simpler_kinds(tercel: str, levels: list[str], seeds: range) -> bool:
    """Two against two of each simpler kind. It must win on every level."""
    pairs = [(level, rival) for level in levels for rival in RIVALS]
    results = [report(f"{level}, against {rival}", play(tercel, level, rival, 4, seeds)) for level, rival in pairs]
    return all(results)


def gains_by_anticipation(tercel: str, levels: list[str], count: int) -> bool:
    """Against as many shooters that anticipate nothing. It must win over all the levels together."""
    pooled = []
    for level in levels:
        matches = play(tercel, level, BLIND, count, ANTICIPATION_SEEDS)
        report(f"{count} players, {level}", matches)
        pooled += matches
    return report(f"{count} players, all levels", pooled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercel", help="the command")
    parser.add_argument("level", nargs="+")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--seeds", type=int, choices=[20, 50], default=50)
    kind.add_argument("--anticipation", action="store_true", help="play the shooter that anticipates nothing instead")
    options = parser.parse_args()
    if options.anticipation:
        results = [gains_by_anticipation(options.tercel, options.level, count) for count in (2, 4)]
    else:
        results = [beats_simpler_kinds(options.tercel, options.level, range(1, options.seeds + 1))]
    if not all(results):
        sys.exit("the shooter does not win beyond noise")


if __name__ == "__main__":
    main()
