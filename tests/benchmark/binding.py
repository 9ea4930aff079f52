"""What a guard's step costs from Python, beside what it costs to read the dict of its sensors."""

import report
from bench import Bench

ROWS = {
    "sense": "Reading the dict: `sense(dict)`",
    "idle": "`step(dict)` of an agent that does nothing",
    "step": "`step(dict)` of the guard",
}
TARGET = "From Python: a guard's step against reading its dict"


def run(bench: Bench) -> list[report.Target]:
    report.heading("From Python")
    if not bench.tercel_python:
        report.paragraph("This part needs `--python`.")
        return [report.not_measured(TARGET, "at most 2x", "--python")]
    seconds = bench.python(ticks=bench.size(5_000, 26), rounds=bench.size(15, 1))
    report.table(["", "µs a call"], [[name, report.microseconds(seconds[call])] for call, name in ROWS.items()])
    return [report.at_most(TARGET, 2, seconds["step"] / seconds["sense"])]
