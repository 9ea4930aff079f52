"""Reading logs."""

from collections.abc import Iterator
from typing import Any

from . import _native
from ._arguments import PathLike

_KINDS = ("log", "joined", "left", "input", "call", "decision", "stop", "command", "answer", "reload", "section", "end")


def read_log(path: PathLike, *kinds: str) -> Iterator[dict[str, Any]]:
    """The records that `tercel export` prints, or those of some kinds. The log is read as they are asked for.

    `pandas.json_normalize(list(read_log(path, "input")))` has a column for each sensor.
    """
    for kind in kinds:
        if kind not in _KINDS:
            raise ValueError(f"`{kind}` is not a kind of record; there are {', '.join(_KINDS)}")
    return (record for record in _native.Records(path) if not kinds or record["record"] in kinds)
