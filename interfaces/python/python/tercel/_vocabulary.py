"""A game's sensors and commands, declared with Python's own types."""

from collections.abc import Mapping
from dataclasses import dataclass
from json import dumps
from pathlib import Path
from typing import Any

from ._arguments import PathLike

_PLAIN: dict[object, object] = {int: "Integer", float: "Float", str: "Text", bool: {"Choice": ["yes", "no"]}}
_DEEPEST = 32


class Choice:
    """The kind of a value that is one of these words."""

    def __init__(self, *words: str) -> None:
        self.words = words


class Either:
    """The kind of a value that has any of these kinds."""

    def __init__(self, *kinds: object) -> None:
        self.kinds = kinds


def _kind(kind: object, path: tuple[str, ...], depth: int) -> object:
    if depth > _DEEPEST:
        raise ValueError(f"the kind of `{path[0]}` is nested more than {_DEEPEST} deep")
    match kind:
        case type() if kind in _PLAIN:
            return _PLAIN[kind]
        case Choice(words=words) if words and all(isinstance(word, str) for word in words):
            return {"Choice": list(words)}
        case Either(kinds=kinds) if kinds:
            return {"Either": [_kind(one, path, depth + 1) for one in kinds]}
        case [member]:
            return {"Set": _kind(member, path, depth + 1)}
        case Mapping():
            return {"Object": _fields(kind, path, depth + 1)}
    raise TypeError(
        f"the kind of `{'.'.join(path)}` is {kind!r}, but should be int, float, str, bool, a Choice of words, "
        "an Either of kinds, a dict of kinds or a list of one kind"
    )


def _fields(fields: Mapping[str, object], path: tuple[str, ...] = (), depth: int = 0) -> dict[str, object]:
    return {name: _kind(kind, (*path, str(name)), depth) for name, kind in fields.items()}


@dataclass(init=False)
class Vocabulary:
    """What a game lets an agent sense and do.

    A kind is `int`, `float`, `str`, `bool`, a `Choice`, an `Either`, a dict of kinds for an object, or a list of one
    kind for a set. A command is usually a dict of its parameters, and an event is a dict of its values. `world` has
    the sensors that a population shares.
    """

    json: dict[str, Any]
    """Its fields, as logs and the socket protocol spell them."""

    def __init__(
        self,
        sensors: Mapping[str, object],
        commands: Mapping[str, object],
        name: str = "game",
        *,
        events: Mapping[str, object] | None = None,
        world: Mapping[str, object] | None = None,
    ) -> None:
        self.json = {"name": name, "sensors": _fields(sensors), "commands": _fields(commands)}
        self.json |= {field: _fields(kinds) for field, kinds in [("events", events), ("world", world)] if kinds}

    def save(self, path: PathLike) -> None:
        """Writes a `.json` file, which an operator file can import and `tercel check --game` takes."""
        Path(path).write_text(dumps(self.json, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Vocabulary":
        """The vocabulary whose `json` this is. It is checked when it is used."""
        vocabulary = cls({}, {})
        vocabulary.json = dict(json)
        return vocabulary
