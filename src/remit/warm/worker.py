"""A worker runs one call at a time, so it can take on all of its caller's circumstances."""

import io
import marshal
import os
import socket
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout, suppress

from remit import processes
from remit.launch import Defer, Request
from remit.warm import client, programs
from remit.warm.remote import Remote

_REQUEST_SECONDS = 5
_LOCAL_PEERPID = (0, 2)  # macOS


def work(callers: Iterable[socket.socket]) -> None:
    """Any failure ends the worker, and its caller goes on without."""
    confinement = client.confinement("self")
    for connection in callers:
        deferred: list[Callable[[], None]] = []
        with connection, suppress(EOFError, ConnectionError):
            connection.settimeout(_REQUEST_SECONDS)
            # We run the caller's git and file checks, which must not let it out of a sandbox.
            if client.confinement(str(pid := _peer(connection))) == confinement:
                _answer(connection, pid, deferred.append)
        os.sched_yield()  # The caller may have been woken on this very core.
        for task in deferred:
            task()
        os.chdir("/")


def _answer(connection: socket.socket, pid: int, defer: Defer) -> None:
    program, arguments, stdin, directory, env, umask = marshal.loads(client.receive(connection))
    connection.sendall(client.TAKEN)  # This fails if the caller has given up on us meanwhile.
    os.chdir(directory)
    os.umask(umask)
    _adopt(env)
    processes.stand_in_for(pid)
    if program in programs.FOR_GIT:
        Remote(connection).answer(lambda: programs.run(program, Request(arguments, stdin, defer)))
        return
    output, errors = io.StringIO(), io.StringIO()
    with redirect_stdout(output), redirect_stderr(errors):
        status = programs.run(program, Request(arguments, stdin, defer))
    texts = (it.getvalue().encode(errors="backslashreplace") for it in (output, errors))
    client.send(connection, (status, *texts))


def _adopt(env: dict[bytes, bytes]) -> None:
    env.pop(b"", None)  # A process can be given a variable with no name, but cannot set one.
    tempfile.tempdir = None
    if env != _adopted:
        for name in _adopted.keys() - env.keys():
            del os.environb[name]
        os.environb.update(env.items() - _adopted.items())
        _adopted.clear()
        _adopted.update(env)
        time.tzset()


_adopted = dict(os.environb)


def _peer(connection: socket.socket) -> int:
    """The caller's process. The folder has kept other users out."""
    option = (socket.SOL_SOCKET, socket.SO_PEERCRED) if sys.platform == "linux" else _LOCAL_PEERPID
    pid: int = struct.unpack("i", connection.getsockopt(*option, 4))[0]
    return pid
