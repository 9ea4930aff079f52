"""Soar's own performance suite on both engines, with and without hints."""

from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import report
from bench import Bench, BenchmarkError, require_alike
from programs import PROGRAMS, Program

VARIANTS = {"published": "as published", "stripped": "stripped", "added": "added"}


@dataclass(frozen=True)
class Sample:
    """Totals over one round's seeds."""

    seconds: float
    decisions: int
    firings: int
    chunks: int

    @staticmethod
    def of(runs: list[Any]) -> "Sample":
        return Sample(*(sum(run[key] for run in runs) for key in ("run_seconds", "decisions", "firings", "chunks")))


@dataclass(frozen=True)
class Comparison:
    program: Program
    soar: list[Sample]
    ours: list[Sample]

    def seconds_per(self, unit: str) -> list[float]:
        return [median(sample.seconds / getattr(sample, unit) for sample in side) for side in (self.soar, self.ours)]

    def totals(self, unit: str) -> tuple[int, int]:
        soar, ours = (sum(getattr(sample, unit) for sample in side) for side in (self.soar, self.ours))
        return soar, ours

    def ratio(self) -> float:
        """A lucky path has fewer firings in a decision, which is not speed."""
        units = ["decisions", "firings"] if self.program.is_random else ["decisions"]
        return min(soar / ours for soar, ours in map(self.seconds_per, units))

    def check_work(self) -> None:
        name, decisions, firings = self.program.name, self.totals("decisions"), self.totals("firings")
        if self.program.is_random:
            require_alike(f"{name}'s firings a decision", firings[0] / decisions[0], firings[1] / decisions[1], 2.5)
        else:
            require_alike(f"{name}'s decisions", *decisions, 1)
            require_alike(f"{name}'s firings", *firings, 1.5)
            if any(chunks := self.totals("chunks")):
                require_alike(f"{name}'s chunks", *chunks, 1.1)


def locate(bench: Bench) -> Path:
    return bench.find("PerformanceTests/TestAgents/wait.soar", "SoarGroup/Soar").parent


def read(folder: Path, program: Program, is_chunking: bool) -> str | None:
    """None if the file holds no rules, but only loads them."""

    def rules_in(name: str) -> str | None:
        file = folder / f"{name}.soar"
        text = file.read_text(encoding="latin-1") if file.exists() else ""
        return text if "sp {" in text else None

    plain = rules_in(program.name)
    if is_chunking:
        return rules_in(f"{program.name}_learning") or plain and f"{plain}\nchunk always\n"
    return plain


def compare(bench: Bench, program: Program, text: str, decisions: int) -> dict[str, Comparison]:
    """By variant. The engines and the variants take turns, so that a slow spell of the machine's falls on them all."""
    files = {}
    for variant, variant_text in program.variants(text).items():
        files[variant] = bench.scratch / f"{program.name}-{variant}.soar"
        files[variant].write_text(variant_text, encoding="latin-1")
    comparisons = {variant: Comparison(program, [], []) for variant in files}
    for round_number in range(bench.size(7, 1)):
        seeds = [1 + round_number * program.seeds + offset for offset in range(bench.size(program.seeds, 1))]
        for variant, file in files.items():
            soar = [bench.soar("program", file=file, decisions=decisions, seed=seed) for seed in seeds]
            ours = [
                bench.tercel("run", file, "--decisions", decisions, "--seed", seed, "--quiet", "--json")
                for seed in seeds
            ]
            comparisons[variant].soar.append(Sample.of(soar))
            comparisons[variant].ours.append(Sample.of(ours))
    return comparisons


def check_hints(comparisons: dict[str, Comparison]) -> None:
    published = comparisons["published"]
    for variant, comparison in comparisons.items():
        if any(comparison.totals(unit) != published.totals(unit) for unit in ("decisions", "firings")):
            raise BenchmarkError(f"{published.program.name} behaves differently with hints {variant}")


def run(bench: Bench, is_chunking: bool) -> dict[str, dict[str, float]]:
    """Prints the tables, and returns each program's ratio for each of its variants."""
    folder, rows, ratios = locate(bench), [], {}
    for program in PROGRAMS:
        text = read(folder, program, is_chunking)
        if text is None:
            report.paragraph(
                f"**{program.name} is left out**: its file is missing, or loads a binary network, which only Soar "
                "reads. To include it, load it in Soar and put what `print --all --full` prints in the file's place."
            )
            continue
        decisions = program.chunking_decisions if is_chunking else program.decisions
        comparisons = compare(bench, program, text, bench.size(decisions, max(60, decisions // 50)))
        # With chunking, hints can send the same seed down another path.
        if not (is_chunking and program.is_random):
            check_hints(comparisons)
        ratios[program.name] = {variant: comparison.ratio() for variant, comparison in comparisons.items()}
        for variant, comparison in comparisons.items():
            comparison.check_work()
            count = f"{median(sample.decisions for sample in comparison.soar):,.0f}"
            times = map(report.microseconds, comparison.seconds_per("decisions"))
            rows.append([program.name, VARIANTS[variant], count, *times, f"{comparison.ratio():.1f}"])
    if not ratios:
        raise BenchmarkError(f"{folder} holds none of the suite's programs")
    report.table(["Program", "Hints", "Decisions", "Soar, µs each", "Tercel, µs each", "Ratio"], rows, text_columns=2)
    means = []
    for variant, words in VARIANTS.items():
        whole_suite = [own.get(variant, own["published"]) for own in ratios.values()]
        means.append([words, f"{geometric_mean(whole_suite):.1f}", f"{min(whole_suite):.1f}"])
    report.table([f"All {len(ratios)} programs, with hints", "Geometric mean", "Lowest"], means)
    return ratios


def published(what: str, ratios: dict[str, dict[str, float]], mean: float, least: float) -> list[report.Target]:
    own = {name: variants["published"] for name, variants in ratios.items()}
    lowest = min(own, key=own.__getitem__)
    return [
        report.at_least(f"{what}: geometric mean of {len(own)} programs", mean, geometric_mean(own.values())),
        report.at_least(f"{what}: the lowest, {lowest}", least, own[lowest]),
    ]


def core(bench: Bench) -> list[report.Target]:
    report.heading("Soar's suite")
    ratios = run(bench, is_chunking=False)
    with_hints = geometric_mean(variants.get("added", variants["published"]) for variants in ratios.values())
    return [
        *published("Soar's suite as published", ratios, 12, 5),
        report.at_least("Soar's suite with hints added: geometric mean", 8, with_hints),
    ]


def chunking(bench: Bench) -> list[report.Target]:
    report.heading("Soar's suite with chunking")
    return published("Soar's suite with chunking", run(bench, is_chunking=True), 10, 4)
