"""Which sessions are at work.

One that `remit run` launched is there for exactly as long as its process holds a lock. Any other
is there from its first call until it ends or falls silent.
"""

import fcntl
import os
import time
from pathlib import Path

from remit import state
from remit.identity import Caller, Kind
from remit.repo import Repo

SILENCE_SECONDS = 30 * 60
_NOTE_EVERY_SECONDS = 20
_FIRST_SPARE_DESCRIPTOR = 100  # Shell scripts redirect the low ones as they please.


def claim(repo: Repo, name: str) -> bool:
    """Be the session `name` until this process ends. False if another process is.

    A POSIX lock passes through `exec` but not to children, so no daemon left behind keeps it.
    """
    file = _lock_file(repo, name)
    file.parent.mkdir(parents=True, exist_ok=True)
    opened = os.open(file, os.O_WRONLY | os.O_CREAT, 0o666)
    descriptor = fcntl.fcntl(opened, fcntl.F_DUPFD, _FIRST_SPARE_DESCRIPTOR)
    os.close(opened)
    try:
        os.lockf(descriptor, os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return False
    _record(repo, Caller(Kind.NAMED, name), launched=True)
    return True


def note(repo: Repo, caller: Caller) -> None:
    """The caller has just been heard from."""
    if caller.kind not in (Kind.NAMED, Kind.UNNAMED):
        return
    launched = _is_launched(repo, caller)
    fresh = time.time() - _NOTE_EVERY_SECONDS
    sql = "SELECT 1 FROM sessions WHERE key = ? AND seen > ? AND launched = ?"
    if not state.query(repo, sql, caller.key, fresh, launched):
        _record(repo, caller, launched)


def end(repo: Repo, caller: Caller) -> None:
    if not _is_launched(repo, caller):
        state.execute(repo, "DELETE FROM sessions WHERE key = ?", caller.key)


def active(repo: Repo) -> list[Caller]:
    fresh = time.time() - SILENCE_SECONDS
    rows = state.query(repo, "SELECT key, seen, launched FROM sessions ORDER BY key")
    callers = ((Caller.from_key(key), seen, launched) for key, seen, launched in rows)
    return [
        caller
        for caller, seen, launched in callers
        if (_is_launched(repo, caller) if launched else seen > fresh)
    ]


def _record(repo: Repo, caller: Caller, launched: bool) -> None:
    now = time.time()
    with state.transaction(repo) as database:
        database.execute("REPLACE INTO sessions VALUES (?, ?, ?)", (caller.key, now, launched))
        silent = "DELETE FROM sessions WHERE NOT launched AND seen < ?"
        database.execute(silent, (now - SILENCE_SECONDS,))


def _is_launched(repo: Repo, caller: Caller) -> bool:
    if caller.kind is not Kind.NAMED:
        return False
    try:
        with _lock_file(repo, caller.name).open("rb") as file:
            os.lockf(file.fileno(), os.F_TEST, 0)
    except (BlockingIOError, PermissionError):
        return True
    except OSError:
        pass
    return False


def _lock_file(repo: Repo, name: str) -> Path:
    return repo.state_dir / "sessions" / f"{name.replace('/', '_')}.lock"
