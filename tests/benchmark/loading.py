"""Loading large programs on both engines, and `shooter` beside the released version."""

from pathlib import Path
from statistics import median

import report
from bench import Bench

# Each with the end of its file's path. Rosie's rules have no file of their own, so the reader writes one.
PROGRAMS = {
    "Rosie's rules": "rosie-rules.soar",
    "Lucia": "lucia/Lucia_source.soar",
    "Dice, 3gpa": "gp/3gpa.soar",
    "Dice, 3gpb": "gp/3gpb.soar",
}
SHOOTER = "Loading `shooter`: speed against the released version"


def program(bench: Bench, name: str, file: Path) -> tuple[list[str], list[report.Target]]:
    """Its row of the table, and its targets."""
    soar, ours = bench.both(file, bench.size(5, 1), first=0, decisions=1)
    ratio = soar["load_seconds"] / ours["load_seconds"]
    memory = ours["peak_resident_bytes"] / soar["peak_resident_bytes"]
    seconds = [f"{side['load_seconds']:.3f}" for side in (soar, ours)]
    sizes = [f"{side['peak_resident_bytes'] / 1e6:.1f}" for side in (soar, ours)]
    targets = [report.at_least(f"Loading {name} against Soar", 1, ratio), report.at_most("Its peak memory", 1, memory)]
    return [name, *seconds, f"{ratio:.2f}", *sizes], targets


def shooter(bench: Bench) -> report.Target:
    rounds = bench.size(21, 1)
    if not bench.released:
        seconds = bench.measure("loading", rounds=rounds)["seconds"]
        report.paragraph(f"`shooter` loads in {seconds * 1e3:.2f} ms.")
        return report.not_measured(SHOOTER, "at least 10x", "--released")
    measures = (bench.measure, bench.measure_released)
    runs = [[measure("loading", rounds=rounds)["seconds"] for measure in measures] for _ in range(bench.size(3, 1))]
    ours, released = map(median, zip(*runs, strict=True))
    report.paragraph(f"`shooter` loads in {ours * 1e3:.2f} ms, and in the released version in {released * 1e3:.2f} ms.")
    return report.at_least(SHOOTER, 10, released / ours)


def run(bench: Bench) -> list[report.Target]:
    report.heading("Loading")
    rows, targets = [], []
    for name, pattern in PROGRAMS.items():
        file = min(bench.folder.rglob(pattern), default=None)
        if file is None:
            report.paragraph(f"**{name} is left out**: there is no `{pattern}`.")
            continue
        row, own = program(bench, name, file)
        rows.append(row)
        targets += own
    report.table(["Program", "Soar, s", "Tercel, s", "Ratio", "Soar, MB", "Tercel, MB"], rows)
    return [*targets, shooter(bench)]
