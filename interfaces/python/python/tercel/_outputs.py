"""What an agent gives back."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .errors import Position


@dataclass(frozen=True)
class Command:
    """Something that an agent wants done. `command["x"]` is its parameter `x`."""

    name: str
    parameters: dict[str, Any] = field(default_factory=dict)
    held: bool = False
    """Whether it comes again in each step until it is released."""
    id: str | None = None
    """What `Agent.answer` knows it by."""
    value: Any = None
    """Its value, if it is a plain constant and so has no parameters and no `id`."""

    def __getitem__(self, parameter: str) -> Any:
        return self.parameters[parameter]


class Notice(NamedTuple):
    """An agent's trouble, such as a spent budget or a command outside the vocabulary."""

    agent: str
    text: str


@dataclass(frozen=True)
class Reason:
    """A statement, and the statements behind it. It prints as an indented tree."""

    text: str
    position: Position | None
    because: list["Reason"]

    def __str__(self) -> str:
        line = f"{self.text}  ({self.position})" if self.position else self.text
        return "\n".join([line, *(textwrap.indent(str(deeper), "  ") for deeper in self.because)])


def as_reason(json: Mapping[str, Any]) -> Reason:
    position = Position(**json["position"]) if json["position"] else None
    return Reason(json["text"], position, [as_reason(deeper) for deeper in json["because"]])
