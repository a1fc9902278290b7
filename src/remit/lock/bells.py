"""Waking the next in line. Each run keeps a named pipe open, and the run behind it listens.

The pipe closes when its run leaves or dies. It decides nothing, so losing it only costs time.
"""

import os
import select
import time
from contextlib import suppress
from pathlib import Path

_SECONDS_WITHOUT_BELL = 0.01


class Bell:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def hang(self) -> None:
        """Make the pipe, or make it again if it was deleted."""
        if self._descriptor is None or not self._path.exists():
            self.ring()
            with suppress(OSError):
                os.mkfifo(self._path)
                self._descriptor = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)

    def ring(self) -> None:
        """Wake the listener, and remove the pipe."""
        with suppress(OSError):
            self._path.unlink()
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.write(descriptor, b"\n")  # Closing is not enough if a fork has a copy.
            os.close(descriptor)


def listen(path: Path | None) -> int | None:
    try:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK) if path else None
    except OSError:
        return None


def wait(listener: int | None, seconds: float) -> None:
    """Sleep until the bell rings, or only briefly if nobody is there to ring it."""
    if listener is not None:
        try:
            if os.read(listener, 1):
                return
        except BlockingIOError:
            select.select([listener], [], [], seconds)
            return
        finally:
            os.close(listener)
    time.sleep(min(seconds, _SECONDS_WITHOUT_BELL))
