"""The shooter's mind on recorded readings: beside the released version's, with a Soar rule, and in a multitude."""

from pathlib import Path
from statistics import median
from typing import Any

import report
from bench import Bench, BenchmarkError

KINDS = {
    "plain": "`shooter`",
    "fact": "With a Soar rule that gives a fact",
    "preference": "With a Soar rule that gives a preference",
}
# The versions draw different random numbers, so their shooters do not choose quite alike. Today's also anticipates, so
# it does more, which can only lower its ratio.
WORK_FACTOR = 1.1
AGAINST_RELEASED = "The shooter's mind: speed against the released version's"


def record(bench: Bench) -> Path:
    """Every run gets this one file. The released version records it if it can, so that it is the same on any day."""
    file = bench.scratch / "readings"
    measure = bench.measure_released if bench.released else bench.measure
    size = measure("readings", file, shooters=bench.size(64, 4), ticks=bench.size(200, 10))
    report.paragraph(
        f"The readings are those of {size['shooters']} shooters in {size['ticks']} ticks of `crowd`, "
        f"with {size['calls']:.0f} calls each on average."
    )
    return file


def seconds(runs: list[Any], kind: str) -> float:
    return float(median(run[kind]["seconds"] for run in runs))


def row(name: str, runs: list[Any], kind: str) -> list[str]:
    figures = runs[0][kind]
    return [name, report.microseconds(seconds(runs, kind)), f"{figures['bytes']:,.0f}", f"{figures['commands']:.2f}"]


def check_rules_work(run: Any) -> None:
    """A rule that had no effect would cost too little. Only the preference should change what the shooter does."""
    plain, fact, preference = ([run[kind][count] for count in ("commands", "parameters")] for kind in KINDS)
    if fact != plain:
        raise BenchmarkError("the shooter gave other commands with the Soar rule that gives a fact")
    if preference == plain:
        raise BenchmarkError("the Soar rule that gives a preference changed none of the shooter's commands")


def against_released(ours: list[Any], released: list[Any]) -> report.Target:
    if not released:
        return report.not_measured(AGAINST_RELEASED, "at least 10x", "--released")
    own, theirs = (runs[0]["plain"]["commands"] for runs in (ours, released))
    if theirs > WORK_FACTOR * own:
        raise BenchmarkError(f"the released version did more work: it gave {theirs:g} commands a tick, against {own:g}")
    return report.at_least(AGAINST_RELEASED, 10, seconds(released, "plain") / seconds(ours, "plain"))


def multitude(bench: Bench, readings: Path) -> None:
    """The figure depends on the machine, so it has an aim and no target."""
    agents, warm_up, ticks = bench.size((50_000, 10, 20), (100, 1, 2))
    minds = bench.measure("minds", readings=readings, agents=agents, warm_up=warm_up, ticks=ticks)
    report.paragraph(
        f"A tick of {agents:,} minds, of {minds['bytes']:,.0f} bytes each, takes {minds['tick'] * 1e3:,.1f} ms "
        f"on two threads, so {minds['agents_at_ten_hertz']:,.0f} can think at 10 Hz. The aim is 50,000."
    )


def run(bench: Bench) -> list[report.Target]:
    report.heading("The shooter's mind")
    readings = record(bench)
    ours, released = [], []
    for _ in range(bench.size(5, 1)):
        ours.append(bench.measure("shooter", readings=readings, rounds=bench.size(3, 1)))
        if bench.released:
            released.append(bench.measure_released("shooter", readings=readings, rounds=1))
    if not bench.is_quick:
        check_rules_work(ours[0])
    rows = [row(name, ours, kind) for kind, name in KINDS.items()]
    if released:
        rows.append(row("`shooter`, in the released version", released, "plain"))
    report.table(["", "µs a tick", "Bytes an agent", "Commands a tick"], rows)
    multitude(bench, readings)
    with_rule = {kind: seconds(ours, kind) / seconds(ours, "plain") for kind in ("fact", "preference")}
    return [
        against_released(ours, released),
        report.at_most("The shooter's mind: memory", 2, ours[0]["plain"]["bytes"] / 1e3, " kB"),
        *(report.at_most(f"The shooter's time with a Soar rule's {kind}", 2, it) for kind, it in with_rule.items()),
    ]
