"""What the generality costs: one guard as rules, as a behaviour tree and as plain Rust."""

from statistics import median
from typing import Any

import report
from bench import Bench

KINDS = {
    "rules": "Tercel's `guard`, by name",
    "typed": "Tercel's `guard`, through `Agent::tick`",
    "tree": "`bonsai-bt`",
    "plain": "Plain Rust",
}


def against_tree(runs: list[Any]) -> float:
    """Each ratio is of two times that were taken one straight after the other, and so under the same noise."""
    return float(median(run["typed"]["seconds"] / run["tree"]["seconds"] for run in runs))


def run(bench: Bench) -> list[report.Target]:
    report.heading("The guard")
    many, agent_ticks, rounds = bench.size((1_000, 100_000, 7), (26, 260, 1))
    alone, together = (
        [bench.measure("guard", agents=agents, ticks=agent_ticks // agents) for _ in range(rounds)]
        for agents in (1, many)
    )
    rows = []
    for kind, name in KINDS.items():
        times = (f"{median(run[kind]['seconds'] for run in runs) * 1e9:,.0f}" for runs in (alone, together))
        rows.append([name, *times, f"{together[0][kind]['bytes']:,.0f}", f"{alone[0][kind]['allocations']:.2f}"])
    report.table(["", "Nanoseconds a tick, alone", f"As one of {many:,}", "Bytes an agent", "Allocations a tick"], rows)
    typed = "The guard through `Agent::tick`"
    allocations = max(runs[0]["rules"]["allocations"] for runs in (alone, together))
    return [
        report.at_most(f"{typed}: time against `bonsai-bt`, alone", 0.7, against_tree(alone)),
        report.at_most(f"{typed}: time against `bonsai-bt`, as one of {many:,}", 0.7, against_tree(together)),
        report.at_most(f"{typed}: memory", 600, together[0]["typed"]["bytes"], " bytes"),
        report.at_most("The guard by name: allocations in a steady tick", 0, allocations, ""),
    ]
