"""SML's `Agent`."""

from __future__ import annotations

import logging
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, overload

from .._native import LiveAgent
from ..errors import SmlError
from . import _constants as sml
from ._client import ClientErrors, lacking
from ._elements import FloatElement, Identifier, IntElement, StringElement, WMElement, descendants
from ._handlers import Callback
from ._links import Links
from ._stepper import NOTIFICATION, Stepper

if TYPE_CHECKING:
    from ._kernel import Kernel

_logger = logging.getLogger("tercel.sml")

# Soar 9.6 never fires a few of these either.
_RUN_EVENTS = range(sml.smlEVENT_BEFORE_SMALLEST_STEP, sml.smlEVENT_AFTER_RUNNING + 1)
_PRODUCTION_EVENTS = range(sml.smlEVENT_AFTER_PRODUCTION_ADDED, sml.smlEVENT_AFTER_PRODUCTION_FIRED + 1)


def _weakly(method: Callable[[str, str], str | None]) -> Callable[[str, str], str | None]:
    """Python's collector cannot see into the native agent, so a strong reference from there would never be freed."""
    reference = weakref.WeakMethod(method)
    return lambda name, argument: alive(name, argument) if (alive := reference()) else None


@lacking("ExecuteCommandLineXML SendSVSInput GetSVSOutput SVSQuery Refresh")
class Agent(ClientErrors):
    """An agent of Soar rules. `Kernel.CreateAgent` makes one."""

    def __init__(self, kernel: Kernel, name: str, numbers: Iterator[int], lock: threading.RLock) -> None:
        self._kernel, self._name, self._lock = kernel, name, lock
        self._links = Links(self, numbers, kernel.IsAutoCommitEnabled() or kernel.IsDirectConnection(), lock)
        # As in Soar, only `srand` makes a run repeat.
        self._native = LiveAgent(_weakly(self._call_function), int.from_bytes(os.urandom(8), "little"))
        self._stepper = Stepper(self, self._native, self._links, lock)
        self._firing_thread: int | None = None

    def _checked(self) -> Stepper:
        if self._links.is_closed:
            raise SmlError(f"the agent `{self._name}` has been destroyed, or its kernel has been shut down")
        return self._stepper

    def _close(self) -> None:
        self._links.is_closed = self._stepper.is_interrupted = True
        self._stepper.state = sml.sml_RUNSTATE_HALTED
        self._native.close()

    def _call_function(self, name: str, argument: str) -> str | None:
        """An exception cannot pass through the firing, so it waits for the end of the phase."""
        self._firing_thread = threading.get_ident()
        try:
            return self._kernel._call_function(self, name, argument)
        except BaseException as error:  # noqa: BLE001
            self._stepper.error = self._stepper.error or error
            return None
        finally:
            self._firing_thread = None

    def _is_firing(self) -> bool:
        return self._firing_thread == threading.get_ident()

    def GetAgentName(self) -> str:
        return self._name

    def GetKernel(self) -> Kernel:
        return self._kernel

    def SpawnDebugger(self, port: int = -1, jarpath: str | None = None) -> bool:
        _logger.warning("SpawnDebugger starts nothing: record the program with TERCEL_LOG, and open `tercel view`")
        return False

    def KillDebugger(self) -> bool:
        return False

    # Commands

    def ExecuteCommandLine(self, pCommandLine: str, echoResults: bool = False, noFilter: bool = False) -> str:
        self._checked()
        return self._kernel.ExecuteCommandLine(pCommandLine, self._name, echoResults)

    def GetLastCommandLineResult(self) -> bool:
        return self._kernel.GetLastCommandLineResult()

    def LoadProductions(self, pFilename: str | os.PathLike[str], echoResults: bool = True) -> bool:
        path = os.fspath(pFilename)
        path = path[1:-1] if path[:1] + path[-1:] in ('""', "{}") else path
        text = self.ExecuteCommandLine(f"source {{{path}}}", echoResults)
        self._error = None if self.GetLastCommandLineResult() else text
        return self._error is None

    def IsProductionLoaded(self, pProductionName: str) -> bool:
        with self._lock:
            return self._checked().native.has_rule(pProductionName)

    def InitSoar(self) -> str:
        return self.ExecuteCommandLine("init-soar")

    # Running

    def RunSelf(self, numberSteps: int, stepSize: int = sml.sml_DECIDE) -> str:
        return self._run(stepSize, numberSteps, stepSize)

    def RunSelfForever(self) -> str:
        return self._run(sml.sml_DECIDE, None, sml.sml_PHASE)

    def RunSelfTilOutput(self) -> str:
        return self._run(sml.sml_UNTIL_OUTPUT, 1, sml.sml_UNTIL_OUTPUT)

    def _run(self, size: int, count: int | None, interleave: int) -> str:
        if self.IsCommitRequired():
            return "Need to commit changes before calling a run method"
        return self._kernel._run_by_call(self, size, count, interleave)

    def StopSelf(self) -> str:
        self._checked().is_asked_to_stop = True
        return ""

    def WasAgentOnRunList(self) -> bool:
        return self._checked().is_on_run_list

    def GetResultOfLastRun(self) -> int:
        return self._checked().result

    def GetRunState(self) -> int:
        return self._checked().state

    def GetCurrentPhase(self) -> int:
        return self._checked().phase

    def GetDecisionCycleCounter(self) -> int:
        return self._checked().decisions

    # Input

    def GetInputLink(self) -> Identifier:
        return self._checked().links.input

    def GetILink(self) -> Identifier:
        return self.GetInputLink()

    def CreateStringWME(self, parent: Identifier, pAttribute: str, pValue: str) -> StringElement:
        return parent.CreateStringWME(pAttribute, pValue)

    def CreateIntWME(self, parent: Identifier, pAttribute: str, value: int) -> IntElement:
        return parent.CreateIntWME(pAttribute, value)

    def CreateFloatWME(self, parent: Identifier, pAttribute: str, value: float) -> FloatElement:
        return parent.CreateFloatWME(pAttribute, value)

    def CreateIdWME(self, parent: Identifier, pAttribute: str) -> Identifier:
        return parent.CreateIdWME(pAttribute)

    def CreateSharedIdWME(self, parent: Identifier, pAttribute: str, pSharedValue: Identifier) -> Identifier | None:
        return parent.CreateSharedIdWME(pAttribute, pSharedValue)

    @overload
    def Update(self, pWME: IntElement, value: int) -> None: ...
    @overload
    def Update(self, pWME: FloatElement, value: float) -> None: ...
    @overload
    def Update(self, pWME: StringElement, value: str) -> None: ...
    def Update(self, pWME: IntElement | FloatElement | StringElement, value: object) -> None:
        pWME.Update(value)  # type: ignore[arg-type]  # The element checks it.

    def DestroyWME(self, pWME: WMElement) -> bool:
        return pWME.DestroyWME()

    def SetBlinkIfNoChange(self, state: bool) -> None:
        self._checked().links.blinks = state

    def IsBlinkIfNoChange(self) -> bool:
        return self._checked().links.blinks

    def Commit(self) -> bool:
        self._checked().links.commit()
        return True

    def IsCommitRequired(self) -> bool:
        return bool(self._checked().links.uncommitted)

    def SynchronizeInputLink(self) -> bool:
        """No other client can have changed either link."""
        return True

    SynchronizeOutputLink = SynchronizeInputLink

    def ConvertIdentifier(self, pClientIdentifier: str) -> str:
        """The agent's name for one of the client's objects, once an input phase has added it."""
        nodes = (it._node for it in descendants(self.GetInputLink()._node) if isinstance(it, Identifier))
        names = (node.handle.name() for node in nodes if node.name == pClientIdentifier)
        return next(names, None) or pClientIdentifier

    # Output

    def GetOutputLink(self) -> Identifier | None:
        """`None` until the first output phase."""
        return self._checked().links.output

    def _commands(self) -> list[Identifier]:
        link = self.GetOutputLink()
        return [
            it for it in (link._node.in_order() if link else ()) if it._is_just_added and isinstance(it, Identifier)
        ]

    def Commands(self) -> bool:
        return self.GetNumberCommands() > 0

    def GetNumberCommands(self) -> int:
        return len(self._commands())

    def GetCommand(self, index: int) -> Identifier | None:
        commands = self._commands()
        return commands[index] if 0 <= index < len(commands) else None

    def SetOutputLinkChangeTracking(self, setting: bool) -> None:
        """Changes are always tracked."""

    def GetNumberOutputLinkChanges(self) -> int:
        return len(self._checked().links.changes)

    def GetOutputLinkChange(self, index: int) -> WMElement | None:
        return self._links.changes[index][1] if 0 <= index < self.GetNumberOutputLinkChanges() else None

    def IsOutputLinkChangeAdd(self, index: int) -> bool:
        return 0 <= index < self.GetNumberOutputLinkChanges() and self._links.changes[index][0]

    def ClearOutputLinkChanges(self) -> None:
        self._checked().links.clear_changes()

    # Events

    def RegisterForRunEvent(self, id: int, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().handlers.add_checked(id, _RUN_EVENTS, func, userData, addToBack)

    def RegisterForProductionEvent(self, id: int, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().handlers.add_checked(id, _PRODUCTION_EVENTS, func, userData, addToBack)

    def RegisterForPrintEvent(
        self, id: int, func: Callback, userData: object, ignoreOwnEchos: bool = True, addToBack: bool = True
    ) -> int:
        """There is no other client whose commands an `smlEVENT_ECHO` could show."""
        known = (sml.smlEVENT_PRINT, sml.smlEVENT_ECHO) if ignoreOwnEchos else (sml.smlEVENT_PRINT,)
        return self._checked().handlers.add_checked(id, known, func, userData, addToBack)

    def RegisterForXMLEvent(self, id: int, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().handlers.add_checked(id, (sml.smlEVENT_XML_TRACE_OUTPUT,), func, userData, addToBack)

    def AddOutputHandler(self, attributeName: str, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().handlers.add((attributeName,), func, userData, addToBack)

    def RegisterForOutputNotification(self, func: Callback, userData: object, addToBack: bool = True) -> int:
        return self._checked().handlers.add(NOTIFICATION, func, userData, addToBack)

    def UnregisterForRunEvent(self, id: int) -> bool:
        return self._checked().handlers.remove(id)

    UnregisterForProductionEvent = UnregisterForRunEvent
    UnregisterForPrintEvent = UnregisterForRunEvent
    UnregisterForXMLEvent = UnregisterForRunEvent
    UnregisterForOutputNotification = UnregisterForRunEvent
    RemoveOutputHandler = UnregisterForRunEvent
