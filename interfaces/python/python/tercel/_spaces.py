"""Gymnasium's spaces, as named values."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy
from gymnasium import Space, spaces

_MOST_NUMBERS = 10_000
_ARRAYS = (spaces.Box, spaces.MultiBinary, spaces.MultiDiscrete)


def _parts(space: Space[Any], name: str) -> Iterator[tuple[Any, Space[Any], str]]:
    """The key, space and name of each part of a Dict or a Tuple."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield key, part, f"{name}-" + re.sub(r"\W", "_", str(key))
    else:
        raise TypeError(f"`{name}` is a {type(space).__name__}, which has no fixed parts; write an Adapter for it")


def _cells(space: Space[Any], name: str) -> list[str]:
    if numpy.prod(space.shape or ()) > _MOST_NUMBERS:
        raise ValueError(
            f"`{name}` has more than {_MOST_NUMBERS} numbers; write an Adapter that picks out what matters"
        )
    return ["-".join([name, *map(str, index)]) for index in numpy.ndindex(space.shape or ())]


def kinds(space: Space[Any], name: str) -> dict[str, type]:
    """The kind of each single value in a space, by its name."""
    if isinstance(space, spaces.Discrete | spaces.Text):
        return {name: int if isinstance(space, spaces.Discrete) else str}
    if isinstance(space, _ARRAYS):
        return dict.fromkeys(_cells(space, name), float if numpy.dtype(space.dtype).kind == "f" else int)
    named = [entry for _, part, inner in _parts(space, name) for entry in kinds(part, inner).items()]
    if len(dict(named)) < len(named):
        raise ValueError(f"two keys of `{name}` differ only in their punctuation; write an Adapter for it")
    return dict(named)


def flatten(space: Space[Any], name: str, value: Any) -> dict[str, object]:
    """A number that is not finite is left out, since no rule could use it."""
    if isinstance(space, spaces.Discrete | spaces.Text):
        return {name: value}
    if isinstance(space, _ARRAYS):
        cells = zip(_cells(space, name), numpy.ravel(value), strict=True)
        return {cell: int(it) if it.dtype.kind == "b" else it for cell, it in cells if numpy.isfinite(it)}
    parts = (flatten(part, inner, value[key]) for key, part, inner in _parts(space, name))
    return {cell: number for part in parts for cell, number in part.items()}


def gather(space: Space[Any], name: str, values: Mapping[str, Any]) -> Any:
    """The reverse of `flatten`. Raises a KeyError with the name of a value that is missing."""
    if isinstance(space, spaces.Discrete | spaces.Text):
        return values[name]
    if isinstance(space, _ARRAYS):
        return numpy.array([values[cell] for cell in _cells(space, name)], space.dtype).reshape(space.shape)
    parts = {key: gather(part, inner, values) for key, part, inner in _parts(space, name)}
    return parts if isinstance(space, spaces.Dict) else tuple(parts.values())
