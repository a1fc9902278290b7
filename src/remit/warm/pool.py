"""Which worker takes a call. The first that is free does, so that the others can leave."""

import mmap
import os
import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from remit import state

_MOST_WORKERS = 64
_SPARE_IDLE_SECONDS = 30
_QUIET_SECONDS = 1
_SPARE_DELAY_SECONDS = 0.001
_HIRING_SECONDS = 0.004
"""What a new worker costs its first caller. A busy one may well be free sooner."""

Work = Callable[[Iterator[socket.socket]], None]


class Pool:
    def __init__(self, listener: socket.socket, work: Work, idle_seconds: float) -> None:
        listener.setblocking(False)
        self._listener, self._work, self._idle_seconds = listener, work, idle_seconds
        self._free = mmap.mmap(-1, _MOST_WORKERS)
        """A byte for each rank, which the workers share."""
        self._lifeline, self._our_end = os.pipe()  # Workers see it close, even if we are killed.
        self._pids: dict[int, int] = {}
        self._hire(0)

    def tend(self, seconds: float) -> bool:
        """Add a worker if a caller needs one. False once the first worker has left."""
        if self._has_caller(seconds):
            time.sleep(_HIRING_SECONDS)
            vacant = [rank for rank in range(_MOST_WORKERS) if rank not in self._pids]
            if vacant and self._has_caller(0) and not any(self._free[:]):
                self._hire(vacant[0])
        for rank, pid in list(self._pids.items()):
            if os.waitpid(pid, os.WNOHANG)[0]:
                del self._pids[rank]
                self._free[rank] = False
        return 0 in self._pids

    def _has_caller(self, seconds: float) -> bool:
        return bool(select.select([self._listener], [], [], seconds)[0])

    def _hire(self, rank: int) -> None:
        self._free[rank] = True
        self._pids[rank] = os.fork()
        if not self._pids[rank]:
            try:
                os.close(self._our_end)
                self._work(self._callers(rank))
            finally:
                os._exit(0)

    def _callers(self, rank: int) -> Iterator[socket.socket]:
        """Until there has been none for a long while, or the server or the repositories go."""
        patience = _SPARE_IDLE_SECONDS if rank else self._idle_seconds
        deadline, awaited = time.monotonic() + patience, [self._listener.fileno(), self._lifeline]
        while (left := deadline - time.monotonic()) > 0:
            ready = select.select(awaited, [], [], min(left, _QUIET_SECONDS))[0]
            if self._lifeline in ready or (not ready and state.close_deleted()):
                return
            if not ready:
                continue
            if rank:
                time.sleep(_SPARE_DELAY_SECONDS)
                if any(self._free[:rank]):
                    continue
            with suppress(BlockingIOError, ConnectionError):  # Another worker was quicker.
                connection = self._listener.accept()[0]
                self._free[rank] = False
                yield connection
                self._free[rank], deadline = True, time.monotonic() + patience
