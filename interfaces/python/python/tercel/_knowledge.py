"""Loading knowledge."""

import math
import numbers
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._arguments import PathLike
from ._vocabulary import Vocabulary
from .errors import Diagnostic, KnowledgeWarning, _diagnostics


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Compiled rules, which any number of agents share. It pickles whole, and then needs none of its files."""

    name: str
    """What results and logs call it."""
    vocabulary: Vocabulary | None = field(repr=False)
    """What it was checked against, or else what its file declares."""
    warnings: list[Diagnostic] = field(repr=False)
    _compiled: _native.Compiled = field(repr=False)


Source: TypeAlias = Knowledge | PathLike
Functions: TypeAlias = Mapping[str, Callable[..., int | float | str | None]]


def spell(name: str, value: object) -> str:
    """A parameter's value, as an operator file has it."""
    match value:
        case bool():
            return str(value).lower()
        case numbers.Integral():
            return str(int(value))
        case numbers.Real() if math.isfinite(value):
            return repr(float(value))
        case str() if "'" not in value:
            return f"'{value}'"
        case list() | tuple() if not any(isinstance(member, list | tuple) for member in value):
            return f"[{', '.join(spell(name, member) for member in value)}]"
    raise ValueError(
        f"the parameter `{name}` is {value!r}, but should be a finite number, a bool, a string with no ' in it, "
        "or a list of those"
    )


def _load(
    source: PathLike,
    text: str | None,
    vocabulary: Vocabulary | None,
    parameters: Mapping[str, object] | None,
    functions: Functions | None,
) -> Knowledge:
    spelled = [(name, spell(name, value)) for name, value in (parameters or {}).items()]
    for name, function in (functions or {}).items():
        if not callable(function):
            raise TypeError(f"the function `{name}` is {function!r}, which cannot be called")
    compiled, checked, findings = _native.Compiled.load(
        source, text, vocabulary.json if vocabulary else None, spelled, dict(functions) if functions else None
    )
    doubts = _diagnostics(findings)
    for doubt in doubts:
        warnings.warn(str(doubt).removeprefix("warning: "), KnowledgeWarning, stacklevel=3)
    return Knowledge(Path(source).stem, Vocabulary.from_json(checked) if checked else vocabulary, doubts, compiled)


def load(
    source: PathLike,
    vocabulary: Vocabulary | None = None,
    *,
    parameters: Mapping[str, object] | None = None,
    functions: Functions | None = None,
) -> Knowledge:
    """Loads a built-in knowledge base, a `.ron` operator file or a `.soar` file, or raises a `LoadError`.

    It is checked against `vocabulary`, or else against what it declares. `parameters` replace an operator file's own.
    Its rules and expressions can call `functions` by their names.
    """
    return _load(source, None, vocabulary, parameters, functions)


def loads(
    text: str,
    vocabulary: Vocabulary | None = None,
    *,
    name: str = "knowledge.ron",
    parameters: Mapping[str, object] | None = None,
    functions: Functions | None = None,
) -> Knowledge:
    """Loads text as if it were a file of this name, whose ending tells its notation."""
    return _load(name, text, vocabulary, parameters, functions)


def as_knowledge(source: Source, vocabulary: Vocabulary | None) -> Knowledge:
    return source if isinstance(source, Knowledge) else load(source, vocabulary)
