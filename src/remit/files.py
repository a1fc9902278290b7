"""Reading what users wrote, replacing files without ever leaving half of one, and taking turns."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from remit.errors import BrokenFileError


def decode(content: bytes, name: Path | str) -> str:
    """The text of a user's file, less any BOM. `name` is what an error calls the file."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BrokenFileError(name, line, "this is not UTF-8; save the file as UTF-8") from None


def replace(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """Write `path` in one step, making its folder. It keeps its mode unless one is given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.write_bytes(os.fsencode(content))
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for a turn at a file or folder that exists. This writes nothing."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
