"""What Tercel raises, and the places that it points at."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

_Finding: TypeAlias = tuple[str, str, tuple[str, int, int] | None, str | None, str]


class Position(NamedTuple):
    """A place in an author's file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Diagnostic:
    """One `"error"` or `"warning"` of a load. It prints with an excerpt of the source."""

    severity: str
    message: str
    position: Position | None
    rule: str | None
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def _diagnostics(findings: Sequence[_Finding]) -> list[Diagnostic]:
    return [
        Diagnostic(severity, message, Position(*place) if place else None, rule, text)
        for severity, message, place, rule, text in findings
    ]


class TercelError(Exception):
    """The base of Tercel's own errors."""


class LoadError(TercelError):
    """Knowledge, a scenario or a file of brains cannot be used.

    `diagnostics` has all that was found, and `position` the first error's.
    """

    def __init__(self, findings: Sequence[_Finding]) -> None:
        super().__init__(findings)
        self.diagnostics = _diagnostics(findings)
        self.position = next((it.position for it in self.diagnostics if it.severity == "error"), None)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class SensorError(TercelError, ValueError):
    """Sensors do not fit the vocabulary. The message has the path to the value."""


class AgentError(TercelError, KeyError):
    """There is no agent of that name, or there is one already."""

    def __str__(self) -> str:
        # A KeyError would put the whole message in quotes.
        return Exception.__str__(self)


class SnapshotError(TercelError):
    """A snapshot or a pickle is damaged, or of other knowledge; or an agent cannot take up new knowledge."""


class LogError(TercelError):
    """A log cannot be written or read."""


class GameError(TercelError):
    """A game broke off, or an agent gave it nothing to do."""


class SweepError(TercelError):
    """A sweep's resume file cannot be used."""


class SmlError(TercelError):
    """An element, an agent or a kernel of `tercel.sml` is used when it cannot be, as after it has been destroyed."""


class UnsupportedCall(SmlError, NotImplementedError):
    """A program makes a call of SML's that `tercel.sml` does not provide. The message names it."""


class InternalError(TercelError):
    """A fault in Tercel itself."""


class KnowledgeWarning(UserWarning):
    """Knowledge has loaded, but some of it is doubtful."""
