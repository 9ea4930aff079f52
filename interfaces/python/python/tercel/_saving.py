"""Writing a file so that no crash can leave half of it, and nothing of a user's is replaced."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from ._arguments import PathLike

_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd", "/proc")


def save(path: PathLike, content: bytes, may_replace: Callable[[bytes], bool]) -> None:
    """Writes a file beside `path`, and renames it once it is on the disk. A pipe or a device is written to as it is.

    `may_replace` judges what an older file holds. A link is followed, and an older file's permissions are kept.
    """
    path = Path(path)
    if any(map(path.is_relative_to, _STREAMS)) or (path.exists() and not path.is_file()):
        with open(path, "ab") as stream:
            stream.write(content)
        return
    target = path.resolve()
    if target.exists() and not may_replace(target.read_bytes()):
        cause = "it is not as Tercel writes it, so it was left alone; force=True replaces it"
        raise FileExistsError(errno.EEXIST, cause, str(path))
    draft = target.with_name(f".tercel-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
