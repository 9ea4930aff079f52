"""Runs one agent through its phases, and fires their events.

The native agent goes on by itself through all the phases that no handler waits for, so a program pays only for the
events that it has registered.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from .._native import LiveAgent
from . import _constants as sml
from ._client import ClientXML
from ._handlers import Handlers
from ._links import Links

if TYPE_CHECKING:
    from .._native import _Added
    from ._agent import Agent

PHASES = range(sml.sml_OUTPUT_PHASE + 1)
ALL_PHASES = (1 << len(PHASES)) - 1
INPUT, OUTPUT = 1 << sml.sml_INPUT_PHASE, 1 << sml.sml_OUTPUT_PHASE
WITH_WAVES = 1 << sml.sml_PROPOSE_PHASE | 1 << sml.sml_APPLY_PHASE
NOTIFICATION = "notification"
"""The key of output notifications among the handlers. That of an output handler is a tuple of its attribute."""


class Stepper:
    def __init__(self, agent: Agent, native: LiveAgent, links: Links, lock: threading.RLock) -> None:
        self.agent, self.native, self.links, self.lock = agent, native, links, lock
        self.handlers = Handlers(self.note_handlers)
        self.restarts, self.phase, self.decisions, _, self.stop_phase, self._patience = native.status()
        self.state: int = sml.sml_RUNSTATE_STOPPED
        self.result: int = sml.sml_RUN_COMPLETED
        self.is_on_run_list = False
        """Whether it is in the run in hand, or was in the last. As in Soar, a restart takes it out."""
        self.is_asked_to_stop = False
        self.is_interrupted = False
        self.error: BaseException | None = None
        """What a function that a rule called has raised."""
        # By step size, how many it has made. Phases and elaborations are counted only when it goes by those.
        self.counts = [0, 0, 0, 0]
        self.has_completed_output = False
        self.has_generated_output = False
        self.cycles_without_output = 0
        self._is_in_phase = False
        self._has_text = False
        self._listens = (False, False)
        self._are_handlers_new = True
        self._may_go_on = False
        # As bits: the phases that Python must start, and those that it must also see the end of.
        self._watched = 0
        self._followed = 0

    def note_handlers(self) -> None:
        """One of its own handlers or of its kernel's has come or gone, so the step in hand is the last that was planned."""
        self._are_handlers_new, self._may_go_on = True, False

    def read_handlers(self) -> None:
        if not self._are_handlers_new:
            return
        self._are_handlers_new = False
        handlers = self.handlers
        self._watched = sum(1 << phase for phase in PHASES if sml.smlEVENT_BEFORE_INPUT_PHASE + phase in handlers)
        self._followed = sum(1 << phase for phase in PHASES if sml.smlEVENT_AFTER_INPUT_PHASE + phase in handlers)
        for event, phases in _STARTS.items():
            self._watched |= phases if event in handlers else 0
        for event, phases in _ENDS.items():
            self._followed |= phases if event in handlers else 0
        self._listens = (sml.smlEVENT_PRINT in handlers, sml.smlEVENT_XML_TRACE_OUTPUT in handlers)
        with self.lock:
            self.native.listen(*self._listens)

    def read_status(self) -> bool:
        """Catches up with what a command has done. Returns whether it has restarted the agent."""
        earlier = self.restarts
        self.restarts, phase, self.decisions, has_halted, self.stop_phase, self._patience = self.native.status()
        self._is_in_phase &= phase == self.phase and earlier == self.restarts
        self.phase, self._has_text = phase, True
        if has_halted:
            self.state = sml.sml_RUNSTATE_HALTED
        elif self.state == sml.sml_RUNSTATE_HALTED:
            self.state = sml.sml_RUNSTATE_STOPPED
        self.is_on_run_list &= earlier == self.restarts
        return earlier != self.restarts

    def fire(self, event: int, phase: int | None = None) -> None:
        """As in Soar, whatever has been printed goes out before any other event of the agent."""
        if event in self.handlers and not self.links.is_closed:
            self.flush_text()
            self.handlers.fire(event, self.agent, self.phase if phase is None else phase)

    def flush_text(self) -> None:
        if self._has_text:
            self._has_text = False
            self._print(self.native.take_text())

    def _print(self, text: str) -> None:
        if text and not self.links.is_closed:
            self.handlers.fire(sml.smlEVENT_PRINT, self.agent, text)

    def flush_xml(self) -> None:
        if self._listens[1] and not self.links.is_closed:
            with self.lock:
                content = self.native.take_xml()
            if content:
                self.flush_text()
                self.handlers.fire(sml.smlEVENT_XML_TRACE_OUTPUT, self.agent, ClientXML(content))

    def step(self, size: int, cycles: int, watched: int, followed: int) -> int:
        """Makes one step of an SML size, and returns its result.

        Where no one could tell, it makes more: it may complete up to `cycles` cycles. `watched` and `followed` are
        phases that the kernel needs to see the start and the end of.
        """
        if self.state != sml.sml_RUNSTATE_STOPPED:
            return sml.sml_RUN_ERROR
        self.state = sml.sml_RUNSTATE_RUNNING
        if sml.smlEVENT_BEFORE_RUNNING in self.handlers or sml.smlEVENT_AFTER_RUNNING in self.handlers:
            self.fire(sml.smlEVENT_BEFORE_RUNNING)
            cycles = 0
        before, self._may_go_on = self.counts[size], not followed
        while True:
            reach = cycles if cycles and not self.is_asked_to_stop else int(size == sml.sml_DECIDE)
            done = self.counts[sml.sml_DECIDE]
            reason = self._stride(size, reach, watched, followed)
            cycles = max(0, cycles - self.counts[sml.sml_DECIDE] + done)
            is_complete = self.counts[size] > before and (size != sml.sml_DECIDE or self.phase == sml.sml_INPUT_PHASE)
            if reason or self.is_interrupted or not self.is_on_run_list:
                break
            if is_complete:
                if not (cycles and self._may_go_on) or self.is_asked_to_stop or watched & 1 << self.phase:
                    break
                self.flush_text()
        result = self._conclude(size, reason, is_complete)
        self.flush_text()
        self.fire(sml.smlEVENT_AFTER_RUNNING)
        return result

    def _conclude(self, size: int, reason: str, is_complete: bool) -> int:
        if self.links.is_closed:
            self.state = sml.sml_RUNSTATE_HALTED
            return sml.sml_RUN_INTERRUPTED
        has_arrived = self.is_asked_to_stop and (self.phase == self.stop_phase or size == sml.sml_UNTIL_OUTPUT)
        if not (reason or has_arrived or self.is_interrupted):
            self.state = sml.sml_RUNSTATE_STOPPED
            return sml.sml_RUN_COMPLETED
        if reason == "interrupted" and size == sml.sml_PHASE:
            self._say("\n\n", is_message=False)
        self.fire(sml.smlEVENT_AFTER_INTERRUPT)
        self._say("Interrupt received.")
        if reason == "halted":
            self.state = sml.sml_RUNSTATE_HALTED
            self.fire(sml.smlEVENT_AFTER_HALTED)
            self._say("This Agent halted.")
            return sml.sml_RUN_COMPLETED
        self.state = sml.sml_RUNSTATE_INTERRUPTED
        self.is_interrupted |= reason != ""
        return sml.sml_RUN_COMPLETED_AND_INTERRUPTED if is_complete and reason != "paused" else sml.sml_RUN_INTERRUPTED

    def _say(self, text: str, is_message: bool = True) -> None:
        with self.lock:
            self.native.say(text, is_message)
        self._has_text = True

    def _stride(self, size: int, cycles: int, watched: int, followed: int) -> str:
        """Runs a phase or a wave with its events, and perhaps later ones that have none. Returns why it had to stop."""
        phase, handlers, links = self.phase, self.handlers, self.links
        if not self._is_in_phase:
            self._start_phase(phase)
            if links.is_closed:
                return "halted"
            if not self.is_on_run_list:
                return ""
            if self.is_asked_to_stop:
                cycles = min(cycles, 1)
        bit = 1 << phase
        has_wave_events = bit & WITH_WAVES and not handlers.keys().isdisjoint(_WAVE_EVENTS)
        if has_wave_events:
            self.fire(sml.smlEVENT_BEFORE_ELABORATION_CYCLE, 0)
        self.read_handlers()
        followed |= self._followed
        watched |= followed | self._watched | (OUTPUT if links.changes else 0)
        is_alone = (
            bit & followed or not cycles or self.is_interrupted or self.is_asked_to_stop and size == sml.sml_PHASE
        )
        with self.lock:
            if links.committed and phase == sml.sml_INPUT_PHASE:
                self.native.edit(links.take_input())
            stride = (size == sml.sml_ELABORATION or bool(has_wave_events), watched | (INPUT if links.committed else 0))
            outcome = self.native.advance(stride, 0 if is_alone else cycles, size == sml.sml_PHASE)
        reason, self.phase, completed, self.decisions, self._has_text = outcome
        self._is_in_phase = bool(is_alone) and self.phase == phase
        self.counts[sml.sml_ELABORATION] += 1
        self.counts[sml.sml_PHASE] += not self._is_in_phase
        self.counts[sml.sml_DECIDE] += completed
        if reason == "halted":
            self.state = sml.sml_RUNSTATE_HALTED
        if self.phase == sml.sml_OUTPUT_PHASE:
            links.clear_changes()
        if self.error is not None:
            error, self.error = self.error, None
            raise error
        if bit & followed:
            self._end_stride(phase)
        elif self.phase == sml.sml_INPUT_PHASE:
            self.flush_text()
        return reason

    def _start_phase(self, phase: int) -> None:
        # A handler that raises is not called again for this phase when the run is taken up.
        self._is_in_phase = True
        if self._watched & 1 << phase or self._are_handlers_new:
            if phase == sml.sml_INPUT_PHASE:
                self.fire(sml.smlEVENT_BEFORE_DECISION_CYCLE)
            self.fire(sml.smlEVENT_BEFORE_PHASE_EXECUTED)
            self.fire(sml.smlEVENT_BEFORE_INPUT_PHASE + phase)
        if self.phase == sml.sml_OUTPUT_PHASE and not self.links.is_closed:
            self._send_output()

    def _send_output(self) -> None:
        with self.lock:
            changes = self.native.output_changes()
        self.cycles_without_output += 1
        if changes and changes[0] or self.cycles_without_output >= self._patience:
            self.cycles_without_output = 0
            self.has_generated_output = True
        if changes is not None:
            self.tell_output(*changes)

    def tell_output(self, added: list[_Added], removed: list[int]) -> None:
        links = self.links
        links.update_output(added, removed)
        self.flush_text()
        commands = [
            it for is_added, it in links.changes if is_added and links.output and it._parent is links.output._node
        ]
        for _, function, data in self.handlers.get(NOTIFICATION, ()):
            function(data, self.agent)
        for command in commands:
            for _, function, data in self.handlers.get((command._attribute,), ()):
                if not (command._is_gone or links.is_closed):
                    function(data, self.agent, command._attribute, command)

    def _end_stride(self, phase: int) -> None:
        handlers = self.handlers
        if 1 << phase & WITH_WAVES:
            if sml.smlEVENT_AFTER_PRODUCTION_FIRED in handlers or sml.smlEVENT_AFTER_PRODUCTION_ADDED in handlers:
                with self.lock:
                    fired, learned = self.native.firings()
                for name, text in fired:
                    self._print(text)
                    handlers.fire(sml.smlEVENT_AFTER_PRODUCTION_FIRED, self.agent, name, "")
                for name in learned:
                    handlers.fire(sml.smlEVENT_AFTER_PRODUCTION_ADDED, self.agent, name, "")
            self.fire(sml.smlEVENT_AFTER_ELABORATION_CYCLE, 0)
        if self._is_in_phase:
            return
        if phase == sml.sml_OUTPUT_PHASE:
            self.has_completed_output = True
            self.counts[sml.sml_UNTIL_OUTPUT] += self.cycles_without_output == 0
        # Soar prints a decision only after these two events.
        has_text, self._has_text = self._has_text, self._has_text and phase != sml.sml_DECIDE_PHASE
        self.fire(sml.smlEVENT_AFTER_INPUT_PHASE + phase, phase)
        self.fire(sml.smlEVENT_AFTER_PHASE_EXECUTED, phase)
        self._has_text |= has_text
        if phase == sml.sml_OUTPUT_PHASE:
            self.flush_xml()
            self.flush_text()
            self.fire(sml.smlEVENT_AFTER_DECISION_CYCLE, phase)


_WAVE_EVENTS = (sml.smlEVENT_BEFORE_ELABORATION_CYCLE, sml.smlEVENT_AFTER_ELABORATION_CYCLE)

# The other events that need Python at the start of some phases, and those that need it at their end.
_STARTS = {sml.smlEVENT_BEFORE_DECISION_CYCLE: INPUT, sml.smlEVENT_BEFORE_PHASE_EXECUTED: ALL_PHASES}
_ENDS = {
    sml.smlEVENT_AFTER_PHASE_EXECUTED: ALL_PHASES,
    sml.smlEVENT_AFTER_DECISION_CYCLE: OUTPUT,
    sml.smlEVENT_XML_TRACE_OUTPUT: OUTPUT,
    sml.smlEVENT_BEFORE_ELABORATION_CYCLE: WITH_WAVES,
    sml.smlEVENT_AFTER_ELABORATION_CYCLE: WITH_WAVES,
    sml.smlEVENT_AFTER_PRODUCTION_FIRED: WITH_WAVES,
    sml.smlEVENT_AFTER_PRODUCTION_ADDED: WITH_WAVES,
}
