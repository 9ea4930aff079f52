"""An AI engine for games: Soar's rules and decision cycle, for thousands of agents.

`load` knowledge, and make an `Agent` or a `Population` of it. `play` plays a scenario and `sweep` plays many.
`tercel.gym` puts an agent in a Gymnasium environment.
"""

import importlib
from typing import TYPE_CHECKING

from . import _native
from .errors import (
    AgentError,
    Diagnostic,
    GameError,
    InternalError,
    KnowledgeWarning,
    LoadError,
    LogError,
    Position,
    SensorError,
    SnapshotError,
    SweepError,
    TercelError,
)

if TYPE_CHECKING:
    from ._agents import Agent, Population
    from ._knowledge import Knowledge, load, loads
    from ._logs import read_log
    from ._outputs import Command, Notice, Reason
    from ._scenarios import play
    from ._sweep import sweep
    from ._table import Table
    from ._vocabulary import Choice, Either, Vocabulary
else:
    # Each module is imported when it is first used, so that a program which only wants `tercel.sml` starts sooner.
    _MODULES = {
        "._agents": ["Agent", "Population"],
        "._knowledge": ["Knowledge", "load", "loads"],
        "._logs": ["read_log"],
        "._outputs": ["Command", "Notice", "Reason"],
        "._scenarios": ["play"],
        "._sweep": ["sweep"],
        "._table": ["Table"],
        "._vocabulary": ["Choice", "Either", "Vocabulary"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return globals().setdefault(name, getattr(importlib.import_module(module, __name__), name))
        raise AttributeError(f"module 'tercel' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = _native.VERSION

__all__ = [
    "Agent",
    "AgentError",
    "Choice",
    "Command",
    "Diagnostic",
    "Either",
    "GameError",
    "InternalError",
    "Knowledge",
    "KnowledgeWarning",
    "LoadError",
    "LogError",
    "Notice",
    "Population",
    "Position",
    "Reason",
    "SensorError",
    "SnapshotError",
    "SweepError",
    "Table",
    "TercelError",
    "Vocabulary",
    "load",
    "loads",
    "play",
    "read_log",
    "sweep",
]
