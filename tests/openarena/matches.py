"""Plays the shooter's long matches in OpenArena, and fails if a target is missed. It needs tests/arena on PYTHONPATH."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from compare import ratio

Agent = dict[str, Any]

TICKS_A_SECOND = 20
# The last three played no part in tuning.
MAPS = ["oa_dm3", "sleekgrinder", "aggressor", "oa_dm7", "oa_minia", "dm4ish"]
# By skill, the least that the shooter's score may be, as a multiple of the mean of the game's bots.
TARGETS = {4: 1.5, 5: 1.0}
LONGEST_STAY = 15
ANTICIPATION_MAPS = ["aggressor", "oa_dm1", "oa_dm4", "dm6ish", "am_underworks", "q3dm6ish"]
# Anticipation was tuned on lower seeds than these.
ANTICIPATION_SEEDS = range(6001, 6025)


class Player:
    """Plays matches with one command, as many at once as there are cores."""

    def __init__(self, tercel: str) -> None:
        self.tercel = tercel

    def run(self, arguments: list[str]) -> subprocess.CompletedProcess[str]:
        command = [self.tercel, "play", *arguments, "--threads", "1", "--json"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def run_all(self, matches: list[list[str]]) -> list[subprocess.CompletedProcess[str]]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self.run, matches))

    def agents(self, matches: list[list[str]]) -> list[list[Agent]]:
        results = self.run_all(matches)
        for result in results:
            if result.returncode:
                sys.exit(result.stderr)
        return [json.loads(result.stdout)["agents"] for result in results]


def frags(player: Player) -> bool:
    """One shooter against three of the game's bots, for ten minutes, on five seeds."""
    is_met = True
    for skill, target in TARGETS.items():
        for name in MAPS:
            options = ["openarena", "--map", name, "--skill", str(skill), "--seed"]
            matches = player.agents([[*options, str(seed)] for seed in range(1, 6)])
            own = statistics.fmean(agents[0]["score"] for agents in matches)
            bots = statistics.fmean(bot["score"] for agents in matches for bot in agents[1:])
            print(f"skill {skill}, {name}: {own:.1f} against {bots:.1f}, {own / bots:.2f} times", flush=True)
            is_met &= own >= target * bots
    return is_met


def maps(player: Player) -> bool:
    """Five minutes on every map that the game's bots can play."""
    names = player.run(["openarena", "--map", "none"]).stderr.partition("the maps are ")[2].strip().split(", ")
    results = player.run_all([["openarena", "--map", name, "--ticks", str(300 * TICKS_A_SECOND)] for name in names])
    stays, failed = {}, []
    for name, result in zip(names, results, strict=True):
        if result.returncode == 0:
            stays[name] = json.loads(result.stdout)["agents"][0]["stats"]["stuck"] / TICKS_A_SECOND
        elif "no navigation data" not in result.stderr:
            failed.append(f"{name}: {result.stderr.strip()}")
    failed += [f"{name}: stuck for {stay} s" for name, stay in stays.items() if stay >= LONGEST_STAY]
    longest = sorted(stays.items(), key=lambda stay: -stay[1])[:5]
    print(f"{len(stays)} of {len(names)} maps played; the longest stays are {longest}", *failed, sep="\n")
    return bool(stays) and not failed


def anticipation(player: Player) -> bool:
    """Two shooters against two that anticipate nothing, for twenty minutes, with none of the game's bots."""
    with tempfile.TemporaryDirectory() as folder:
        rival, scenario = Path(folder, "blind.ron"), Path(folder, "match.ron")
        rival.write_text('(import: "shooter-openarena", parameters: {"anticipation": 0})')
        scenario.write_text('(players: ["shooter"], count: 4, ticks: 24000, game: OpenArena(map: "oa_dm1", bots: 0))')
        seats = [
            ["--with", "shooter-openarena", "--with", str(rival)],
            ["--with", str(rival), "--with", "shooter-openarena"],
        ]
        cases = [(name, seed) for name in ANTICIPATION_MAPS for seed in ANTICIPATION_SEEDS]
        matches = player.agents(
            [[str(scenario), "--map", name, "--seed", str(seed), *seats[seed % 2]] for name, seed in cases]
        )

    def total(agents: list[Agent], knowledge: str) -> int:
        return sum(int(agent["stats"]["frags"]) for agent in agents if agent["knowledge"] == knowledge)

    times, margin = ratio([(total(agents, "shooter-openarena"), total(agents, "blind")) for agents in matches])
    print(f"with anticipation: {times:.2f} ± {margin:.2f} times the frags, in {len(matches)} matches")
    return times - margin > 1


def main() -> None:
    parts: dict[str, Callable[[Player], bool]] = {"frags": frags, "maps": maps, "anticipation": anticipation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercel", help="the command")
    parser.add_argument("part", choices=parts)
    options = parser.parse_args()
    if not parts[options.part](Player(options.tercel)):
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
