"""A worker's side of a call from `relay`."""

import io
import marshal
import os
import pickle
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

from remit import foreground
from remit.warm import client, relay

_BEAT_SECONDS = 0.05
_TIDYING_SECONDS = 1


class _Declined(BaseException):
    """The caller is to run the program itself."""


class Remote(foreground.Foreground):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection
        self._streams = io.StringIO(), io.StringIO()
        self._speaking, self._done = threading.RLock(), threading.Event()

    def answer(self, program: Callable[[], int]) -> None:
        self._connection.settimeout(None)  # An editor may stay open for hours.
        self._say(relay.WORKER, os.getpid())
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        heart = threading.Thread(target=self._beat)
        heart.start()
        before, foreground.current = foreground.current, self
        try:
            with redirect_stdout(self._streams[0]), redirect_stderr(self._streams[1]):
                last: tuple[bytes, int | None] = relay.DONE, program()
        except _Declined:
            last = relay.DECLINED, None
        finally:
            foreground.current = before
            self._done.set()
            heart.join()
        self._say(*last)

    def run(self, command: foreground.Command, then: Callable[[int], int]) -> int:
        with self._speaking:  # The caller is not listening meanwhile.
            self._say(relay.RUN, command, pickle.dumps(then))
            (status,) = marshal.loads(client.receive(self._connection))
        return then(status)

    def complete(self, rest: Callable[[], int]) -> int:
        self._say(relay.REST, pickle.dumps(rest))
        return rest()

    def insist(self) -> None:
        raise _Declined

    def _say(self, kind: bytes, *details: object) -> None:
        texts = [it.getvalue().encode(errors="backslashreplace") for it in self._streams]
        for stream in self._streams:
            stream.seek(0)
            stream.truncate()
        with self._speaking:
            if kind == relay.RUN and self.locks:
                socket.send_fds(self._connection, [kind], list(self.locks))
            else:
                self._connection.sendall(kind)
            client.send(self._connection, (*texts, *details))

    def _beat(self) -> None:
        """Let the caller tell a long wait from a hang, and end the wait if the caller has gone."""
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM, signal.SIGINT})
        try:
            while not self._done.wait(_BEAT_SECONDS):
                with self._speaking:
                    self._connection.sendall(relay.BUSY)
        except OSError:
            os.kill(os.getpid(), signal.SIGINT)
            # Nobody is left to interrupt us again, and the next commit recovers from a kill.
            if not self._done.wait(_TIDYING_SECONDS):
                os.killpg(0, signal.SIGKILL)
