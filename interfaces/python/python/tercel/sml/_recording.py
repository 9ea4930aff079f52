"""Recording every kernel of a program, when the environment variable `TERCEL_LOG` names a file."""

import atexit
import itertools
import os
import sys
from pathlib import Path

from .._native import KernelLog, LiveAgent

VARIABLE = "TERCEL_LOG"

_kernels = itertools.count(1)


class Recording:
    """The log of one kernel. An agent joins it when it first runs, so that it starts with its rules."""

    def __init__(self, path: Path) -> None:
        self._log = KernelLog(path, Path(sys.argv[0]).stem if sys.argv else "sml")
        self._agents: list[LiveAgent] = []
        atexit.register(self.finish)

    @classmethod
    def if_wanted(cls) -> "Recording | None":
        """A program's later kernels, and those of its worker processes, get files with numbers in their names."""
        if not os.environ.get(VARIABLE):
            return None
        # It is slow to import, and only a recording needs it.
        import multiprocessing

        path, number = Path(os.environ[VARIABLE]), next(_kernels)
        process = f"-{os.getpid()}" if multiprocessing.parent_process() else ""
        return cls(path.with_stem(f"{path.stem}{process}{f'-{number}' if number > 1 else ''}"))

    def enrol(self, agent: LiveAgent, name: str) -> None:
        if agent not in self._agents:
            self._log.enrol(agent, name)
            self._agents.append(agent)

    def end_tick(self) -> None:
        if self._agents:
            self._log.end_tick(self._agents)

    def dismiss(self, agent: LiveAgent) -> None:
        """Ends the tick that has the agent's last phases."""
        if agent in self._agents:
            self.end_tick()
            self._log.dismiss(agent)
            self._agents.remove(agent)

    def finish(self) -> None:
        atexit.unregister(self.finish)
        self.end_tick()
        self._agents = []
        self._log.finish()
