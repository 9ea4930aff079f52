"""Villagers who share a board of jobs, and planning beside the GOAP crates."""

from statistics import mean, median, quantiles
from typing import Any

import report
from bench import Bench, BenchmarkError

CRATES = ["goap", "dogoap", "rgoap"]


def villagers(bench: Bench) -> list[report.Target]:
    report.heading("The colony")
    usual, ticks, rounds = bench.size((1_000, 1_000, 3), (10, 20, 1))
    pairs = [[bench.measure("colony", agents=it, ticks=ticks) for it in (usual, 10 * usual)] for _ in range(rounds)]
    rows = []
    for agents, runs in zip((usual, 10 * usual), zip(*pairs, strict=True), strict=True):
        times = [
            median(mean(run["thinking"]) for run in runs),
            median(quantiles(run["thinking"], n=100)[-1] for run in runs),
            median(run["thinking"][0] for run in runs),
        ]
        counts = [f"{runs[0]['bytes']:,.0f}", f"{runs[0]['built']:,}"]
        rows.append([f"{agents:,}", f"{2 * agents:,}", *(f"{time * 1e3:,.1f}" for time in times), *counts])
    heads = ["Villagers", "Jobs", "Milliseconds a tick", "99th percentile", "First tick", "Bytes each", "Jobs built"]
    report.table(heads, rows)
    thinking = median(mean(small["thinking"]) for small, _ in pairs)
    growth = median(mean(large["thinking"]) / mean(small["thinking"]) for small, large in pairs)
    return [
        report.at_most(f"{usual:,} villagers: thinking on one thread", 10, thinking * 1e3, " ms"),
        report.at_most("A villager's memory", 4_000, pairs[0][0]["bytes"], " bytes"),
        report.at_most("Ten times the villagers and the jobs: thinking", 15, growth),
        report.at_most("Jobs held twice", 0, sum(run["double_claims"] for pair in pairs for run in pair), ""),
    ]


def against_fastest(planners: dict[str, Any]) -> float:
    return float(planners["tercel"]["seconds"] / min(planners[name]["seconds"] for name in CRATES if name in planners))


def planning(bench: Bench) -> list[report.Target]:
    report.heading("Planning")
    milliseconds, rounds = bench.size((100, 7), (0, 1))
    runs = [bench.measure("planning", milliseconds=milliseconds) for _ in range(rounds)]
    rows, targets = [], []
    for problem, first in runs[0].items():
        samples = [run[problem]["planners"] for run in runs]
        row = [problem, str(first["actions"]), str(samples[0]["tercel"]["steps"])]
        for name in ["tercel", *CRATES]:
            if name in samples[0]:
                row.append(f"{median(it[name]['seconds'] for it in samples) * 1e6:,.1f} ({samples[0][name]['cost']})")
            else:
                row.append("-")
        rows.append(row)
        if len(samples[0]) > 1:
            ratio = median(against_fastest(planners) for planners in samples)
            targets.append(report.at_most(f"Planning {problem}: time against the fastest crate", 1, ratio))
        elif not bench.is_quick:
            raise BenchmarkError("`planning` needs a `tercel-measure` that was built with the feature `goap-crates`")
    report.paragraph("Microseconds for a plan, with the cost of that plan in brackets.")
    report.table(["Problem", "Actions", "Steps", "Tercel", *(f"`{name}`" for name in CRATES)], rows)
    return targets
