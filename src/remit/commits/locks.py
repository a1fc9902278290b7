"""Locks that the kernel frees when their holder dies, so that none needs cleaning up."""

import fcntl
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from remit import foreground
from remit.errors import BusyError, UsageError
from remit.repo import Repo
from remit.text import age, printable, quote

WAIT_VARIABLE = "REMIT_COMMIT_WAIT"
DEFAULT_WAIT = 90
"""Seconds. Runtimes commonly end a shell command after 120."""


def folder_of(repo: Repo) -> Path:
    """Each worktree has its own index and HEAD, and so its own locks."""
    folder = repo.git_dir / "remit" / "commits.v1"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def deadline_of(repo: Repo) -> float:
    text = repo.env.get(WAIT_VARIABLE, "").strip() or str(DEFAULT_WAIT)
    if not (text.replace(".", "", 1).isdecimal() and float(text) <= 86400):
        raise UsageError(f"{WAIT_VARIABLE} must be 0 to 86400 seconds, not {quote(text)}")
    return time.monotonic() + float(text)


def wait_for(condition: Callable[[], bool], deadline: float) -> bool:
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


@contextmanager
def held(file: Path, activity: str, deadline: float) -> Iterator[None]:
    """Hold `file`, and note the `activity` in it for those who wait."""
    with open(file, "a+b", buffering=0) as lock:
        if not _acquire(lock.fileno(), deadline):
            raise busy(file)
        lock.truncate(0)
        lock.write(os.fsencode(activity))
        foreground.current.locks.add(lock.fileno())
        try:
            yield
        finally:
            foreground.current.locks.remove(lock.fileno())


def busy(file: Path) -> BusyError:
    return BusyError(
        f"still waiting for {activity_in(file)}.\nNothing was changed. Run the command again."
    )


def activity_in(file: Path) -> str:
    holder = printable(os.fsdecode(file.read_bytes())) or "another session's git"
    return f"{holder}, which began {age(time.time() - file.stat().st_mtime)} ago"


def _acquire(descriptor: int, deadline: float) -> bool:
    # Waiting in the kernel, unlike polling, hands the lock on at once and starves nobody.
    def give_up(*_: object) -> None:
        raise TimeoutError

    before = signal.signal(signal.SIGALRM, give_up)
    try:
        patience = max(deadline - time.monotonic(), 0)
        signal.setitimer(signal.ITIMER_REAL, patience)
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if patience else fcntl.LOCK_NB))
        signal.setitimer(signal.ITIMER_REAL, 0)
    except (TimeoutError, BlockingIOError):
        return False
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    return True
