"""The warm process itself. It only passes each connection to a worker that has nothing to do."""

import gc
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

from remit.warm import programs, worker

IDLE_SECONDS = 600
_SPARE_WORKER_SECONDS = 10
_HIRING_SECONDS = 0.004
"""What a new worker costs its first caller. A busy one may well be free sooner."""
_TICK_SECONDS = 2
_MOST_WORKERS = 64


class Server:
    def __init__(self, listener: socket.socket, path: str) -> None:
        self.listener, self.path = listener, path
        self.watched = [path, *_sources()]
        self.stamps = _stamps(self.watched)
        self.workers: set[socket.socket] = set()
        self.idle: dict[socket.socket, float] = {}
        """Since when, oldest first. The latest has the warmest caches, so it is used first."""
        self.last_call = self.last_look = time.monotonic()

    def serve(self, idle_seconds: float) -> None:
        self._rest(self._hire())
        while time.monotonic() - self.last_call < idle_seconds:
            patience = min(_TICK_SECONDS, idle_seconds)
            ready = select.select([self.listener, *self.workers], [], [], patience)[0]
            for channel in self.workers.intersection(ready):
                self._hear_from(channel)
            if self.listener in ready:
                self._dispatch()
            elif time.monotonic() - self.last_look >= _TICK_SECONDS and not self._carry_on():
                break
        # A successor may have taken the name. Workers end their calls, and then find us gone.
        if _stamps([self.path]) == self.stamps[:1]:
            os.unlink(self.path)

    def _dispatch(self) -> None:
        self.last_call = time.monotonic()
        with self.listener.accept()[0] as connection:
            if not self.idle:
                for channel in select.select(self.workers, [], [], _HIRING_SECONDS)[0]:
                    self._hear_from(channel)
            if self.idle or len(self.workers) < _MOST_WORKERS:
                channel = self.idle.popitem()[0] if self.idle else self._hire(connection)
                with suppress(OSError):  # The caller sees the connection close.
                    socket.send_fds(channel, [b"."], [connection.fileno()])

    def _hire(self, *in_hand: socket.socket) -> socket.socket:
        ours, theirs = socket.socketpair()
        if os.fork() == 0:
            try:
                for other in (self.listener, ours, *self.workers, *in_hand):
                    other.close()
                worker.work(theirs)
            finally:
                os._exit(0)
        theirs.close()
        self.workers.add(ours)
        return ours

    def _hear_from(self, channel: socket.socket) -> None:
        with suppress(OSError):
            if channel.recv(1):
                return self._rest(channel)
        return self._dismiss(channel)

    def _rest(self, channel: socket.socket) -> None:
        self.idle[channel] = time.monotonic()

    def _dismiss(self, channel: socket.socket) -> None:
        self.workers.remove(channel)
        self.idle.pop(channel, None)
        channel.close()

    def _carry_on(self) -> bool:
        """Not once the socket is another's or gone, or remit's code has changed."""
        self.last_look = time.monotonic()
        for channel, since in list(self.idle.items())[:-1]:
            if self.last_look - since > _SPARE_WORKER_SECONDS:
                self._dismiss(channel)
        return _stamps(self.watched) == self.stamps


def _sources() -> list[str]:
    """Remit's own modules, and the first of each library's."""
    modules = (
        it for name, it in sys.modules.items() if name.startswith("remit") or "." not in name
    )
    return list(filter(None, (getattr(module, "__file__", None) for module in modules)))


def _stamps(paths: list[str]) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = [None] * len(paths)
    for number, path in enumerate(paths):
        with suppress(OSError):
            found = os.stat(path)
            stamps[number] = found.st_ino, found.st_mtime_ns
    return stamps


def main(path: str, listening: str, starting: str) -> None:
    asked_for = os.stat(f"{path}.new").st_ctime_ns
    programs.load()
    if any(os.stat(source).st_ctime_ns > asked_for for source in _sources()):
        return  # Remit is being upgraded, and we may have read parts of two versions.
    gc.freeze()  # Or each worker's first collection would copy every page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=int(listening))
    listener.listen(socket.SOMAXCONN)
    os.replace(f"{path}.new", path)
    os.close(int(starting))
    Server(listener, path).serve(IDLE_SECONDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
