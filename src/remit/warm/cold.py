"""Running a program without the warm process, and starting one for the next call."""

import fcntl
import os
import socket
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, chdir, suppress

from remit.identity import PROBE_VARIABLE
from remit.launch import Request, python_command
from remit.warm import client, programs

# What Python itself may need. The process outlives this session, so it gets nothing else of it.
_STARTUP_VARIABLES = ("HOME", "PYTHONUSERBASE", "LANG", "LC_", "LD_LIBRARY_PATH", "DYLD_")


def run(program: str, arguments: Sequence[str], stdin: bytes, waited: float) -> int:
    # Only a runtime's hook is sure to be outside the sandboxes that last for one command.
    if program == client.HOOK and not os.environ.get(PROBE_VARIABLE):
        with suppress(OSError):
            start()
    return programs.run(program, Request(arguments, stdin, waited=waited))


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
