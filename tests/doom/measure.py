"""Plays the Doom scenarios, and fails unless each meets its mark.

Usage: measure.py TERCEL [EPISODES MATCHES]

It plays 20 episodes of each stock scenario and 10 deathmatches on each map, unless it is told otherwise.
"""

import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

REWARDS = {"doom-defend": 21, "doom-health": 2000, "doom-corridor": 1800, "doom-maze": 0.9}
FRAGS = 18
TOPPED = 0.9


def play(tercel: str, seeds: int, *arguments: str) -> list[dict[str, Any]]:
    """The agent's result for each seed from 1."""

    def result(seed: int) -> Any:
        command = [tercel, "play", *arguments, "--seed", str(seed), "--threads", "1", "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["agents"][0]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(result, range(1, seeds + 1)))


def meets(title: str, results: list[dict[str, Any]], mark: float) -> bool:
    scores = [result["score"] for result in results]
    mean = statistics.mean(scores)
    print(f"{title}: mean {mean:.5g}, from {min(scores):g} to {max(scores):g}; the mark is {mark:g}", flush=True)
    return bool(mean >= mark)


def main(tercel: str, episodes: str = "20", matches: str = "10") -> int:
    passed = [meets(name, play(tercel, int(episodes), name), mark) for name, mark in REWARDS.items()]
    places: list[int] = []
    for level in ("map01", "map02"):
        results = play(tercel, int(matches), "doom-deathmatch", "--map", level)
        passed.append(meets(f"doom-deathmatch on {level}", results, FRAGS))
        print(f"  the best bot: mean {statistics.mean(result['stats']['best_bot'] for result in results):.3g}")
        places += [result["stats"]["place"] for result in results]
    print(f"top of the scoreboard in {places.count(1)} of {len(places)} matches")
    return int(not all(passed) or places.count(1) < TOPPED * len(places))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
