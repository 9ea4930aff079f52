"""Plays the Soar tutorial's published bots, unmodified, and checks that they do what they were written to do.

Then holds the built-in `tank` to its claims against them: half the size, and four duels won in five.

Usage: published_bots.py TERCEL FOLDER [DUELS]. FOLDER holds `tanksoar/` and `eaters/`, and DUELS is 100 by default.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TANKS = ["simple-bot", "simple-sound-bot", "mapping-bot"]
GREETERS = ["hello-world-rule", "hello-world-operator"]
# The fewest cells of food that the better of two such eaters eats.
EATERS = {
    "move-north": 1,
    "move-north-2": 1,
    "move-to-food": 10,
    "jump": 10,
    "move": 40,
    "advanced-move": 40,
    "jump-and-move": 40,
}


def play(tercel: str, scenario: str, bots: list[Path], count: int, seed: int = 1) -> list[dict[str, Any]]:
    command = [tercel, "play", scenario, "--count", str(count), "--seed", str(seed), "--json"]
    command += [word for bot in bots for word in ("--with", str(bot))]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{bots} do not play:\n{finished.stderr}")
    agents: list[dict[str, Any]] = json.loads(finished.stdout)["agents"]
    return agents


def code_bytes(files: list[Path], comment: str) -> int:
    """Leaves out comments and white space."""
    return sum(len(re.sub(rf"{comment}.*|\s", "", file.read_text()).encode()) for file in files)


def hold_tank_to_its_claims(tercel: str, folder: Path, duels: int) -> None:
    own = code_bytes([HERE.parents[1] / "knowledge/bases/tank.ron"], "//")
    published = code_bytes(list((folder / "simple-bot").rglob("*.soar")), "#")
    print(f"tank: {own} bytes of code, against simple-bot's {published}")
    if 2 * own > published:
        sys.exit("tank should be at most half the size of simple-bot")
    for scenario in ("tanks", str(HERE / "ruins.ron")):
        for rival in ("simple-bot", "mapping-bot"):
            wins = 0
            for seed in range(1, duels + 1):
                side = seed % 2
                bots = [folder / f"{rival}.soar"]
                bots.insert(side, Path("tank"))
                tanks = play(tercel, scenario, bots, 2, seed)
                wins += tanks[side]["score"] > tanks[1 - side]["score"]
            print(f"tank: won {wins} of {duels} against {rival} on {Path(scenario).stem}")
            if 5 * wins < 4 * duels:
                sys.exit("tank should win four duels in five")


def main(tercel: str, folder: Path, duels: int) -> None:
    for name in TANKS:
        tanks = play(tercel, "tanks", [folder / "tanksoar" / f"{name}.soar"], 8)
        chases, shots = (
            sum(tank["operators"].get(path, 0) for tank in tanks) for path in ("chase", "attack/fire-missile")
        )
        best = max(tank["score"] for tank in tanks)
        print(f"{name}: {chases} chases, {shots} shots in attack, best score {best}")
        if min(chases, shots, best) < 10:
            sys.exit(f"{name} should chase, attack and score")
    for name in GREETERS:
        (eater,) = play(tercel, "eaters", [folder / "eaters" / f"{name}.soar"], 1)
        print(f"{name}: stopped {eater['stopped']}")
        if not (eater["stopped"] and eater["stopped"]["halted"]):
            sys.exit(f"{name} should halt")
    for name, fewest in EATERS.items():
        eaten = max(
            eater["stats"]["eaten"] for eater in play(tercel, "eaters", [folder / "eaters" / f"{name}.soar"], 2)
        )
        print(f"{name}: ate {eaten}")
        if eaten < fewest:
            sys.exit(f"{name} should eat at least {fewest}")
    hold_tank_to_its_claims(tercel, folder / "tanksoar", duels)


if __name__ == "__main__":
    if len(sys.argv) < 3 or (wanted := int((sys.argv[3:] or ["100"])[0])) < 1:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), wanted)
