"""Plays each built-in scenario for a million agent-ticks, and fails on a crash, a spent budget or growing memory.

A scenario is one long match. If that ends early, further seeds are played, with more matches side by side.
Memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

# A flock has one agent, its keeper, however many boids there are.
CREATURES = {"boids": 20}
MOST_SIDE_BY_SIDE = 64
# Arenas settle at their peaks, and the report keeps its first 100,000 events.
ALLOWED_SHARE, ALLOWED_MB = 0.1, 8.0


@dataclass
class Soak:
    """What has come of one scenario so far. Memory is that of the match in which it grew most."""

    agent_ticks: int = 0
    runs: int = 0
    pauses: int = 0
    early_mb: float = 0.0
    late_mb: float = 0.0
    faults: list[str] = field(default_factory=list)


def scenarios(tercel: str) -> list[str]:
    lines = subprocess.run([tercel, "list"], capture_output=True, text=True, check=True).stdout.splitlines()
    names = [line.split()[0] for line in takewhile(str.strip, lines[1:])]
    if not names:
        sys.exit(f"`{tercel} list` does not begin with the scenarios")
    return names


def resident_mb(process: int) -> float | None:
    """None once it has exited."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1000 for line in lines if line.startswith("VmRSS:")), None)


def play(command: list[str], soak: Soak) -> int:
    """Adds one run to the soak, and returns its number of agents."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=out, stderr=errors)
        samples = []
        while (sample := resident_mb(process.pid)) is not None:
            samples.append(sample)
            time.sleep(0.02)
        status = process.wait()
        out.seek(0)
        errors.seek(0)
        notes = errors.read().splitlines()
        if status != 0:
            soak.faults.append(f"`{' '.join(command)}` exited with {status}: {' '.join(notes[-3:])}")
            return 0
        report = json.load(out)
    events = [event["event"] for event in report["events"]]
    stops = [agent["stopped"] for agent in report["agents"] if agent["stopped"] and not agent["stopped"]["halted"]]
    soak.faults += [f"`{' '.join(command)}`: in tick {it['tick']} an agent stopped: {it['reason']}" for it in stops[:1]]
    soak.pauses += sum("paused: it" in words for words in events)
    soak.agent_ticks += report["ticks"] * len(report["agents"])
    soak.runs += 1
    # A shorter run is mostly its start.
    if len(samples) >= 25 and report["ticks"] >= 100:
        early, late = max(samples[: len(samples) // 2]), max(samples)
        if late - early >= soak.late_mb - soak.early_mb:
            soak.early_mb, soak.late_mb = early, late
        if late - early > ALLOWED_MB + ALLOWED_SHARE * early:
            soak.faults.append(f"`{' '.join(command)}` grew from {early:.0f} to {late:.0f} MB in its second half")
    return len(report["agents"])


def soak_scenario(tercel: str, name: str, wanted: int, seconds: float) -> Soak:
    command = [tercel, "play", name, "--json", *(["--count", str(CREATURES[name])] if name in CREATURES else [])]
    trial, soak, deadline = Soak(), Soak(), time.monotonic() + seconds
    cast = play([*command, "--ticks", "1"], trial)
    if trial.faults:
        return trial
    agents = cast
    while soak.agent_ticks < wanted and not soak.faults and time.monotonic() < deadline:
        before = soak.agent_ticks
        flags = ["--seed", str(soak.runs + 1), "--ticks", str(math.ceil((wanted - before) / agents))]
        play([*command, *flags, *(["--count", str(agents)] if agents != cast else [])], soak)
        if soak.agent_ticks == before and not soak.faults:
            soak.faults.append("it ended before its first tick")
        # Each player of Doom has a process of its own.
        agents = cast if name.startswith("doom") or name in CREATURES else cast * MOST_SIDE_BY_SIDE
    return soak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercel", help="the command")
    parser.add_argument("scenario", nargs="*", help="built-in names or files [default: every built-in one]")
    parser.add_argument("--agent-ticks", type=int, default=1_000_000, help="for each scenario")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no further match of it after this long")
    options = parser.parse_args()
    print(f"{'scenario':16} {'agent-ticks':>11} {'runs':>5} {'pauses':>6} {'MB at half':>10} {'at end':>7}")
    has_failed = False
    for name in options.scenario or scenarios(options.tercel):
        soak = soak_scenario(options.tercel, name, options.agent_ticks, options.seconds)
        memory = f"{soak.early_mb:10.1f} {soak.late_mb:7.1f}" if soak.late_mb else f"{'-':>10} {'-':>7}"
        print(f"{name:16} {soak.agent_ticks:11,} {soak.runs:5} {soak.pauses:6} {memory}", flush=True)
        for fault in soak.faults:
            print(f"error: {fault}", file=sys.stderr)
            has_failed = True
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
