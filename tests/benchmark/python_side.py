"""Times a guard's step through the Python package, and prints the seconds for each kind of call as JSON.

`sense` turns a dict into a reading and does nothing else, so it is what reading the dict costs. `idle` is the step of
an agent that has the guard's vocabulary and no behaviour, which adds the fixed cost of a step. `step` is the guard's.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import tercel

STORY = Path(__file__).resolve().parents[1] / "guard/story.jsonl"
IDLE = '(operators: {"wait": ()})'

Reading = dict[str, object]


def seconds_a_call(call: Callable[[Reading], object], readings: list[Reading]) -> float:
    started = time.perf_counter()
    for reading in readings:
        call(reading)
    return (time.perf_counter() - started) / len(readings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=5_000, help="how many calls to time in each round")
    parser.add_argument("--rounds", type=int, default=9, help="how many turns each kind gets; the median counts")
    options = parser.parse_args()
    if min(options.ticks, options.rounds) < 1:
        parser.error("there must be at least one tick and one round")

    story = [json.loads(line) for line in STORY.read_text().splitlines()]
    readings = [{**story[clock % len(story)], "clock": float(clock)} for clock in range(options.ticks)]
    knowledge = tercel.load("guard")
    idle = tercel.loads(IDLE, knowledge.vocabulary)
    times: dict[str, list[float]] = {"sense": [], "idle": [], "step": []}
    for _ in range(options.rounds):
        guard = tercel.Agent(knowledge)
        times["sense"].append(seconds_a_call(tercel.Agent(knowledge).sense, readings))
        times["idle"].append(seconds_a_call(tercel.Agent(idle).step, readings))
        times["step"].append(seconds_a_call(guard.step, readings))
        if not any(guard.step(reading) for reading in story):
            sys.exit("the guard has stopped giving commands")
    print(json.dumps({call: median(seconds) for call, seconds in times.items()}))


if __name__ == "__main__":
    main()
