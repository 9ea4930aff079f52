"""Each kind of run, with all of its events, with a few, and with none."""

from typing import Any

import soar_sml as sml
from _common import COUNTER, command, event_name, new_agent

PHASES = [*range(sml.smlEVENT_BEFORE_INPUT_PHASE, sml.smlEVENT_BEFORE_OUTPUT_PHASE + 1)]
PHASES += range(sml.smlEVENT_AFTER_INPUT_PHASE, sml.smlEVENT_AFTER_OUTPUT_PHASE + 1)
RUNS = [sml.smlEVENT_BEFORE_RUN_STARTS, sml.smlEVENT_AFTER_RUN_ENDS, sml.smlEVENT_AFTER_HALTED]
CYCLES = [sml.smlEVENT_BEFORE_DECISION_CYCLE, sml.smlEVENT_AFTER_DECISION_CYCLE, sml.smlEVENT_AFTER_INTERRUPT]
STEPS = [sml.smlEVENT_BEFORE_RUNNING, sml.smlEVENT_AFTER_RUNNING]


def on_run(event: int, data: None, agent: Any, phase: int) -> None:
    print(" ", event_name(event), phase)


def on_kernel(event: int, data: None, kernel: Any, *flags: int) -> None:
    print(" ", event_name(event), *flags)


def try_runs(run_events: list[int], has_updates: bool, is_direct: bool) -> None:
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, 0) if is_direct else sml.Kernel.CreateKernelInNewThread(0)
    agent = new_agent(kernel, "one", COUNTER)
    for event in run_events:
        agent.RegisterForRunEvent(event, on_run, None)
    for event in [sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, sml.smlEVENT_AFTER_ALL_GENERATED_OUTPUT] * has_updates:
        kernel.RegisterForUpdateEvent(event, on_kernel, None)

    def report(text: str = "") -> None:
        print(repr(text), agent.GetDecisionCycleCounter(), agent.GetCurrentPhase(), agent.GetRunState())

    report(agent.RunSelf(1))
    report(agent.RunSelf(2))
    report(agent.RunSelf(3, sml.sml_PHASE))
    report(agent.RunSelf(4, sml.sml_ELABORATION))
    report(agent.RunSelfTilOutput())
    report(agent.RunSelf(0))
    report(kernel.RunAllAgents(2))
    report(kernel.RunAllTilOutput())
    for phase in ("input", "output", "propose", "decision", "apply"):
        for line in (f"soar stop-phase {phase}", "run 2", "step"):
            command(agent, line)
            report()

    def stop(event: int, after: int, agent: Any, phase: int) -> None:
        if agent.GetDecisionCycleCounter() >= after:
            agent.StopSelf()

    for event in (sml.smlEVENT_BEFORE_INPUT_PHASE, sml.smlEVENT_AFTER_OUTPUT_PHASE, sml.smlEVENT_AFTER_DECIDE_PHASE):
        for count in (None, 9):
            handler = agent.RegisterForRunEvent(event, stop, agent.GetDecisionCycleCounter() + 2)
            report(agent.RunSelf(count) if count else agent.RunSelfForever())
            agent.UnregisterForRunEvent(handler)

    command(agent, "init-soar")
    command(agent, "sp {pause (state <s> ^operator.name count ^n << 1 4 >>) --> (interrupt)}")
    command(agent, "sp {end (state <s> ^n 6) --> (halt)}")
    for line in ("run", "run 20", "run", "run 1", "init-soar", "run 2"):
        command(agent, line)
        report()

    for line in ("excise pause", "excise end", "init-soar"):
        command(agent, line)
    handler = agent.AddOutputHandler("report", lambda data, agent, name, element: agent.StopSelf(), None)
    report(agent.RunSelf(20))
    agent.RemoveOutputHandler(handler)
    handler = kernel.RegisterForUpdateEvent(sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, lambda *event: agent.InitSoar(), None)
    agent.RunSelfForever()
    report()
    kernel.UnregisterForUpdateEvent(handler)
    kernel.Shutdown()


for events in ([], [sml.smlEVENT_BEFORE_INPUT_PHASE], PHASES + RUNS, RUNS + CYCLES + STEPS):
    for has_updates in (False, True):
        print("--", events, has_updates)
        try_runs(events, has_updates, is_direct=len(events) == 1)
