"""An AI engine for games: Soar's rules and decision cycle, for thousands of agents.

`load` knowledge, and make an `Agent` or a `Population` of it. `play` plays a scenario and `sweep` plays many.
`tercel.gym` puts an agent in a Gymnasium environment.
"""

from . import _native
from ._agents import Agent, Population
from ._knowledge import Knowledge, load, loads
from ._logs import read_log
from ._outputs import Command, Notice, Reason
from ._scenarios import play
from ._sweep import sweep
from ._table import Table
from ._vocabulary import Choice, Either, Vocabulary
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
