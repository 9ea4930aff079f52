"""Soar's side of the benchmark.

Usage: soar_side.py MEASUREMENT. It reads that function's arguments as JSON, and prints its result as JSON.
"""

import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from statistics import median
from typing import Any

try:
    import soar_sml as sml
except ImportError:
    sys.exit("Soar is missing: run `pip install soar-sml==9.6.5`, or set SOAR_PYTHON to a Python that has it")

# The default of `max-nil-output-cycles`, at which both engines end a tick that has no command.
MOST_DECISIONS_IN_A_TICK = 15
INPUT_LINK = 0
# An agent does not keep its kernel alive.
KERNELS: list[Any] = []


def empty_agent() -> Any:
    """In a kernel of its own. In a shared one, each run visits every agent, and an `(interrupt)` stops them all."""
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, 0)  # With port 0 it listens on nothing.
    kernel.SetInterruptCheckRate(2**30)
    KERNELS.append(kernel)
    return kernel.CreateAgent(f"agent-{len(KERNELS)}")


def command(agent: Any, *lines: str) -> None:
    for line in lines:
        reply = agent.ExecuteCommandLine(line)
        if not agent.GetLastCommandLineResult():
            sys.exit(f"Soar refused `{line}`: {reply.strip()[-500:]}")


def new_agent(file: str, seed: int, has_timers: bool) -> Any:
    agent = empty_agent()
    command(agent, f'source "{Path(file).as_posix()}"', f"decide srand {seed}")
    command(agent, "trace 0", *(f"output {kind} off" for kind in ("agent-writes", "warnings", "enabled")))
    command(agent, f"soar timers {'on' if has_timers else 'off'}")
    return agent


def statistics(agent: Any) -> dict[str, float]:
    answer = sml.ClientAnalyzedXML()
    agent.ExecuteCommandLineXML("stats", answer)
    return {
        "seconds": answer.GetArgFloat("statskernelcputime", 0),
        "decisions": agent.GetDecisionCycleCounter(),
        "firings": answer.GetArgInt("statsproductionfiringcount", 0),
        "chunks": answer.GetArgInt("statsproductioncountchunk", 0),
    }


def timed_run(agent: Any, decisions: int) -> float:
    agent.SetOutputLinkChangeTracking(False)
    started = time.perf_counter()
    agent.ExecuteCommandLine(f"run {decisions} --self --noupdate --interleave d")
    return time.perf_counter() - started


def version() -> str:
    return metadata.version("soar-sml")


def program(file: str, decisions: int, seed: int) -> dict[str, float]:
    """Answers like `tercel run`."""
    agent = new_agent(file, seed, has_timers=False)
    return {"run_seconds": timed_run(agent, decisions), **statistics(agent)}


def resident_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def large_program(file: str, first: int, decisions: int) -> dict[str, float]:
    """Answers like `tercel-measure program`. The memory leaves out code, and what Python took before."""
    with tempfile.TemporaryDirectory() as folder:
        # Some programs write files.
        os.chdir(folder)
        before, started = resident_bytes("VmRSS") - resident_bytes("RssFile"), time.perf_counter()
        agent = new_agent(file, 1, has_timers=False)
        seconds = {
            "load_seconds": time.perf_counter() - started,
            "first_seconds": timed_run(agent, first) if first else 0,
        }
        seconds["run_seconds"] = timed_run(agent, decisions)
    peak = resident_bytes("VmHWM") - resident_bytes("RssFile")
    return seconds | statistics(agent) | {"peak_resident_bytes": peak - before}


def timer_cost(decisions: int) -> float:
    """The seconds that the timers add to a decision, inside the kernel's time and outside it."""
    agent = empty_agent()
    command(agent, "trace 0", "sp {wait (state <s> ^superstate nil -^operator) --> (<s> ^operator <o>)}")

    def seconds(timers: str) -> float:
        command(agent, f"soar timers {timers}")
        return timed_run(agent, decisions)

    return max(0, median(seconds("on") - seconds("off") for _ in range(9)) / decisions)


class Tank:
    """An agent that is fed one recorded stream."""

    def __init__(self, agent: Any, stream: list[Any]) -> None:
        self.agent = agent
        self.stream = stream
        self.elements = {INPUT_LINK: agent.GetInputLink()}
        self.commands = 0

    def sense(self, tick: int) -> None:
        agent = self.agent
        for timetag in self.stream[tick]["removed"]:
            agent.DestroyWME(self.elements.pop(timetag))
        for timetag, element in self.stream[tick]["added"]:
            parent, attribute, value = self.elements[element["parent"]], element["attribute"], element["value"]
            if value is None:
                self.elements[timetag] = agent.CreateIdWME(parent, attribute)
            else:
                create = {int: agent.CreateIntWME, float: agent.CreateFloatWME, str: agent.CreateStringWME}
                self.elements[timetag] = create[type(value)](parent, attribute, value)

    def think(self) -> None:
        """Soar's run to output also ends at a change that is no new command, and then the tank must think on."""
        agent = self.agent
        limit = agent.GetDecisionCycleCounter() + MOST_DECISIONS_IN_A_TICK
        agent.RunSelfTilOutput()
        while (
            agent.GetNumberCommands() == 0
            and agent.GetResultOfLastRun() == sml.sml_RUN_COMPLETED
            and agent.GetRunState() != sml.sml_RUNSTATE_HALTED
            and agent.GetDecisionCycleCounter() < limit
        ):
            agent.RunSelfTilOutput()

    def answer(self) -> None:
        agent = self.agent
        for given in [agent.GetCommand(index) for index in range(agent.GetNumberCommands())]:
            given.AddStatusComplete()
            self.commands += 1
        agent.ClearOutputLinkChanges()


def tanks(file: str, streams: list[list[Any]], agents: int, warm_up: int) -> dict[str, float]:
    """Answers like `tercel-measure tanks`, with the kernel's time alone."""
    totals: Counter[str] = Counter()
    for first in range(0, len(streams), agents):
        players = [
            Tank(new_agent(file, number + 1, has_timers=True), streams[number % len(streams)])
            for number in range(first, first + agents)
        ]
        for tick in range(len(streams[0])):
            if tick == warm_up:
                for tank in players:
                    totals.subtract(statistics(tank.agent) | {"commands": tank.commands, "agent_ticks": tick})
            for tank in players:
                tank.sense(tick)
                tank.think()
                tank.answer()
        for tank in players:
            totals.update(statistics(tank.agent) | {"commands": tank.commands, "agent_ticks": len(tank.stream)})
    return dict(totals)


MEASUREMENTS: list[Callable[..., object]] = [version, program, large_program, timer_cost, tanks]

if __name__ == "__main__":
    measure = {function.__name__: function for function in MEASUREMENTS}[sys.argv[1]]
    print("", json.dumps(measure(**json.load(sys.stdin))), sep="\n")
