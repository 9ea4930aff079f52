"""How the cost of a decision grows with the rules, and memory with the ticks."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

import report
import tanks
from bench import Bench, BenchmarkError

# Resident memory differs by about this much between two equal runs.
MEMORY_NOISE = 1.03


@dataclass(frozen=True)
class Workload:
    scenario: Path
    knowledge: Path
    agents: int
    ticks: int

    def __str__(self) -> str:
        return f"`{self.knowledge.stem}` in `{self.scenario.stem}`"


def endless_tanks(bench: Bench) -> Path:
    text = (Path(__file__).resolve().parents[2] / "agents/scenarios/tanks.ron").read_text()
    file = bench.scratch / "tanks.ron"
    file.write_text(text.replace("Tanks(", f"Tanks(winning_score: {2**60},"))
    return file


def more_rules(bench: Bench, workloads: list[Workload]) -> report.Target:
    rows, ratios = [], []
    for load in workloads:
        rounds = [
            [
                bench.measure(
                    "play", load.scenario, load.knowledge, agents=load.agents, ticks=load.ticks, idle_rules=idle
                )
                for idle in (0, 9)
            ]
            for _ in range(bench.size(3, 1))
        ]
        own, grown = rounds[0]
        if any(own[key] != grown[key] for key in ("digest", "firings")):
            raise BenchmarkError(f"the idle rules changed what {load} does")
        if grown["rules"] <= own["rules"]:
            raise BenchmarkError(f"{load} has no Soar rules to copy")
        seconds = [median(run["seconds"] / run["decisions"] for run in runs) for runs in zip(*rounds)]
        ratios.append(seconds[1] / seconds[0])
        counts = [f"{run['rules']:,}" for run in (own, grown)]
        rows.append([str(load), *counts, *map(report.microseconds, seconds), f"{ratios[-1]:.2f}"])
    report.table(["", "Rules", "With idle ones", "µs a decision", "With idle rules", "Ratio"], rows)
    return report.at_most("Ten times the rules: a decision's cost, at worst", 1.5, max(ratios))


def more_ticks(bench: Bench, workloads: list[Workload]) -> report.Target:
    rows, ratios = [], []
    for load in workloads:
        short, long = (
            bench.measure("play", load.scenario, load.knowledge, "--heap", agents=load.agents, ticks=ticks)
            for ticks in (load.ticks, 10 * load.ticks)
        )
        peaks = ("peak_resident_bytes", "peak_heap_bytes")
        ratios.append(long["peak_resident_bytes"] / short["peak_resident_bytes"])
        megabytes = [f"{run[peak] / 1e6:.2f}" for peak in peaks for run in (short, long)]
        rows.append([str(load), str(load.agents), f"{load.ticks:,}", *megabytes])
    longer = "After ten times the ticks"
    report.table(["", "Agents", "Ticks", "Peak resident, MB", longer, "The session's peak heap, MB", longer], rows)
    return report.at_most("Ten times the ticks: peak resident memory, at worst", MEMORY_NOISE, max(ratios))


def run(bench: Bench) -> list[report.Target]:
    report.heading("Ten times the rules, and ten times the ticks")
    yard, town, bot, shooter = endless_tanks(bench), Path("crowd"), tanks.locate(bench, "simple-bot"), Path("shooter")
    brief = bench.size((100, 100), (4, 10))
    long = bench.size((16, 1_000), (4, 5))
    return [
        more_rules(bench, [Workload(yard, bot, *brief)]),
        more_ticks(bench, [Workload(yard, bot, *long), Workload(town, shooter, *long)]),
    ]
