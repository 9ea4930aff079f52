"""The long-term memories on both engines: queries of large stores, and labs' own agents."""

import re
from random import Random

import report
from bench import Bench, require_alike

STEPS = """
sp {start (state <s> ^superstate nil -^step) --> (<s> ^operator <o> +) (<o> ^name start)}
sp {apply*start (state <s> ^operator.name start) --> (<s> ^step 1)}
sp {step (state <s> ^superstate nil ^step <n>) --> (<s> ^operator <o> +) (<o> ^n <n>)}
sp {apply*step (state <s> ^operator.n <n>) --> (<s> ^step <n> - ^step (+ <n> 1))}
"""
#: A stride that takes queries all over a store.
SOME = "(+ 1 (mod (* <n> 7919) SIZE))"
SEMANTIC_CUES = {
    "one matches": f"^number {SOME}",
    "a tenth match": "^colour (mod <n> 10)",
    "three common features": "^colour (mod <n> 10) ^shape (mod <n> 7) ^size (mod <n> 97)",
}
#: Twenty things, of which one changes in each step.
WORLD = (
    "sp {world (state <s> ^operator.name start) --> (<s> ^world <w>) "
    + " ".join(f"(<w> ^thing <t{it}>) (<t{it}> ^tag {it} ^colour 0)" for it in range(20))
    + """}
sp {turn (state <s> ^step <n>) --> (<s> ^turn (mod <n> 20))}
sp {change (state <s> ^operator.n <n> ^step <n> ^turn <k> ^world.thing <t>) (<t> ^tag <k> ^colour <c>) -(<t> ^at <n>)
    --> (<t> ^colour <c> - ^colour (+ 1 (mod <n> 13)) ^at <n>)}
sp {tidy (state <s> ^operator.n <n> ^world.thing <t>) (<t> ^at {<old> < <n>}) --> (<t> ^at <old> -)}
"""
)
EPISODIC_CUES = {
    "a recent episode matches": "^world.thing <t>) (<t> ^tag (mod <n> 20) ^colour (+ 1 (mod <n> 13))",
    "one old episode matches": f"^step {SOME} ^world.thing.tag 3",
    "none matches whole": "^world <w>) (<w> ^thing <t> ^thing <u>) (<t> ^tag 1 ^colour 2) (<u> ^tag 2 ^colour 2 ^at 0",
}
#: Each agent's file, and a bound on its decisions. It stops by itself before that.
AGENTS = {"Teach_Soar_90_Games": 200_000, "rosie-kitchen": 10_000, "rosie-conditionals": 50_000}


def questions(link: str, cue: str, size: int, first: int) -> str:
    """Rules that ask one question in each step after the first few, and note each success."""
    return f"""
sp {{ask (state <s> ^step {{<n> > {first}}} ^{link}.command <c>) --> (<c> ^query <q>) (<q> {cue.replace("SIZE", str(size))})}}
sp {{found (state <s> ^{link}.result.success <q>) --> (<s> ^found <q>)}}
"""


def concepts(size: int) -> str:
    random = Random(1)
    features = (
        f"^colour {random.randrange(10)} ^shape {random.randrange(7)} ^size {random.randrange(97)}" for _ in range(size)
    )
    clauses = [f"(@{number} ^number {number} {own})" for number, own in enumerate(features, 1)]
    return "".join(
        "smem --add {\n" + "\n".join(clauses[start : start + 1000]) + "}\n" for start in range(0, size, 1000)
    )


def queries(bench: Bench) -> list[report.Target]:
    report.heading("Long-term memories")
    file, rows, ratios = bench.scratch / "memory.soar", [], []
    stores = [("smem", size, SEMANTIC_CUES) for size in bench.size([10_000, 1_000_000], [1_000])]
    stores += [("epmem", size, EPISODIC_CUES) for size in bench.size([10_000, 100_000], [300])]
    for link, size, cues in stores:
        is_semantic = link == "smem"
        contents = concepts(size) if is_semantic else f"epmem --set trigger dc\n{WORLD}"
        first = 2 if is_semantic else size
        for what, cue in cues.items():
            file.write_text(f"{link} --enable\n{contents}{STEPS}{questions(link, cue, size, first)}")
            count = bench.size(2000 if is_semantic else 200, 20)
            soar, ours = bench.both(file, bench.size(3 if size <= 10_000 else 1, 1), first=first, decisions=count)
            require_alike(f"{what}: the firings", soar["firings"], ours["firings"], 1.02)
            ratios.append(soar["run_seconds"] / ours["run_seconds"])
            times = [report.microseconds(side["run_seconds"] / count) for side in (soar, ours)]
            filling = [f"{side['load_seconds'] + side['first_seconds']:.2f}" for side in (soar, ours)]
            store = f"{size:,} {'concepts' if is_semantic else 'episodes'}"
            rows.append([store, what, *times, f"{ratios[-1]:.1f}", *filling])
    header = [
        "Store",
        "Cue",
        "Soar, µs a query",
        "Tercel, µs a query",
        "Ratio",
        "Soar, s to fill it",
        "Tercel, s to fill it",
    ]
    report.table(header, rows, text_columns=2)
    return [report.at_least("Queries of the long-term memories against Soar: the lowest ratio", 1, min(ratios))]


def agents(bench: Bench) -> list[report.Target]:
    report.heading("Labs' agents")
    rows, targets = [], []
    for name, decisions in AGENTS.items():
        file = min(bench.folder.rglob(f"{name}.soar"), default=None)
        if file is None:
            report.paragraph(f"**{name} is left out**: there is no `{name}.soar`.")
            continue
        if name.startswith("Teach"):
            # Soar 9.6.5 has lost two settings that the file gives.
            text = re.sub(r"chunk \w+-repair on", "", file.read_text(encoding="latin-1"))
            file = bench.scratch / file.name
            file.write_text(text, encoding="latin-1")
        soar, ours = bench.both(file, bench.size(3, 1), first=0, decisions=bench.size(decisions, 500))
        for work in ("decisions", "firings"):
            require_alike(f"{name}'s {work}", soar[work], ours[work], 1.15)
        ratio = soar["run_seconds"] / ours["run_seconds"]
        memory = ours["peak_resident_bytes"] / soar["peak_resident_bytes"]
        seconds = [f"{side[key]:.2f}" for key in ("load_seconds", "run_seconds") for side in (soar, ours)]
        sizes = [f"{side['peak_resident_bytes'] / 1e6:.0f}" for side in (soar, ours)]
        rows.append([name, f"{ours['decisions']:,.0f}", f"{ours['chunks']:.0f}", *seconds, f"{ratio:.1f}", *sizes])
        targets += [report.at_least(f"{name} against Soar", 5, ratio), report.at_most("Its peak memory", 1, memory)]
    header = [
        "Soar, s to load",
        "Tercel, s to load",
        "Soar, s to run",
        "Tercel, s to run",
        "Ratio",
        "Soar, MB",
        "Tercel, MB",
    ]
    report.table(["Agent", "Decisions", "Chunks", *header], rows)
    return targets
