"""Runs generated programs that use the long-term memories on Tercel and on Soar, and compares what they write.

Usage: memories.py TERCEL [--programs N] [--first SEED] [FAMILY...]
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import soar_sml as sml
from memory_programs import FAMILIES, Program, importer


def spell(values: Iterable[float]) -> str:
    """The values of the learnable rules, as more lines."""
    return "".join(f"\n> 0 value {value:.6f}" for value in values)


class Soar:
    """One kernel, which makes a new agent for each program."""

    def __init__(self) -> None:
        self.kernel = sml.Kernel.CreateKernelInCurrentThread(True, 0)  # Port 0: no listener.

    def run(self, path: Path, decisions: int, after: str = "") -> str:
        agent = self.kernel.CreateAgent("agent")
        written: list[str] = []

        def do(command: str) -> None:
            reply = agent.ExecuteCommandLine(command)
            if not agent.GetLastCommandLineResult():
                raise RuntimeError(f"{command}: {reply}")

        for command in ["trace 0", f'source "{path}"']:
            do(command)
        agent.RegisterForPrintEvent(sml.smlEVENT_PRINT, lambda _event, _data, _agent, text: written.append(text), None)
        do(f"run {decisions}")
        if after:
            do(after)
        values = re.findall(r"^value\S+\s+[\d.]+\s+(\S+)", agent.ExecuteCommandLine("print --rl"), re.MULTILINE)
        self.kernel.DestroyAgent(agent)
        return "".join(written) + spell(map(float, values))


def tercel(command: str, path: Path, decisions: int, *options: str) -> str:
    words = [command, "run", str(path), "--decisions", str(decisions), "--json", *options]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    report: dict[str, Any] = json.loads(done.stdout)
    return str(report["output"]) + spell(report["rl_values"])


def lines(output: str) -> Counter[str]:
    """The programs mark their lines, and write those of one decision in any order. Soar may put marks of its own first."""
    return Counter(re.findall(r"> \d+ .*", output))


def difference(soar: str, ours: str) -> str | None:
    wanted, found = lines(soar), lines(ours)
    if wanted == found:
        return None if wanted else "Soar wrote nothing"

    def first(extra: Counter[str]) -> list[str]:
        return sorted(extra, key=lambda line: (int(line.split()[1]), line))[:4]

    return f"only Soar wrote {first(wanted - found)}, and only Tercel {first(found - wanted)}"


def through_files(command: str, soar: Soar, program: Program, path: Path) -> str | None:
    """Each engine saves its memories, and both then ask the program's questions of each file."""
    ours, theirs, asking = (path.with_name(name) for name in ["ours.db", "theirs.db", "asking.soar"])
    theirs.unlink(missing_ok=True)
    tercel(command, path, program.decisions, "--export-memory", str(ours), "--force")
    soar.run(path, program.decisions, f'{program.memory} --backup "{theirs}"')
    outputs = []
    for database in [theirs, ours]:
        asking.write_text(importer(program, database))
        outputs += [tercel(command, asking, program.decisions), soar.run(asking, program.decisions)]
    return next(filter(None, (difference(outputs[1], output) for output in outputs)), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercel")
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("--programs", type=int, default=1000, help="of the largest family")
    parser.add_argument("--first", type=int, default=1, metavar="SEED")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the programs that differ")
    options = parser.parse_intermixed_args()
    soar = Soar()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.soar")
        for name in options.families or FAMILIES:
            generate, share = FAMILIES[name]
            seeds = range(options.first, options.first + max(1, round(share * options.programs)))
            questions = differing = 0
            for seed in seeds:
                program = generate(seed)
                path.write_text(program.text)
                ours = tercel(options.tercel, path, program.decisions)
                problem = difference(soar.run(path, program.decisions), ours)
                if not problem and program.memory and seed % 10 == 0:
                    problem = through_files(options.tercel, soar, program, path)
                questions += program.questions
                if problem:
                    differing += 1
                    print(f"{name} {seed}: {problem}")
                    if options.keep:
                        (options.keep / f"{name}-{seed}.soar").write_text(program.text)
            print(f"{name}: {differing} of {len(seeds)} programs differ; they ask {questions} questions")
            failures += differing
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
