"""The `crowd` scenario at two sizes: memory, time, threads, allocations and recording. And a crowd that learns."""

import math
from dataclasses import dataclass
from statistics import mean, median
from typing import Any

import report
from bench import Bench, BenchmarkError

# At 10 Hz.
TICK_SECONDS = 0.1
AGAINST_RELEASED = "Crowd: the whole tick's speed against the released version's"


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

    def part(self, name: str) -> str:
        return report.microseconds(median(tick[name] for tick in self.steps["parts"]) / self.agents)

    def allocations(self, part: str) -> float:
        return float(mean(tick[part] for tick in self.steps["allocations"]))

    def column(self) -> dict[str, str]:
        return {
            "Peak resident memory, MB": f"{self.ticks['peak_resident_bytes'] / 1e6:,.0f}",
            **{f"The {name} on one thread, µs an agent": self.part(name) for name in ("mind", "body", "game")},
            "Thinking on one thread, µs an agent": report.microseconds(self.thinking_an_agent()),
            "Thinking on two threads, ms a tick": f"{self.seconds('two_threads', 'thinking') * 1e3:,.1f}",
            "The whole tick on one thread, ms": f"{self.seconds('one_thread', 'whole') * 1e3:,.1f}",
            "The whole tick on two threads, ms": f"{self.seconds('two_threads', 'whole') * 1e3:,.1f}",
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


def rate(bench: Bench, agents: int) -> list[report.Target]:
    """The two versions run in alternation. Each figure is the median of the runs'."""
    ours, released = [], []
    for _ in range(bench.size(3, 1)):
        ours.append(bench.measure("rate", agents=agents, warm_up=bench.size(40, 2), ticks=bench.size(100, 4)))
        if bench.released:
            run = bench.measure_released("rate", agents=agents, warm_up=bench.size(40, 2), ticks=bench.size(20, 4))
            if abs(math.log(run["decisions"] / ours[-1]["decisions"])) > 0.25:
                raise BenchmarkError("the versions' crowds made unlike numbers of decisions")
            released.append(median(run["seconds"]))
    ticks = [sorted(run["seconds"]) for run in ours]
    usual = median(map(median, ticks))
    unevenness = median(run[math.ceil(0.99 * len(run)) - 1] / median(run) for run in ticks)
    before = f", and in the released version {median(released) * 1e3:,.1f} ms" if released else ""
    report.paragraph(f"In a run of its own, a tick of {agents:,} on two threads takes {usual * 1e3:,.1f} ms{before}.")
    return [
        report.at_most(f"Crowd: a tick of {agents:,} on two threads", TICK_SECONDS * 1e3, usual * 1e3, " ms"),
        report.at_least(AGAINST_RELEASED, 5, median(released) / usual)
        if released
        else report.not_measured(AGAINST_RELEASED, "at least 5x", "--released"),
        report.at_most("Crowd: the 99th-percentile tick against the median", 1.3, unevenness),
    ]


def recording(bench: Bench) -> report.Target:
    play = ["play", "crowd", "--count", bench.size(2_000, 8), "--ticks", bench.size(100, 4), "--json"]
    log = ["--record", bench.scratch / "crowd.log"]
    pairs = [[bench.tercel(*play, *more)["seconds"] for more in ([], log)] for _ in range(bench.size(9, 1))]
    return report.at_most("Crowd: its time with a log", 1.25, median(with_log / plain for plain, with_log in pairs))


def planners(bench: Bench) -> list[report.Target]:
    """Most of what a planner learns, it learns in its first 50 ticks."""
    report.heading("A crowd that learns")
    agents, rows, targets = bench.size(400, 4), [], []
    for ticks in bench.size((10, 200), (2,)):
        one, many = (bench.measure("play", "eaters", "planner", "--heap", agents=it, ticks=ticks) for it in (1, agents))
        kilobytes = (many["peak_resident_bytes"] - one["peak_resident_bytes"]) / (agents - 1) / 1e3
        rows.append([str(ticks), f"{kilobytes:,.0f}"])
        targets.append(report.at_most(f"Memory of each of {agents} planners, {ticks} ticks", 300, kilobytes, " kB"))
    report.table(["Ticks", "Resident kB for each `planner`"], rows)
    return targets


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
        *rate(bench, large.agents),
        recording(bench),
        report.at_most("Crowd: resident memory for each added shooter", 20, kilobytes, " kB"),
        report.at_most(f"Crowd: thinking an agent, {large.agents:,} against {small.agents:,}", 2, growth),
        report.at_least("Crowd: two threads against one, the whole tick", 1.6, large.speed_up("whole")),
        report.at_most("Crowd: allocations in a steady tick", 0, allocations, ""),
    ]
