"""Checks that several entry points make of what they are given."""

import importlib
import operator
import os
from collections.abc import Iterable
from types import ModuleType
from typing import TypeAlias, TypeVar

PathLike: TypeAlias = str | os.PathLike[str]
T = TypeVar("T")


def whole(name: str, number: int, least: int = 0, most: int = 2**64 - 1) -> int:
    if not hasattr(number, "__index__"):
        raise TypeError(f"`{name}` is {number!r}, but should be a whole number")
    if not least <= number <= most:
        raise ValueError(f"`{name}` is {number}, but should be from {least} to {most}")
    return operator.index(number)


def listed(name: str, values: Iterable[T]) -> list[T]:
    """A lone string would otherwise be taken for its letters."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"`{name}` is {values!r}, but should be a list")
    return list(values)


def extra(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs Tercel's optional `{name}`: pip install {name}", name=name) from error
