"""Measures Tercel beside Soar 9.6.5, and against its own targets. It prints Markdown, and exits 1 on a missed target.

Soar's side needs `soar-sml`, in this Python or in the one that SOAR_PYTHON names.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import binding
import colony
import crowd
import growth
import guard
import loading
import long_term
import released
import report
import scaling
import shooter
import sml
import suite
import tanks
from bench import Bench, BenchmarkError, build

PARTS: dict[str, Callable[[Bench], list[report.Target]]] = {
    "suite": suite.core,
    "chunking": suite.chunking,
    "loading": loading.run,
    "memories": long_term.queries,
    "labs": long_term.agents,
    "sml": sml.run,
    "tanks": tanks.run,
    "guard": guard.run,
    "python": binding.run,
    "shooter": shooter.run,
    "growth": growth.run,
    "colony": colony.villagers,
    "planning": colony.planning,
    "crowd": crowd.run,
    "planners": crowd.planners,
    "scaling": scaling.run,
}
NEED_SOAR = {"suite", "chunking", "loading", "memories", "labs", "sml", "tanks"}


def build_binaries() -> Path:
    """Returns the folder of the release binaries."""
    packages = ["--package", "tercel", "--package", "tercel-tests", "--features", "tercel-tests/goap-crates"]
    return build(Path(__file__).parent, *packages, "--bins").parent


def check_folder(bench: Bench, parts: list[str]) -> None:
    """So that a wrong folder is found out before the build, and not minutes into the run."""
    if {"suite", "chunking"} & set(parts):
        suite.locate(bench)
    if {"tanks", "scaling"} & set(parts):
        for bot in tanks.BOTS:
            tanks.locate(bench, bot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds SoarGroup/Soar and SoarGroup/Domains-Eaters-TankSoar")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--bin", type=Path, metavar="DIR", help="has `tercel` and `tercel-measure` ready built")
    parser.add_argument("--released", type=Path, metavar="DIR", help="a checkout of the release, to compare with")
    parser.add_argument("--python", metavar="PYTHON", help="a Python that has the package `tercel`, for `python` and `sml`")
    parser.add_argument("--quick", action="store_true", help="check with tiny runs that it works; judge no target")
    options = parser.parse_intermixed_args()
    parts = options.parts or list(PARTS)
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"`{unknown[0]}` is not one of {', '.join(PARTS)}")
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    if options.released:
        released.check(options.released)

    with tempfile.TemporaryDirectory() as scratch:
        soar_python = os.environ.get("SOAR_PYTHON", sys.executable)
        bench = Bench(options.folder.resolve(), soar_python, Path(scratch), options.quick)
        check_folder(bench, parts)
        soar = f", beside Soar {bench.soar('version')}" if NEED_SOAR & set(parts) else ""
        bench.binaries = options.bin or build_binaries()
        bench.tercel_python = options.python
        if options.released and {"shooter", "crowd", "loading"} & set(parts):
            bench.released = released.build_measure(options.released.resolve(), bench.scratch)
        report.paragraph(f"Measured on {report.hardware()}{soar}.")
        targets = [target for part in parts for target in PARTS[part](bench)]
    if options.quick:
        report.paragraph("This quick run shows only that the benchmark works. No timing or other target was judged.")
    elif not targets:
        report.paragraph("These parts have no targets, so nothing was judged.")
    else:
        report.targets(targets)
        missed = [f"{it.what}: {it.measured}, but should be {it.wanted}" for it in targets if it.is_met is False]
        if missed:
            sys.exit("\n  ".join([f"error: {len(missed)} of {len(targets)} targets were missed", *missed]))


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(f"error: {error}")
