"""Plays the Soar tutorial's published bots, unmodified, and checks that they do what they were written to do.

Usage: published_bots.py TERCEL FOLDER, where FOLDER holds `tanksoar/` and `eaters/`.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

TANKS = ["simple-bot", "simple-sound-bot", "mapping-bot"]
# The fewest cells of food that the better of two such eaters eats. The first two only greet the world and halt.
EATERS = {
    "hello-world-rule": 0,
    "hello-world-operator": 0,
    "move-north": 1,
    "move-north-2": 1,
    "move-to-food": 10,
    "jump": 10,
    "move": 40,
    "advanced-move": 40,
    "jump-and-move": 40,
}


def play(tercel: str, scenario: str, bot: Path, count: int) -> list[dict[str, Any]]:
    command = [tercel, "play", scenario, "--with", str(bot), "--count", str(count), "--json"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{bot} does not play:\n{finished.stderr}")
    agents: list[dict[str, Any]] = json.loads(finished.stdout)["agents"]
    return agents


def main(tercel: str, folder: Path) -> None:
    for name in TANKS:
        tanks = play(tercel, "tanks", folder / "tanksoar" / f"{name}.soar", 8)
        chases, shots = (
            sum(tank["operators"].get(path, 0) for tank in tanks) for path in ("chase", "attack/fire-missile")
        )
        best = max(tank["score"] for tank in tanks)
        print(f"{name}: {chases} chases, {shots} shots in attack, best score {best}")
        if min(chases, shots, best) < 10:
            sys.exit(f"{name} should chase, attack and score")
    for name, fewest in EATERS.items():
        eaten = max(eater["stats"]["eaten"] for eater in play(tercel, "eaters", folder / "eaters" / f"{name}.soar", 2))
        print(f"{name}: ate {eaten}")
        if eaten < fewest:
            sys.exit(f"{name} should eat at least {fewest}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
