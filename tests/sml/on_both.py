"""Usage: on_both.py [SCRIPT...]. Runs SML programs on Soar and on Tercel, and compares all that they print.

The interpreter needs both `soar_sml` and `tercel`. With no arguments, it runs those in `scripts`. Only the numbers of
identifiers may differ.
"""

import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def printed(*command: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} has failed:\n{done.stderr}")
    return re.sub(r"\b([A-Z])\d+\b", r"\1#", done.stdout).splitlines()


def main() -> None:
    own = sorted(Path(__file__).parent.glob("scripts/[a-z]*.py"))
    differing = 0
    for script in [Path(argument) for argument in sys.argv[1:]] or own:
        path = str(script.resolve())
        on_soar, on_tercel = printed(path), printed("-m", "tercel.sml", path)
        difference = list(difflib.unified_diff(on_soar, on_tercel, "Soar", "Tercel", lineterm="", n=2))
        print(
            f"{script.name}: {len(on_soar)} lines, {'different' if difference else 'the same'}",
            *difference[:60],
            sep="\n",
        )
        differing += bool(difference) or not on_soar
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
