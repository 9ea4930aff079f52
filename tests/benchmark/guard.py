"""What the generality costs: one guard as rules, as a behaviour tree and as plain Rust."""

from statistics import median

import report
from bench import Bench

KINDS = {"rules": "Tercel's `guard`", "tree": "`bonsai-bt`", "plain": "Plain Rust"}


def run(bench: Bench) -> list[report.Target]:
    report.heading("The guard")
    many, agent_ticks, rounds = bench.size((1_000, 50_000, 3), (26, 260, 1))
    alone, together = (
        [bench.measure("guard", agents=agents, ticks=agent_ticks // agents) for _ in range(rounds)]
        for agents in (1, many)
    )
    rows = []
    for kind, name in KINDS.items():
        times = (f"{median(run[kind]['seconds'] for run in runs) * 1e9:,.0f}" for runs in (alone, together))
        rows.append([name, *times, f"{together[0][kind]['bytes']:,.0f}", f"{alone[0][kind]['allocations']:.2f}"])
    report.table(["", "Nanoseconds a tick, alone", f"As one of {many:,}", "Bytes an agent", "Allocations a tick"], rows)
    return [report.at_most("The guard: allocations in a steady tick", 0, alone[0]["rules"]["allocations"], "")]
