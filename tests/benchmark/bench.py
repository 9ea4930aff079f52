"""What every part works with: the programs, and the two engines, each run in a process of its own."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

Size = TypeVar("Size")


class BenchmarkError(Exception):
    """Something is missing, or a measurement cannot be trusted."""


@dataclass
class Bench:
    folder: Path
    soar_python: str
    scratch: Path
    is_quick: bool
    binaries: Path = Path()
    # The shooter's measurements, built against the released version.
    released: Path | None = None
    # A Python that has the package `tercel`.
    tercel_python: str | None = None

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.is_quick else full

    def find(self, pattern: str, repository: str) -> Path:
        """The first file below the folder whose path ends in this pattern."""
        found = min(self.folder.rglob(pattern), default=None)
        if found is None:
            raise BenchmarkError(f"{self.folder} holds no {pattern}; put a checkout of {repository} in it")
        return found

    def tercel(self, *arguments: object) -> Any:
        return _answer([self.binaries / "tercel", *arguments])

    def measure(self, *arguments: object, **options: object) -> Any:
        return _answer([self.binaries / "tercel-measure", *arguments, *_flags(options)])

    def measure_released(self, *arguments: object, **options: object) -> Any:
        return _answer([self.released, *arguments, *_flags(options)])

    def python(self, **options: object) -> Any:
        """Runs `python_side.py`."""
        return _answer([self.tercel_python, Path(__file__).with_name("python_side.py"), *_flags(options)])

    def soar(self, measurement: str, **arguments: object) -> Any:
        """Calls a function of `soar_side.py`."""
        command = [self.soar_python, Path(__file__).with_name("soar_side.py"), measurement]
        return _answer(command, json.dumps(arguments, default=str))

    def both(self, file: Path, rounds: int, **options: int) -> list[dict[str, float]]:
        """Soar's medians and Tercel's for a large program, from runs in alternation."""
        runs: list[Any] = [
            (self.soar("large_program", file=file, **options), self.measure("program", file, **options))
            for _ in range(rounds)
        ]
        return [{key: median(run[side][key] for run in runs) for key in runs[0][1]} for side in (0, 1)]


def build(folder: Path, *arguments: str) -> Path:
    """Runs a release build of Cargo's in this folder, and returns one of the binaries."""
    command = ["cargo", "build", "--release", *arguments, "--message-format", "json-render-diagnostics"]
    built = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        raise BenchmarkError(f"the release build in {folder} failed")
    binaries = (json.loads(line).get("executable") for line in built.stdout.splitlines())
    return Path(next(filter(None, binaries)))


def _flags(options: dict[str, object]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def _answer(command: list[Any], request: str = "") -> Any:
    """The JSON on the command's last line."""
    words = [str(word) for word in command]
    try:
        finished = subprocess.run(words, input=request, capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchmarkError(f"cannot run {words[0]}: {error.strerror}") from error
    if finished.returncode != 0:
        raise BenchmarkError(f"`{' '.join(words)}` ended with status {finished.returncode}:\n{finished.stderr.strip()}")
    return json.loads(finished.stdout.splitlines()[-1])


def require_alike(what: str, soar: float, ours: float, factor: float) -> None:
    """Times are comparable only if the work was."""
    if min(soar, ours) <= 0 or max(soar, ours) > factor * min(soar, ours):
        raise BenchmarkError(f"the engines did unlike work: {what} came to {soar:g} in Soar and {ours:g} in Tercel")
