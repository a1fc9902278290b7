"""A warm process of a test's own, which ends with it."""

import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from remit.launch import quick_command


def folder_of(scratch):
    return Path(scratch.env["TMPDIR"], f"remit-{os.geteuid()}")


def processes_of(scratch):
    """Its servers and their workers, known by a socket's path within this test's own folder."""
    folder = f"{folder_of(scratch)}/"
    found = psutil.process_iter(["cmdline"])
    return [it for it in found if any(word.startswith(folder) for word in it.info["cmdline"] or ())]


def signal_all(scratch, number):
    for process in processes_of(scratch):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


@contextmanager
def allowing_warm(scratch):
    """A terminal in which hooks may start one."""
    try:
        yield scratch.with_env(REMIT_WARM="")
    finally:
        while processes_of(scratch):
            signal_all(scratch, signal.SIGKILL)


@contextmanager
def warm(scratch):
    """The same, with one that is ready."""
    with allowing_warm(scratch) as terminal:
        terminal.ok(*quick_command("remit.hook", "claude"), stdin='{"hook_event_name": "Nothing"}')
        eventually(lambda: any(folder_of(scratch).glob("*.socket")))
        yield terminal
