"""One run of a kernel's agents: whose turn it is, when the world is updated, and where each stops."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _constants as sml
from ._handlers import Handlers
from ._stepper import OUTPUT, WITH_WAVES, Stepper

if TYPE_CHECKING:
    from ._kernel import Kernel

# More cycles than any run makes.
FOREVER = 1 << 62
FUNCTIONS = "functions"
"""Among a kernel's handlers, this key has one for each function that rules can call."""

_UPDATES = (sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, sml.smlEVENT_AFTER_ALL_GENERATED_OUTPUT)
_STEPS = (sml.smlEVENT_INTERRUPT_CHECK, sml.smlEVENT_BEFORE_AGENTS_RUN_STEP)


@dataclass(frozen=True)
class Order:
    """What a run is asked to do. `count` is `None` for a run with no end."""

    size: int
    count: int | None
    interleave: int
    flags: int


class Run:
    def __init__(
        self,
        kernel: Kernel,
        handlers: Handlers,
        agents: list[Stepper],
        order: Order,
        end_tick: Callable[[], None] | None,
    ) -> None:
        self._kernel, self._handlers, self._order, self._end_tick = kernel, handlers, order, end_tick
        self._agents = [agent for agent in agents if agent.state != sml.sml_RUNSTATE_HALTED]
        self._running = list(self._agents)
        self._goes_by_decisions = order.size == sml.sml_DECIDE
        count = FOREVER if order.count is None else order.count
        # An agent that is elsewhere makes a decision on its way to the stop phase, which counts as one.
        if self._goes_by_decisions and count > 0 and any(agent.phase != agent.stop_phase for agent in self._agents):
            count -= 1
        self._targets = {agent: agent.counts[order.size] + count for agent in self._agents}

    def make(self) -> None:
        for agent in self._agents:
            agent.state, agent.result = sml.sml_RUNSTATE_STOPPED, sml.sml_RUN_COMPLETED
            agent.is_asked_to_stop = agent.is_interrupted = False
            agent.has_completed_output = agent.has_generated_output = False
            agent.cycles_without_output = 0
        try:
            self._handlers.fire(sml.smlEVENT_SYSTEM_START, self._kernel)
            for agent in self._agents:
                agent.fire(sml.smlEVENT_BEFORE_RUN_STARTS)
            while not all(map(self._is_finished, self._running)):
                self._take_turns()
                self._update_world()
            if self._goes_by_decisions:
                self._go_to_stop_phase()
            self._handlers.fire(sml.smlEVENT_SYSTEM_STOP, self._kernel)
        finally:
            for agent in self._agents:
                if agent.state == sml.sml_RUNSTATE_RUNNING:
                    agent.state, agent.result = sml.sml_RUNSTATE_INTERRUPTED, sml.sml_RUN_INTERRUPTED

    def _is_finished(self, agent: Stepper) -> bool:
        is_asked = agent.is_asked_to_stop and self._goes_by_decisions
        return is_asked or not agent.is_on_run_list or agent.counts[self._order.size] >= self._targets[agent]

    def _step(self, agent: Stepper, size: int, cycles: int, watched: int = 0) -> int:
        handlers = self._handlers
        counts_output = sml.sml_UNTIL_OUTPUT in (size, self._order.size)
        follows_output = counts_output or self._end_tick or _UPDATES[0] in handlers or _UPDATES[1] in handlers
        if len(self._agents) > 1 or not self._goes_by_decisions or _STEPS[0] in handlers or _STEPS[1] in handlers:
            cycles = 0
        # A function may ask for the phase or the count of decisions, which Python must then have.
        watched |= WITH_WAVES if FUNCTIONS in handlers else 0
        result = agent.step(
            size, 0 if size == sml.sml_ELABORATION else cycles, watched, OUTPUT if follows_output else 0
        )
        if agent.is_interrupted:
            # As in Soar, one agent's `(interrupt)` stops them all.
            for other in self._agents:
                if other.state == sml.sml_RUNSTATE_STOPPED:
                    other.state, other.is_interrupted = sml.sml_RUNSTATE_INTERRUPTED, True
        return result

    def _take_turns(self) -> None:
        """Has each agent make one of what the run counts, in steps of its interleave."""
        size = self._order.size
        stepping = {agent: agent.counts[size] for agent in self._running}
        while stepping:
            for event in _STEPS if self._handlers else ():
                self._handlers.fire(event, self._kernel)
            for agent, before in list(stepping.items()):
                result = self._step(agent, self._order.interleave, self._targets[agent] - agent.counts[size])
                if agent.state != sml.sml_RUNSTATE_STOPPED or self._is_finished(agent):
                    del stepping[agent]
                    self._running.remove(agent)
                    agent.result = result
                    if not self._goes_by_decisions:
                        self._end(agent)
                elif agent.counts[size] > before:
                    del stepping[agent]

    def _update_world(self) -> None:
        if self._running:
            is_due = all(agent.has_completed_output for agent in self._running)
        else:
            is_due = any(it.has_completed_output and it.state != sml.sml_RUNSTATE_HALTED for it in self._agents)
        if not is_due:
            return
        if self._end_tick:
            self._end_tick()
        for agent in self._agents:
            agent.has_completed_output = False
        self._handlers.fire(sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, self._kernel, self._order.flags)
        if all(agent.has_generated_output or not agent.is_on_run_list for agent in self._running):
            for agent in self._agents:
                agent.has_generated_output = False
            self._handlers.fire(sml.smlEVENT_AFTER_ALL_GENERATED_OUTPUT, self._kernel, self._order.flags)

    def _go_to_stop_phase(self) -> None:
        """Those that have to end a cycle on the way do so first, and the world is updated before any starts the next."""
        for agent in self._agents:
            if agent.phase > agent.stop_phase:
                self._go_to(agent, sml.sml_INPUT_PHASE)
        self._update_world()
        for agent in self._agents:
            self._go_to(agent, agent.stop_phase)
            self._end(agent)

    def _go_to(self, agent: Stepper, phase: int) -> None:
        while agent.is_on_run_list and agent.phase != phase and agent.result == sml.sml_RUN_COMPLETED:
            agent.result = self._step(agent, sml.sml_PHASE, FOREVER, 1 << phase)

    def _end(self, agent: Stepper) -> None:
        agent.flush_xml()
        if agent.is_on_run_list:
            agent.fire(sml.smlEVENT_AFTER_RUN_ENDS)
