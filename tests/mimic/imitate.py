"""Learns a mimic of `tank` and of `shooter`, and fails unless each recalls 85% of its goals and gets 70% of its score.

Usage: imitate.py TERCEL [FIRST_SEED [TEACHER...]]

Learning, testing and scoring each have seeds of their own, counted up from FIRST_SEED.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LEAST_RECALL = 0.85
LEAST_SCORE = 0.7


@dataclass(frozen=True)
class Setting:
    scenario: str
    rivals: tuple[str, ...]
    # How many matches are learned from, tested on, and scored.
    lessons: int
    tests: int
    matches: int


SETTINGS = {
    "tank": Setting("tanks", ("hunter", "sentry", "hunter"), 30, 10, 100),
    "shooter": Setting("deathmatch", ("berserker", "marksman", "camper"), 10, 5, 30),
    "hunter": Setting("tanks", ("hunter", "sentry", "hunter"), 30, 10, 100),
    "forager": Setting("eaters", ("grazer", "forager", "grazer"), 30, 10, 100),
}


def run(*command: object) -> Any:
    return json.loads(subprocess.run([*map(str, command), "--json"], stdout=subprocess.PIPE, check=True).stdout)


def scores(tercel: str, setting: Setting, player: object, seeds: range, folder: Path | None = None) -> list[float]:
    """The player's score in the first seat, which is red's, on each seed. With a folder, the matches are recorded."""

    def play(seed: int) -> float:
        players = [word for name in (player, *setting.rivals) for word in ("--with", name)]
        record = ["--record", folder / f"{seed}.log"] if folder else []
        result = run(tercel, "play", setting.scenario, "--seed", seed, "--threads", 1, *players, *record)
        return float(result["agents"][0]["score"])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(play, seeds))


def measure(tercel: str, teacher: str, first: int, folder: Path) -> bool:
    setting = SETTINGS[teacher]
    lessons = range(first, first + setting.lessons)
    tests = range(lessons.stop, lessons.stop + setting.tests)
    matches = range(tests.stop, tests.stop + setting.matches)
    scores(tercel, setting, teacher, range(first, tests.stop), folder)
    seen, unseen = ([folder / f"{seed}.log" for seed in seeds] for seeds in (lessons, tests))
    report = run(tercel, "mimic", *seen, "--agent", "red", "-o", folder / "mimic.ron", "--test", *unseen)
    own, other = (scores(tercel, setting, player, matches) for player in (folder / "mimic.ron", teacher))
    ratio = statistics.fmean(own) / statistics.fmean(other)
    residuals = [mine - ratio * theirs for mine, theirs in zip(own, other, strict=True)]
    error = statistics.stdev(residuals) / math.sqrt(len(own)) / statistics.fmean(other)

    print(f"{teacher}: learned from {report['training_ticks']} ticks, tested on {report['test_ticks']}")
    for goal in report["goals"]:
        if goal["level"] == 1 and goal["teacher"]:
            print(f"  {goal['goal']}: recall {goal['recall']:.1%}, precision {goal['precision'] or 0:.1%}")
    print(f"  mean recall {report['mean_recall']:.1%}, and {report['mean_recall_all_levels']:.1%} over all levels")
    print(f"  score {statistics.fmean(own):.1f} against the teacher's {statistics.fmean(other):.1f}", end="")
    print(f": {ratio:.0%}, with a standard error of {error:.0%}", flush=True)
    return bool(report["mean_recall"] >= LEAST_RECALL and ratio >= LEAST_SCORE)


def main() -> None:
    teachers = sys.argv[3:] or ["tank", "shooter"]
    if len(sys.argv) < 2 or not all(word.isdigit() for word in sys.argv[2:3]) or not set(teachers) <= set(SETTINGS):
        sys.exit(f"{__doc__}The teachers are {', '.join(SETTINGS)}.")
    failures = []
    for teacher in teachers:
        with tempfile.TemporaryDirectory() as folder:
            if not measure(sys.argv[1], teacher, int(sys.argv[2]) if sys.argv[2:] else 1001, Path(folder)):
                failures.append(teacher)
    if failures:
        sys.exit(f"the mimic falls short of {' and '.join(failures)}")


if __name__ == "__main__":
    main()
