"""SML's `Kernel`: its agents, its events, and the commands that concern more than one agent."""

from __future__ import annotations

import itertools
import logging
import operator
import threading

from .._native import LiveAgent
from ..errors import SmlError
from . import _constants as sml
from ._agent import Agent
from ._client import ClientErrors, lacking
from ._handlers import Callback, Handlers
from ._recording import Recording
from ._run import FOREVER, FUNCTIONS, Order, Run

_logger = logging.getLogger("tercel.sml")

_SYSTEM_EVENTS = range(sml.smlEVENT_BEFORE_SHUTDOWN, sml.smlEVENT_SYSTEM_PROPERTY_CHANGED + 1)
_AGENT_EVENTS = range(sml.smlEVENT_AFTER_AGENT_CREATED, sml.smlEVENT_AFTER_AGENT_REINITIALIZED + 1)
_UPDATE_EVENTS = (sml.smlEVENT_AFTER_ALL_OUTPUT_PHASES, sml.smlEVENT_AFTER_ALL_GENERATED_OUTPUT)
# From the shortest to the longest.
_STEP_SIZES = (sml.sml_ELABORATION, sml.sml_PHASE, sml.sml_DECIDE, sml.sml_UNTIL_OUTPUT)


class _Failure(Exception):
    """A command has failed, with this text."""


@lacking(
    """CreateRemoteConnection ExecuteCommandLineXML RegisterForStringEvent UnregisterForStringEvent EnableFiltering
    GetAllConnectionInfo GetNumberConnections HasConnectionInfoChanged GetConnectionInfo GetConnectionStatus
    GetAgentStatus SetConnectionInfo SuppressSystemStop LoadExternalLibrary GetConnection SetTraceCommunications
    IsTracingCommunications"""
)
class Kernel(ClientErrors):
    """A set of agents. It opens no port and starts no thread: agents run in the thread that asks for the run."""

    kDefaultSMLPort = 12121
    kSuppressListener = 0
    kUseAnyPort = -1

    def __init__(self, is_direct: bool) -> None:
        self._is_direct = is_direct
        self._auto_commits = True
        self._agents: dict[str, Agent] = {}
        self._handlers = Handlers(self._note_handlers)
        self._numbers = itertools.count(1)
        # It is held while the native half of any agent works, and never while a handler of an event does.
        self._lock = threading.RLock()
        self._running = threading.Lock()
        self._has_succeeded = True
        self._is_shut_down = False
        self._recording = Recording.if_wanted()

    @staticmethod
    def CreateKernelInNewThread(portToListenOn: int = kDefaultSMLPort) -> Kernel:
        return Kernel(is_direct=False)

    @staticmethod
    def CreateKernelInCurrentThread(optimized: bool = False, portToListenOn: int = kDefaultSMLPort) -> Kernel:
        return Kernel(is_direct=optimized)

    @staticmethod
    def GetDefaultPort() -> int:
        return Kernel.kDefaultSMLPort

    def GetListenerPort(self) -> int:
        return self.kSuppressListener

    def GetSoarKernelVersion(self) -> str:
        return "9.6.5"

    def IsDirectConnection(self) -> bool:
        return self._is_direct

    def IsRemoteConnection(self) -> bool:
        return False

    def IsConnectionClosed(self) -> bool:
        return self._is_shut_down

    def CheckForIncomingCommands(self) -> bool:
        """No other client can send any."""
        return False

    CheckForIncomingEvents = CheckForIncomingCommands

    def StartEventThread(self) -> bool:
        """Events need no thread."""
        return True

    StopEventThread = StartEventThread

    def SetInterruptCheckRate(self, newRate: int) -> bool:
        """`smlEVENT_INTERRUPT_CHECK` comes before every step."""
        return True

    def _note_handlers(self) -> None:
        for agent in self._agents.values():
            agent._stepper.note_handlers()

    def _checked(self) -> Handlers:
        if self._is_shut_down:
            raise SmlError("the kernel has been shut down")
        return self._handlers

    def Shutdown(self) -> None:
        if self._is_shut_down:
            return
        self._handlers.fire(sml.smlEVENT_BEFORE_SHUTDOWN, self)
        for agent in self._in_order():
            self.DestroyAgent(agent)
        self._is_shut_down = True
        if self._recording:
            with self._lock:
                self._recording.finish()

    # Agents

    def CreateAgent(self, pAgentName: str) -> Agent | None:
        """`None` if there is one of this name."""
        handlers = self._checked()
        if pAgentName in self._agents:
            self._error = "Trying to create an agent that already exists in the kernel."
            return None
        self._error = None
        agent = self._agents[pAgentName] = Agent(self, pAgentName, self._numbers, self._lock)
        handlers.fire(sml.smlEVENT_AFTER_AGENT_CREATED, agent)
        return agent

    def DestroyAgent(self, pAgent: Agent) -> bool:
        if not self.IsAgentValid(pAgent):
            raise SmlError(f"the kernel has no such agent as {pAgent!r}; has it been destroyed already?")
        if pAgent._is_firing():
            raise SmlError("an agent cannot be destroyed while one of its rules is firing")
        self._handlers.fire(sml.smlEVENT_BEFORE_AGENT_DESTROYED, pAgent)
        with self._lock:
            if self._agents.pop(pAgent.GetAgentName(), None):
                if self._recording:
                    self._recording.dismiss(pAgent._native)
                pAgent._close()
        return True

    def IsAgentValid(self, pAgent: Agent) -> bool:
        self._checked()
        return pAgent in self._agents.values()

    def GetNumberAgents(self) -> int:
        self._checked()
        return len(self._agents)

    def GetAgent(self, pAgentName: str) -> Agent | None:
        self._checked()
        return self._agents.get(pAgentName)

    def GetAgentByIndex(self, index: int) -> Agent | None:
        return self._in_order()[index] if 0 <= index < self.GetNumberAgents() else None

    def UpdateAgentList(self) -> None:
        """No other client can have changed it."""

    def _in_order(self) -> list[Agent]:
        """As in Soar, agents go in the order of their names."""
        return [agent for _, agent in sorted(self._agents.items())]

    def SetAutoCommit(self, state: bool) -> None:
        self._auto_commits = state
        for agent in self._agents.values():
            agent._links.commits_at_once = state or self._is_direct

    def IsAutoCommitEnabled(self) -> bool:
        return self._auto_commits

    def IsCommitRequired(self) -> bool:
        return any(agent.IsCommitRequired() for agent in self._agents.values())

    def CommitAll(self) -> None:
        for agent in self._agents.values():
            agent.Commit()

    # Commands

    def ExecuteCommandLine(
        self, pCommandLine: str, pAgentName: str, echoResults: bool = False, noFilter: bool = False
    ) -> str:
        agent = self.GetAgent(pAgentName)
        texts: list[str] = []
        try:
            if agent is None:
                raise _Failure(f"Could not find an agent with name: {pAgentName}")
            if agent._is_firing():
                texts.append(LiveAgent.execute_in_firing(pCommandLine))
                pCommandLine = ""
            while pCommandLine.strip():
                pCommandLine = self._execute(agent, pCommandLine, texts)
        except _Failure as failure:
            self._has_succeeded = False
            self._error = "".join(texts) + str(failure)
            return self._error
        self._has_succeeded, self._error = True, None
        return "".join(texts)

    def GetLastCommandLineResult(self) -> bool:
        return self._has_succeeded

    def _execute(self, agent: Agent, line: str, texts: list[str]) -> str:
        """Carries out the first command of a line, and returns the rest."""
        stepper = agent._checked()
        stepper.read_handlers()
        with self._lock:
            stop_phase = stepper.stop_phase
            text, error, warnings, changes, request, length = agent._native.execute(line)
            has_restarted = stepper.read_status()
        texts.append(text)
        for warning in warnings:
            _logger.warning("%s", warning)
        if stepper.stop_phase != stop_phase:
            self._share_stop_phase(agent)
        for is_added, name in changes:
            event = sml.smlEVENT_AFTER_PRODUCTION_ADDED if is_added else sml.smlEVENT_BEFORE_PRODUCTION_REMOVED
            stepper.handlers.fire(event, agent, name, "")
        if has_restarted:
            self._restart(agent, is_done=True)
        if stepper.error is not None:
            raised, stepper.error = stepper.error, None
            raise raised
        if error is not None:
            raise _Failure(f"{error}\n")
        match request:
            case ("restart", _, _):
                self._restart(agent, is_done=False)
            case ("stop", True, _):
                agent.StopSelf()
            case ("stop", _, _):
                self.StopAllAgents()
            case (_, is_alone, (size, count, interleave, updates)):
                flags = {None: 0, True: sml.sml_UPDATE_WORLD, False: sml.sml_DONT_UPDATE_WORLD}[updates]
                flags |= sml.sml_RUN_SELF if is_alone else sml.sml_RUN_ALL
                usual = sml.sml_PHASE if count is None else size
                texts.append(self._run(agent, Order(size, count, usual if interleave is None else interleave, flags)))
        return line[length:]

    def _share_stop_phase(self, agent: Agent) -> None:
        """In Soar it is the kernel's."""
        name = ("input", "propose", "decision", "apply", "output")[agent._stepper.stop_phase]
        with self._lock:
            for other in self._agents.values():
                other._native.execute(f"soar stop-phase {name}")
                other._stepper.read_status()

    def _restart(self, agent: Agent, is_done: bool) -> None:
        """A file's `init-soar` is done by the time that its handlers are told."""
        self._handlers.fire(sml.smlEVENT_BEFORE_AGENT_REINITIALIZED, agent)
        stepper = agent._checked()
        agent._links.clear_changes()
        if agent._links.output is not None:
            stepper.tell_output([], agent._links.output_timetags())
        with self._lock:
            if not is_done:
                if stepper.phase != sml.sml_INPUT_PHASE:
                    self._end_tick()
                agent._native.restart()
                stepper.read_status()
            agent._native.forget_output()
            agent._links.restart()
        stepper.tell_output([], [])
        self._handlers.fire(sml.smlEVENT_AFTER_AGENT_REINITIALIZED, agent)

    # Running

    def RunAllAgents(
        self, numberSteps: int, stepSize: int = sml.sml_DECIDE, interleaveStepSize: int = sml.sml_PHASE
    ) -> str:
        return self._run_by_call(None, stepSize, numberSteps, interleaveStepSize)

    def RunAllAgentsForever(self, interleaveStepSize: int = sml.sml_PHASE) -> str:
        return self._run_by_call(None, sml.sml_DECIDE, None, interleaveStepSize)

    def RunAllTilOutput(self, interleaveStepSize: int = sml.sml_PHASE) -> str:
        return self._run_by_call(None, sml.sml_UNTIL_OUTPUT, 1, interleaveStepSize)

    def StopAllAgents(self) -> str:
        self._checked()
        for agent in list(self._agents.values()):
            agent.StopSelf()
        return ""

    def IsSoarRunning(self) -> bool:
        return self._running.locked()

    def _run_by_call(self, agent: Agent | None, size: int, count: int | None, interleave: int) -> str:
        """Runs one agent, or with `None` all of them."""
        if self.GetNumberAgents() == 0:
            return "There are no agents to run"
        if agent is None:
            self.CommitAll()
        order = Order(size, count, interleave, sml.sml_RUN_SELF if agent else sml.sml_RUN_ALL)
        try:
            text = self._run(agent or self._in_order()[0], order)
        except _Failure as failure:
            self._has_succeeded, self._error = False, str(failure)
            return self._error
        self._has_succeeded, self._error = True, None
        return "DirectRun completed" if self._is_direct else text

    def _run(self, agent: Agent, order: Order) -> str:
        """Returns Soar's summary, which is of the agent that was given the command."""
        if order.count is not None and not 0 <= operator.index(order.count) < FOREVER:
            raise _Failure(f"A run cannot make {order.count} steps.\n")
        if order.size not in _STEP_SIZES or order.interleave not in _STEP_SIZES[: _STEP_SIZES.index(order.size) + 1]:
            raise _Failure("Run type and interleave setting incompatible.\n")
        if not self._running.acquire(blocking=False):
            raise _Failure("Soar is already running\n")
        try:
            agents = [agent] if order.flags & sml.sml_RUN_SELF else self._in_order()
            steppers = [each._stepper for each in agents]
            with self._lock:
                before = agent._native.counts()
                for each in self._agents.values():
                    each._stepper.is_on_run_list = each in agents and each._stepper.state != sml.sml_RUNSTATE_HALTED
                    if self._recording and each._stepper.is_on_run_list:
                        self._recording.enrol(each._native, each.GetAgentName())
            Run(self, self._handlers, steppers, order, self._end_tick if self._recording else None).make()
            with self._lock:
                text = "" if agent._links.is_closed else _summary(before, agent._native.counts())
        finally:
            self._running.release()
        if any(stepper.result == sml.sml_RUN_INTERRUPTED for stepper in steppers):
            text += "\nRun stopped (interrupted)."
        if any(stepper.state == sml.sml_RUNSTATE_HALTED for stepper in steppers):
            text += "\nAn agent halted during the run."
        return text

    def _end_tick(self) -> None:
        if self._recording:
            with self._lock:
                self._recording.end_tick()

    # Events and functions

    def RegisterForSystemEvent(self, id: int, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().add_checked(id, _SYSTEM_EVENTS, func, userData, addToBack)

    def RegisterForUpdateEvent(self, id: int, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().add_checked(id, _UPDATE_EVENTS, func, userData, addToBack)

    def RegisterForAgentEvent(self, id: int, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().add_checked(id, _AGENT_EVENTS, func, userData, addToBack)

    def RegisterForClientMessageEvent(
        self, pClientName: str, pMessageHandler: Callback, userData: object, addToBack: bool = True
    ) -> int:
        return self._checked().add((pClientName,), pMessageHandler, userData, addToBack)

    def AddRhsFunction(self, pRhsFunctionName: str, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().add(FUNCTIONS, func, (pRhsFunctionName, userData), addToBack)

    def UnregisterForSystemEvent(self, id: int) -> bool:
        return self._checked().remove(id)

    UnregisterForUpdateEvent = UnregisterForSystemEvent
    UnregisterForAgentEvent = UnregisterForSystemEvent
    UnregisterForClientMessageEvent = UnregisterForSystemEvent
    RemoveRhsFunction = UnregisterForSystemEvent

    def FireStartSystemEvent(self) -> bool:
        self._checked().fire(sml.smlEVENT_SYSTEM_START, self)
        return True

    def FireStopSystemEvent(self) -> bool:
        self._checked().fire(sml.smlEVENT_SYSTEM_STOP, self)
        return True

    def SendClientMessage(self, pAgent: Agent | None, pClientName: str, pMessage: str) -> str:
        for _, function, data in self._checked().get((pClientName,), ()):
            return str(function(sml.smlEVENT_CLIENT_MESSAGE, data, pAgent, pClientName, pMessage) or "")
        return "**NOBODY RESPONDED**"

    def _call_function(self, agent: Agent, name: str, argument: str) -> str:
        for _, function, data in self._handlers.get(FUNCTIONS, ()):
            assert isinstance(data, tuple)
            if data[0] == name:
                result = function(sml.smlEVENT_RHS_USER_FUNCTION, data[1], agent, name, argument)
                if not isinstance(result, str | None):
                    raise TypeError(f"the function `{name}` must return a string, but has returned {result!r}")
                return result or ""
        return f"Error: Nobody was registered to implement rhs function {name}"


def _summary(before: tuple[int, int, int], after: tuple[int, int, int]) -> str:
    """Soar counts the cycle that an agent is in, if it was in its first when the run began."""
    cycles, firings, learned = (max(0, late - early) for early, late in zip(before, after, strict=True))
    cycles += before[0] == 0

    def counted(count: int, noun: str) -> str:
        return f"{count} {noun}{'s' if count > 1 else ''}"

    text = f"\n\n--> {counted(cycles, 'decision cycle')} executed. "
    text += f"{counted(firings, 'rule')} fired. " if firings else "No rules fired. "
    return text + (f"{counted(learned, 'new rule')} learned." if learned else "")
