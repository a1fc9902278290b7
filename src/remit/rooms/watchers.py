"""Who is waiting in a room, and waking them.

A watcher holds a numbered mark, and sleeps on the named pipe of that number. The kernel drops the
mark with the process, in whichever PID namespace, and the next watcher takes over the pipe.
"""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from remit.lock import bells, marks

_EVERYONE = "*"


@contextmanager
def armed(
    records: Path, seat: str, lock: AbstractContextManager[None]
) -> Iterator[Callable[[float], None]]:
    """Gives a function that sleeps for so many seconds, or until woken."""
    with ExitStack() as stack:
        with lock:
            descriptor = os.open(records / "watchers", os.O_RDWR | os.O_CREAT, 0o600)
            stack.callback(os.close, descriptor)
            os.fchmod(descriptor, 0o600)
            taken = marks.of_others(descriptor, _EVERYONE)
            number = next(free for free in itertools.count() if free not in taken)
            path = _bell(records, number)
            bell = bells.Bell(path)
            bell.hang()
            stack.callback(bell.ring)
            path.chmod(0o600)
            marks.add(descriptor, _EVERYONE, number)
            marks.add(descriptor, seat)
        yield lambda seconds: bells.wait(bells.listen(path), seconds)


def is_armed(records: Path, seat: str) -> bool:
    return bool(_marked(records, seat))


def wake(records: Path) -> None:
    for number in _marked(records, _EVERYONE):
        with suppress(OSError):  # The watcher has just gone, or its pipe is full of earlier rings.
            descriptor = os.open(_bell(records, number), os.O_RDWR | os.O_NONBLOCK)
            try:
                os.write(descriptor, b"\n")
            finally:
                os.close(descriptor)


def _marked(records: Path, topic: str) -> list[int]:
    try:
        with open(records / "watchers", "rb", buffering=0) as file:
            return marks.of_others(file.fileno(), topic)
    except FileNotFoundError:
        return []


def _bell(records: Path, number: int) -> Path:
    return records / f"bell-{number}"
