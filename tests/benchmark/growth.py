"""How an operator file's costs grow with ten times the members of a set, the operators and the depth."""

from typing import Any

import report
from bench import Bench

# For each of `tercel-measure growth`'s shapes, what is counted and the smaller count.
SHAPES = {"nearest": ("Members, for `nearest`", 100), "operators": ("Operators", 50), "depth": ("Levels", 8)}
NEAREST = "`nearest`: a tick over 1,000 members against 100"


def quickest(runs: list[Any]) -> Any:
    """Each time at its lowest, or else the first run in which the agent failed."""
    failed = next((run for run in runs if "error" in run), None)
    return failed or {key: min(run[key] for run in runs) for key in runs[0]}


def measure(bench: Bench, shape: str, sizes: list[int]) -> list[Any]:
    rounds = [
        [bench.measure("growth", shape, size, ticks=bench.size(200, 4), rounds=bench.size(3, 1)) for size in sizes]
        for _ in range(bench.size(3, 1))
    ]
    return [quickest(list(runs)) for runs in zip(*rounds)]


def tick_time(run: Any) -> str:
    return f"error: {run['error']}" if "error" in run else report.microseconds(run["seconds"])


def tick_ratio(small: Any, large: Any) -> float | None:
    return None if "error" in small or "error" in large else float(large["seconds"] / small["seconds"])


def run(bench: Bench) -> list[report.Target]:
    report.heading("Ten times the members, the operators and the depth")
    rows, ratios = [], {}
    for shape, (name, size) in SHAPES.items():
        sizes = bench.size([size, 10 * size], [2, 20])
        small, large = measure(bench, shape, sizes)
        ratio = ratios[shape] = tick_ratio(small, large)
        loads = [*(f"{it['load'] * 1e3:,.2f}" for it in (small, large)), f"{large['load'] / small['load']:.1f}"]
        ticks = [tick_time(small), tick_time(large)]
        rows.append([f"{name}: {sizes[0]:,} and {sizes[1]:,}", *loads, *ticks, "" if ratio is None else f"{ratio:.1f}"])
    larger = "With ten times"
    report.table(["", "Loading, ms", larger, "Ratio", "A tick, µs", larger, "Ratio"], rows)
    report.paragraph("A cost that grows in proportion has a ratio of 10, or less where a part of it is fixed.")
    if ratios["nearest"] is None:
        return [report.Target(NEAREST, "at most 12x", "an error", is_met=False)]
    return [report.at_most(NEAREST, 12, ratios["nearest"])]
