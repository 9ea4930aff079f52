"""Plays two `shooter`s against two of each simpler kind, and fails unless they win beyond noise on every level."""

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
# The shooter with no anticipation. It takes many more matches to tell the two apart.
BLIND = str(Path(__file__).with_name("blind.ron"))


def frags(tercel: str, level: str, rival: str, seed: int) -> tuple[int, int]:
    """The shooters' frags in one match, and their rivals'. They swap seats from seed to seed."""
    players = ["shooter", rival] if seed % 2 else [rival, "shooter"]
    command = [tercel, "play", "deathmatch", "--map", level, "--seed", str(seed), "--count", "4", "--threads", "1"]
    command += ["--with", players[0], "--with", players[1], "--json"]
    agents = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["agents"]
    names = "shooter", Path(rival).stem
    own, other = (sum(it["stats"]["frags"] for it in agents if it["knowledge"] == name) for name in names)
    return own, other


def ratio(matches: list[tuple[int, int]]) -> tuple[float, float]:
    """The ratio of the total frags, and half the width of its interval, by the delta method."""
    own, other = (statistics.fmean(side) for side in zip(*matches, strict=True))
    residuals = [first - own / other * second for first, second in matches]
    return own / other, student.margin(residuals) / other


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercel", help="the command")
    parser.add_argument("level", nargs="+")
    parser.add_argument("--seeds", type=int, choices=[20, 50, 400], default=50)
    parser.add_argument("--anticipation", action="store_true", help="play the shooter that anticipates nothing instead")
    options = parser.parse_args()
    is_clear = True
    for level in options.level:
        for rival in [BLIND] if options.anticipation else RIVALS:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                matches = list(pool.map(partial(frags, options.tercel, level, rival), range(1, options.seeds + 1)))
            times, margin = ratio(matches)
            won = sum(own > other for own, other in matches)
            print(f"{level}, against {Path(rival).stem}: {times:.2f} ± {margin:.2f} times the frags, {won} of {len(matches)} won")
            is_clear &= times - margin > 1
    if not is_clear:
        sys.exit("the shooter does not win beyond noise")


if __name__ == "__main__":
    main()
