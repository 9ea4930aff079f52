"""The `crowd` scenario at two sizes: memory, time, threads and allocations."""

import math
from dataclasses import dataclass
from statistics import mean, median
from typing import Any

import report
from bench import Bench

# At 10 Hz.
TICK_SECONDS = 0.1


@dataclass(frozen=True)
class Crowd:
    agents: int
    # What `tercel-measure crowd` and `tercel-measure steps` print.
    ticks: Any
    steps: Any

    def seconds(self, threads: str, part: str) -> float:
        return float(median(tick[part] for tick in self.ticks[threads]))

    def thinking_an_agent(self) -> float:
        return self.seconds("one_thread", "thinking") / self.agents

    def speed_up(self, part: str) -> float:
        return self.seconds("one_thread", part) / self.seconds("two_threads", part)

    def at_ten_hertz(self, part: str) -> float:
        return self.agents * TICK_SECONDS / self.seconds("two_threads", part)

    def slow_tick(self) -> float:
        """The 99th percentile, which of fewer than 100 ticks is the slowest."""
        ticks = sorted(tick["whole"] for tick in self.ticks["two_threads"])
        return float(ticks[math.ceil(0.99 * len(ticks)) - 1])

    def allocations(self, part: str) -> float:
        return float(mean(tick[part] for tick in self.steps["allocations"]))

    def column(self) -> dict[str, str]:
        return {
            "Peak resident memory, MB": f"{self.ticks['peak_resident_bytes'] / 1e6:,.0f}",
            "Thinking on one thread, µs an agent": report.microseconds(self.thinking_an_agent()),
            "Thinking on two threads, ms a tick": f"{self.seconds('two_threads', 'thinking') * 1e3:,.1f}",
            "The whole tick on one thread, ms": f"{self.seconds('one_thread', 'whole') * 1e3:,.1f}",
            "The whole tick on two threads, ms": f"{self.seconds('two_threads', 'whole') * 1e3:,.1f}",
            "Its 99th percentile, ms": f"{self.slow_tick() * 1e3:,.1f}",
            "Two threads against one, thinking": f"{self.speed_up('thinking'):.2f}x",
            "Two threads against one, the whole tick": f"{self.speed_up('whole'):.2f}x",
            "Shooters at 10 Hz on two threads, thinking alone": f"{self.at_ten_hertz('thinking'):,.0f}",
            "Shooters at 10 Hz on two threads, with the game": f"{self.at_ten_hertz('whole'):,.0f}",
            "One agent's step, median, µs": report.microseconds(self.steps["median_step"]),
            "Its 99th percentile, µs": report.microseconds(self.steps["99th_percentile_step"]),
            "Allocations a tick, in thinking": f"{self.allocations('thinking'):,.1f}",
            "Allocations a tick, in the game's advance": f"{self.allocations('advance'):,.1f}",
        }


def measure(bench: Bench, agents: int) -> Crowd:
    warm_up = bench.size(40, 2)
    ticks = bench.measure("crowd", agents=agents, warm_up=warm_up, ticks=bench.size(40, 4))
    return Crowd(agents, ticks, bench.measure("steps", agents=agents, warm_up=warm_up, ticks=bench.size(20, 4)))


def run(bench: Bench) -> list[report.Target]:
    report.heading("A crowd")
    small, large = (measure(bench, agents) for agents in bench.size((1_000, 10_000), (8, 80)))
    rows = [[name, figure, large.column()[name]] for name, figure in small.column().items()]
    report.table(["Shooters", f"{small.agents:,}", f"{large.agents:,}"], rows)
    added_bytes = large.ticks["peak_resident_bytes"] - small.ticks["peak_resident_bytes"]
    kilobytes = added_bytes / (large.agents - small.agents) / 1e3
    report.paragraph(f"Each added shooter takes {kilobytes:.1f} kB, with its body and its share of the town.")
    growth = large.thinking_an_agent() / small.thinking_an_agent()
    allocations = large.allocations("thinking") + large.allocations("advance")
    return [
        report.at_most("Crowd: resident memory for each added shooter", 64, kilobytes, " kB"),
        report.at_most(f"Crowd: thinking an agent, {large.agents:,} against {small.agents:,}", 2, growth),
        report.at_least("Crowd: two threads against one, the whole tick", 1.6, large.speed_up("whole")),
        report.at_most("Crowd: allocations in a steady tick", 0, allocations, ""),
    ]
