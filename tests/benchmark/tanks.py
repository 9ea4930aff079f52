"""The game workload: published TankSoar bots get the same recorded sensors on both engines."""

from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import report
from bench import Bench, require_alike

BOTS = ["simple-bot", "mapping-bot"]
WORK = ["decisions", "firings", "commands"]
# The engines draw different random numbers, so their bots do not choose quite alike.
WORK_FACTOR = 1.1
# A bot's first ticks set it up: mapping-bot builds its whole map in them.
WARM_UP = 5


def locate(bench: Bench, bot: str) -> Path:
    return bench.find(f"tanksoar/**/{bot}.soar", "SoarGroup/Domains-Eaters-TankSoar")


def per_tick(runs: list[Any], key: str) -> float:
    return float(median(run[key] / run["agent_ticks"] for run in runs))


def run(bench: Bench) -> list[report.Target]:
    report.heading("TankSoar")
    recording = {"streams": bench.size(20, 8), "ticks": bench.size(100, 40)}
    timer_cost = bench.soar("timer_cost", decisions=bench.size(50_000, 1_000))
    rows, ratios = [], []
    for bot in BOTS:
        file = locate(bench, bot)
        streams = bench.measure("streams", file, **recording)
        # Each count with its rounds. The shorter a round is, the more the machine's noise weighs.
        for agents, rounds in bench.size([(1, 9), (100, 5), (500, 3)], [(1, 1), (8, 1)]):
            soar, ours = [], []
            for _ in range(rounds):
                soar.append(bench.soar("tanks", file=file, streams=streams, agents=agents, warm_up=WARM_UP))
                ours.append(bench.measure("tanks", file, agents=agents, warm_up=WARM_UP, **recording))
            for key in WORK:
                require_alike(f"{bot}'s {key} a tick", per_tick(soar, key), per_tick(ours, key), WORK_FACTOR)
            soar_seconds = per_tick(soar, "seconds") - timer_cost * per_tick(soar, "decisions")
            our_seconds = per_tick(ours, "seconds")
            ratios.append(soar_seconds / our_seconds)
            work = [f"{per_tick(soar, key):.2f} / {per_tick(ours, key):.2f}" for key in WORK]
            times = map(report.microseconds, (soar_seconds, our_seconds))
            rows.append([bot, str(agents), *work, *times, f"{ratios[-1]:.1f}"])
    report.table(["Bot", "Agents", "Decisions", "Firings", "Commands", "Soar, µs", "Tercel, µs", "Ratio"], rows)
    report.paragraph(
        "All are for one agent's tick, and the counts are Soar's and then Tercel's. Soar's timers cost it "
        f"{report.microseconds(timer_cost)} µs a decision, which has been taken off its time."
    )
    return [
        report.at_least("TankSoar: geometric mean", 10, geometric_mean(ratios)),
        report.at_least(f"TankSoar: {rows[0][0]} alone", 8, ratios[0]),
    ]
