"""A sweep's resume file: JSON Lines, with a header that says which sweep it is of, and then a line for each match."""

import json
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from ._arguments import PathLike
from .errors import SweepError

FORMAT = "tercel-sweep"
VERSION = 2
RELEASE = "Tercel"
"""The part of a sweep's identity that stands for the release that played it."""

Outcomes = dict[tuple[int, int], dict[str, Any]]
"""Each match's outcome, by the number of its entrant and its seed."""


def _line(fields: Mapping[str, object]) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _check_header(line: bytes, identity: Mapping[str, str], path: PathLike) -> bool:
    """Returns whether this release of Tercel began the file."""
    try:
        header = json.loads(line)
        is_ours = header["format"] == FORMAT
        version = header["version"]
        theirs = dict(header.get("sweep", {}))
    except (ValueError, LookupError, TypeError):
        is_ours = False
    if not is_ours or not line.endswith(b"\n"):
        raise SweepError(f"{path} is not a sweep's resume file, so it was left alone")
    if version not in range(1, VERSION + 1):
        raise SweepError(f"{path} is of version {version}, but the newest known here is {VERSION}")
    if changed := [part for part in identity if part != RELEASE and theirs.get(part) != identity[part]]:
        raise SweepError(f"{path} is of a sweep with other {' and '.join(changed)}; delete it, or resume elsewhere")
    return theirs.get(RELEASE) == identity[RELEASE]


def _read(file: BinaryIO, identity: Mapping[str, str], path: PathLike) -> tuple[Outcomes, bool]:
    """Leaves the file ending in a whole line. Also returns whether this release of Tercel began it."""
    header = _line({"format": FORMAT, "version": VERSION, "sweep": identity})
    file.seek(0)
    first = file.readline(64 * len(header))
    if first != header and header.startswith(first):
        file.truncate(0)
        file.write(header)
        return {}, True
    is_same_release = _check_header(first, identity, path)
    outcomes: Outcomes = {}
    for number, line in enumerate(file.readlines(), 2):
        if not line.endswith(b"\n"):
            file.truncate(file.tell() - len(line))
            break
        try:
            run = json.loads(line)
            is_sound = run.pop("checksum") == zlib.crc32(_line(run))
            outcomes[run["entrant"], run["seed"]] = run["outcome"]
        except (ValueError, LookupError, TypeError, AttributeError):
            is_sound = False
        if not is_sound:
            raise SweepError(f"{path}:{number}: this line is damaged; delete it, and its match is played again")
    return outcomes, is_same_release


@contextmanager
def _locked(file: BinaryIO, path: PathLike) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise SweepError(f"another sweep is writing to {path}") from None
    owner = os.getpid()
    try:
        yield
    finally:
        # A child that was forked meanwhile shares the lock, so closing the file would not release it.
        if os.getpid() == owner:
            fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def journal(
    path: PathLike | None, identity: Mapping[str, str], trials: Iterable[tuple[int, int]]
) -> Iterator[tuple[Outcomes, Callable[[tuple[int, int], dict[str, Any]], None]]]:
    """Gives the outcomes so far, and a function that adds one to them and to the file, if there is a file.

    Another release's file is refused unless it has all the `trials`, since its matches may have had other rules.
    """
    outcomes: Outcomes = {}
    if path is None:
        yield outcomes, outcomes.__setitem__
        return
    with open(path, "a+b") as file, _locked(file, path):
        outcomes, is_same_release = _read(file, identity, path)
        if not is_same_release and any(trial not in outcomes for trial in trials):
            raise SweepError(f"another release of Tercel played {path}, so no match can be added; resume elsewhere")

        def keep(trial: tuple[int, int], outcome: dict[str, Any]) -> None:
            run = {"entrant": trial[0], "seed": trial[1], "outcome": outcome}
            file.write(_line({**run, "checksum": zlib.crc32(_line(run))}))
            file.flush()
            outcomes[trial] = outcome

        yield outcomes, keep
