"""Python programs that drive an agent through SML, on both engines. Each time is that of a whole process."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

import report
from bench import Bench, BenchmarkError

ROSIE_TESTS = ("kitchen", "maintenance", "modifiers", "conditionals")
#: Rosie picks among equal objects at random in these, so only Soar's own draws for the agent's seed give the transcript.
LEFT_TO_CHANCE = {"modifiers"}
HERE = Path(__file__).parent
STYLES = {"steps": "`RunSelf(1)` in a loop", "updates": "An update handler", "alone": "No handler"}


def timed(command: list[str], environment: dict[str, str], folder: Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise BenchmarkError(f"{' '.join(command)} has failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start, done.stdout


def dialogue(transcript: str) -> list[str]:
    """What Rosie and its instructor say."""
    return [line for line in transcript.splitlines() if line.startswith(("R: ", "I: "))]


def launchers(bench: Bench, tercel_python: str) -> list[list[str]]:
    return [[bench.soar_python, str(HERE / "sml_on_soar.py")], [tercel_python, "-m", "tercel.sml"]]


def rosie(bench: Bench, tercel_python: str, home: Path, name: str) -> list[float]:
    """The median seconds on Soar and on Tercel. Every run must match the test's transcript, unless chance decides that."""
    test = home / "test-agents/task-tests" / name
    environment = {"ROSIE_HOME": str(home), "PYTHONPATH": os.pathsep.join([str(home / "python"), str(home.parent)])}
    times: list[list[float]] = [[], []]
    for _ in range(bench.size(3, 1)):
        for launcher, own in zip(launchers(bench, tercel_python), times):
            (test / "test-output.txt").unlink(missing_ok=True)
            own.append(timed([*launcher, "-m", "rosie.testing", name], environment, test)[0])
            found, wanted = ((test / f"{it}-output.txt").read_text() for it in ("test", "correct"))
            if found != wanted and not (name in LEFT_TO_CHANCE and dialogue(found) == dialogue(wanted)):
                raise BenchmarkError(f"Rosie's {name} does not match its transcript under {' '.join(launcher)}")
    return [median(own) for own in times]


def run(bench: Bench) -> list[report.Target]:
    report.heading("Programs written for SML")
    if bench.tercel_python is None:
        report.paragraph("This part needs `--python`.")
        return [report.not_measured("Rosie through SML", "at least 4x", "--python")]
    rows, targets = [], []
    for style, title in STYLES.items():
        program = ["-m", "sml_world", style, str(bench.size(100_000, 200))]
        runs = [timed([*it, *program], {"PYTHONPATH": str(HERE)}, HERE) for it in launchers(bench, bench.tercel_python)]
        (soar, on_soar), (ours, on_tercel) = runs
        if on_soar != on_tercel:
            raise BenchmarkError(f"the world ends as {on_soar} on Soar, and as {on_tercel} on Tercel")
        rows.append([title, f"{soar:.2f}", f"{ours:.2f}", f"{soar / ours:.1f}"])
    home = bench.folder / "rosie"
    for name in ROSIE_TESTS if home.is_dir() else ():
        soar, ours = rosie(bench, bench.tercel_python, home, name)
        rows.append([f"Rosie's `{name}`", f"{soar:.2f}", f"{ours:.2f}", f"{soar / ours:.1f}"])
        targets.append(report.at_least(f"Rosie's {name} through SML, against Soar", 4, soar / ours))
    report.table(["Program", "Soar, s", "Tercel, s", "Ratio"], rows)
    return targets or [report.not_measured("Rosie through SML", "at least 4x", "a folder `rosie`")]
