"""What can be learned of other processes. Inside a sandbox that is little, and a PID is no name."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Ancestor:
    pid: int
    started: float
    arguments: list[str]


_caller: int | None = None


def stand_in_for(pid: int) -> None:
    """This process is about to do that one's work."""
    global _caller
    _caller = pid


def ancestors(pid: int | None = None) -> Iterator[Ancestor]:
    """The parents of a process, by default of the one whose work this is, nearest first."""
    # Imported here because most calls know their caller without it.
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid or _caller).parent()
        while process:
            yield Ancestor(process.pid, process.create_time(), process.cmdline())
            process = process.parent()


def address(pid: int) -> str:
    """A name for a process that is never mistaken for one in another PID namespace."""
    return f"{pid}@{_namespace()}"


def has_ended(process: str) -> bool:
    """True only on evidence: the process is one that we could see, and it is gone."""
    return _exists(process) is False


def is_alive(process: str) -> bool:
    return _exists(process) is True


def _exists(process: str) -> bool | None:
    pid, _, namespace = process.partition("@")
    if not pid or namespace != _namespace():
        return None
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


@cache
def _namespace() -> str:
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""
