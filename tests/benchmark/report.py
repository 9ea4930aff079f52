"""Prints the results as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Target:
    what: str
    wanted: str
    measured: str
    # None if it was not measured.
    is_met: bool | None


def at_least(what: str, bound: float, ratio: float) -> Target:
    return Target(what, f"at least {bound:g}x", f"{ratio:.2f}x", ratio >= bound)


def at_most(what: str, bound: float, figure: float, unit: str = "x") -> Target:
    return Target(what, f"at most {bound:g}{unit}", f"{figure:,.2f}{unit}", figure <= bound)


def not_measured(what: str, wanted: str, option: str) -> Target:
    return Target(what, wanted, f"not measured without `{option}`", None)


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.*)", details.read_text(), re.MULTILINE) if details.exists() else None
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()} under {platform.system()}"


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.2f}"


def paragraph(text: str) -> None:
    print(text, end="\n\n", flush=True)


def heading(title: str) -> None:
    paragraph(f"## {title}")


def table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """The columns after the first `text_columns` are set to the right."""
    rule = "|" + "---|" * text_columns + "--:|" * (len(header) - text_columns)
    first, *rest = (f"| {' | '.join(row)} |" for row in [header, *rows])
    paragraph("\n".join([first, rule, *rest]))


def targets(results: Sequence[Target]) -> None:
    heading("Targets")
    verdicts = {True: "yes", False: "**no**", None: ""}
    rows = [[target.what, target.wanted, target.measured, verdicts[target.is_met]] for target in results]
    table(["", "Target", "Measured", "Met"], rows)
