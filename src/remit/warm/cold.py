"""Running a program without the warm process, and starting one for the next call."""

import fcntl
import os
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, chdir, suppress
from functools import partial
from pathlib import Path

from remit.identity import PROBE_VARIABLE
from remit.launch import Request, python_command
from remit.warm import client, programs

# What Python itself may need. The process outlives this session, so it gets nothing else of it.
_STARTUP_VARIABLES = ("HOME", "PYTHONUSERBASE", "LANG", "LC_", "LD_LIBRARY_PATH", "DYLD_")
# Where there is no /proc, only a runtime can tell of its sandbox.
_SANDBOX_VARIABLES = ("CODEX_SANDBOX", "CURSOR_SANDBOX", "SANDBOX", "SANDBOX_RUNTIME")
_LASTING_SECONDS = 60
_FRESH_SECONDS = 0.5
"""One that has been ready for no longer came after our try to reach it."""


def run(program: str, arguments: Sequence[str], stdin: bytes, waited: float) -> int:
    # Only a runtime's hook is sure to be outside the sandboxes that last for one command.
    if program != client.HOOK:
        start_unless_sandboxed()
    elif not os.environ.get(PROBE_VARIABLE):
        with suppress(OSError):
            start()
    return programs.run(program, Request(arguments, stdin, waited=waited))


def carry_on(
    program: str, arguments: Sequence[str], rest: tuple[bytes, tuple[int, ...]] | None
) -> int:
    """Run a program for git: from its start, or the `rest` that a lost worker has left."""
    if rest is None:
        return programs.run(program, Request(arguments))
    import pickle

    return programs.run(program, Request(arguments, rest=partial(pickle.loads(rest[0]), *rest[1])))


def start_unless_sandboxed() -> None:
    with suppress(OSError):
        if client.is_wanted() and not (os.environ.get(PROBE_VARIABLE) or _is_sandboxed()):
            start()


def _is_sandboxed() -> bool:
    """A container lasts. A command's sandbox is new, or is stricter than the system around it."""
    if not os.path.exists("/proc/self"):
        return any(map(os.environ.get, _SANDBOX_VARIABLES))
    ours, firsts = (
        [line for line in status.splitlines() if line.startswith((b"NoNewPrivs", b"Seccomp"))]
        for status in (Path(f"/proc/{it}/status").read_bytes() for it in ("self", 1))
    )
    ticks = int(Path("/proc/1/stat").read_bytes().rpartition(b")")[2].split()[19])
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    return ours != firsts or age < _LASTING_SECONDS


def start() -> None:
    """Raises an OSError if one is starting already, or none can be had here."""
    if not client.is_wanted():
        return
    with suppress(FileExistsError):
        os.mkdir(client.folder(), 0o700)
    folder, name = client.private_folder(), client.socket_name()
    with ExitStack() as stack:
        # The new process holds this lock until it is ready.
        stack.callback(os.close, starting := os.open(folder, os.O_RDONLY))
        fcntl.flock(starting, fcntl.LOCK_EX | fcntl.LOCK_NB)
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        with chdir(folder):
            with suppress(FileNotFoundError):
                if 0 <= time.time() - os.stat(name).st_ctime < _FRESH_SECONDS:
                    return
            with suppress(FileNotFoundError):
                os.unlink(f"{name}.new")
            listener.bind(f"{name}.new")
        inherited = listener.fileno(), starting
        path = os.path.join(os.fsdecode(folder), name)
        subprocess.Popen(
            python_command("remit.warm.server", path, *map(str, inherited)),
            cwd="/",
            env={k: v for k, v in os.environ.items() if k.startswith(_STARTUP_VARIABLES)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=inherited,
            start_new_session=True,
        )
