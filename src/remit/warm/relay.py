"""A git command's side of a call to the warm process. It imports as little as the client does.

The worker thinks, and this process runs the real git. It shares the worker's locks meanwhile, so
if the worker is lost, it can do what is left by itself.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import sys

from remit import foreground
from remit.warm import client

# What a worker says. Each but the first is followed by its output, its errors and the details.
BUSY, WORKER, RUN, REST, DECLINED, DONE = b".", b"w", b"r", b"t", b"n", b"d"
_SILENCE_SECONDS = 3
_ROOM_FOR_LOCKS = 64


class Call:
    def __init__(self, connection: _socket.socket) -> None:
        self.connection = connection
        self.worker = 0
        self.locks: list[int] = []
        self.rest: tuple[bytes, tuple[int, ...]] | None = None
        """Once git has run: a pickled function that does what is left, and its arguments."""

    def follow(self) -> int | None:
        """The exit status. None if the worker has declined, died or hung."""
        self.connection.settimeout(_SILENCE_SECONDS)
        try:
            return self._follow()
        except TimeoutError:
            if self.worker:  # It may hold locks, and must not wake up later.
                foreground.kill(self.worker, _signal.SIGKILL)
        except (OSError, EOFError):
            pass
        finally:
            self.connection.close()
        for lock in () if self.rest else self.locks:
            posix.close(lock)
        return None

    def _follow(self) -> int | None:
        while (kind := self._next_kind()) != DECLINED:
            output, errors, *details = marshal.loads(client.receive(self.connection))
            client.show(output, errors)
            if kind == DONE:
                return int(details[0])
            if kind == WORKER:
                self.worker = details[0]
            elif kind == REST:
                self.rest = details[0], ()
            else:
                command, then = details
                self.rest = then, (foreground.spawn(*command),)
                client.send(self.connection, self.rest[1])
        return None

    def _next_kind(self) -> bytes:
        kind = BUSY
        while kind == BUSY:
            kind, attached, _, _ = self.connection.recvmsg(1, _ROOM_FOR_LOCKS)
            for _, _, descriptors in attached:
                for lock in memoryview(descriptors).cast("i"):
                    posix.set_inheritable(lock, False)
                    self.locks.append(lock)
        return kind


def main(program: str, *arguments: str) -> None:
    try:
        call = _begin(program, arguments)
        if call and (status := call.follow()) is not None:
            posix._exit(status)
        client.allow_imports()
        from remit.warm import cold

        if not call:
            cold.start_unless_sandboxed()
        sys.exit(cold.carry_on(program, arguments, call.rest if call else None))
    except KeyboardInterrupt:
        sys.exit(130)


def _begin(program: str, arguments: tuple[str, ...]) -> Call | None:
    try:
        return Call(client.begin(program, arguments, b"")) if client.is_wanted() else None
    except (OSError, EOFError):
        return None
