"""Lets a squad of veterans learn against rocketeers and then against gunners, and fails unless it gains beyond noise each time.

Each of 20 squads keeps one brain file through its matches. In each stage's last match it is compared, on the same
seed, with a squad whose weights are frozen as they were when the stage began.

Usage: evolve.py TERCEL [SQUADS]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import student

FIRST_SEED = 101
OPPONENTS = ["specops-rocketeer", "specops-gunner"]
MATCHES = 6
TICKS = 1000
SQUAD_COUNTS = [5, 10, 20]


@dataclass
class Stage:
    """One squad against one opponent: after each match its share of the frags and its weights, and the control's share."""

    shares: list[float] = field(default_factory=list)
    weights: list[dict[str, float]] = field(default_factory=list)
    control: float = 0.0


def play(tercel: str, opponent: str, seed: int, flags: list[str]) -> tuple[float, dict[str, float]]:
    command = [tercel, "play", "skirmish", "--with", "specops-veteran", "--with", opponent, "--ticks", str(TICKS)]
    command += ["--seed", str(seed), "--threads", "1", "--json", *flags]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    own, other = (sum(agent["stats"]["frags"] for agent in report["agents"][side::2]) for side in (0, 1))
    return own / (own + other), report.get("brains", {}).get("specops-veteran", {}).get("weights", {})


def career(tercel: str, squad: int) -> list[Stage]:
    stages = []
    with tempfile.TemporaryDirectory() as folder:
        brain, earlier = (os.path.join(folder, name) for name in ("brain.ron", "earlier.ron"))
        for number, opponent in enumerate(OPPONENTS):
            frozen = ["--frozen", "--brain", shutil.copy(brain, earlier)] if number else ["--frozen"]
            seeds = [100 * squad + 10 * number + match for match in range(MATCHES)]
            stage = Stage(control=play(tercel, opponent, seeds[-1], frozen)[0])
            for seed in seeds:
                share, weights = play(tercel, opponent, seed, ["--brain", brain])
                stage.shares.append(share)
                stage.weights.append(weights)
            stages.append(stage)
    return stages


def interval(shares: list[float]) -> tuple[float, float]:
    """In percent."""
    return 100 * statistics.fmean(shares), 100 * student.margin(shares)


def report(opponent: str, stages: list[Stage]) -> bool:
    """Prints a stage's curve, and says whether its gain is beyond noise."""
    for match in range(MATCHES):
        mean, margin = interval([stage.shares[match] for stage in stages])
        names = stages[0].weights[match]
        weights = (f"{name} {statistics.fmean(stage.weights[match][name] for stage in stages):.2f}" for name in names)
        print(f"{opponent}, match {match + 1}: {mean:.1f} ± {margin:.1f}%;", ", ".join(weights))
    control = interval([stage.control for stage in stages])[0]
    gain, margin = interval([stage.shares[-1] - stage.control for stage in stages])
    print(f"{opponent}, frozen: {control:.1f}%; the gain is {gain:.1f} ± {margin:.1f} points")
    return gain > margin


def main() -> None:
    squads = sys.argv[2:] or ["20"]
    if len(sys.argv) < 2 or squads not in [[str(number)] for number in SQUAD_COUNTS]:
        sys.exit(f"{__doc__}SQUADS is one of {SQUAD_COUNTS}.")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        careers = list(pool.map(partial(career, sys.argv[1]), range(FIRST_SEED, FIRST_SEED + int(squads[0]))))
    verdicts = [report(opponent, [it[number] for it in careers]) for number, opponent in enumerate(OPPONENTS)]
    if not all(verdicts):
        sys.exit("that is within noise")


if __name__ == "__main__":
    main()
