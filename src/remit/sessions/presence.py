"""Which sessions are at work.

One that `remit run` launched is there for exactly as long as its process holds a lock. Any other
is there from its first call until it ends, its client is gone, or it falls silent.
"""

import fcntl
import os
import sqlite3
import time
from pathlib import Path

from remit import files, processes, state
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
    os.makedirs(os.path.dirname(file), exist_ok=True)
    opened = os.open(file, os.O_WRONLY | os.O_CREAT, 0o666)
    descriptor = fcntl.fcntl(opened, fcntl.F_DUPFD, _FIRST_SPARE_DESCRIPTOR)
    os.close(opened)
    try:
        os.lockf(descriptor, os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return False
    with state.transaction(repo) as database:
        record(database, Caller(Kind.NAMED, name), launched=True)
    _note_tree(repo, Caller(Kind.NAMED, name), arriving=True)
    return True


def note(repo: Repo, caller: Caller, client: str = "") -> None:
    """The caller has just been heard from. `client` is its process, where that is known."""
    if caller.kind not in (Kind.NAMED, Kind.UNNAMED):
        return
    if repo.has_worktrees:
        _note_tree(repo, caller, arriving=repo.is_linked_worktree and caller not in active(repo))
    launched = is_launched(repo, caller)
    fresh = time.time() - _NOTE_EVERY_SECONDS
    sql = "SELECT 1 FROM sessions WHERE key = ? AND seen > ? AND launched = ? AND ? IN (client, '')"
    if not state.query(repo, sql, caller.key, fresh, launched, client):
        with state.transaction(repo) as database:
            record(database, caller, launched=launched, client=client)


def record(
    database: sqlite3.Connection, caller: Caller, *, launched: bool = False, client: str = ""
) -> None:
    now = time.time()
    for (known,) in database.execute("SELECT client FROM sessions WHERE key = ?", (caller.key,)):
        client = client or ("" if processes.has_ended(known) else known)
    row = (caller.key, now, launched, client)
    database.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?)", row)
    silent = "DELETE FROM sessions WHERE NOT launched AND seen < ?"
    database.execute(silent, (now - SILENCE_SECONDS,))


def end(repo: Repo, caller: Caller) -> None:
    if not is_launched(repo, caller):
        state.execute(repo, "DELETE FROM sessions WHERE key = ?", caller.key)


def active(repo: Repo, *, unless_silent: bool = False) -> list[Caller]:
    """A launched session counts however long it is silent, unless `unless_silent`."""
    fresh, found = time.time() - SILENCE_SECONDS, []
    sql = "SELECT key, seen, launched, client FROM sessions ORDER BY key"
    for key, seen, launched, client in state.query(repo, sql):
        caller = Caller.from_key(key)
        alive = is_launched(repo, caller) if launched else not processes.has_ended(client)
        if alive and (seen > fresh or (launched and not unless_silent)):
            found.append(caller)
    return found


def has_live_client(repo: Repo, caller: Caller) -> bool:
    """Whether a client that `remit run` did not launch is known to be this session."""
    sql = "SELECT client FROM sessions WHERE key = ? AND NOT launched AND client != ''"
    return any(processes.is_alive(client) for (client,) in state.query(repo, sql, caller.key))


def client_of(repo: Repo, caller: Caller) -> str:
    """The process that the caller was last heard from, where that is known."""
    rows = state.query(repo, "SELECT client FROM sessions WHERE key = ?", caller.key)
    return str(rows[0][0]) if rows else ""


def is_launched(repo: Repo, caller: Caller) -> bool:
    if caller.kind is not Kind.NAMED:
        return False
    try:
        with open(_lock_file(repo, caller.name), "rb", buffering=0) as file:
            os.lockf(file.fileno(), os.F_TEST, 0)
    except (BlockingIOError, PermissionError):
        return True
    except OSError:
        pass
    return False


def keeps_to_worktrees(repo: Repo, caller: Caller) -> bool:
    """Whether a session began in a linked worktree, and has not called from the shared tree."""
    return any(_marks(repo, caller))


def _note_tree(repo: Repo, caller: Caller, *, arriving: bool) -> None:
    if not repo.is_linked_worktree:
        for mark in _marks(repo, caller):
            mark.unlink(missing_ok=True)
    elif arriving:
        files.replace(repo.git_dir / "remit" / f"{caller.file_name}.v1", "")


def _marks(repo: Repo, caller: Caller) -> list[Path]:
    marks = (it / f"{caller.file_name}.v1" for it in repo.common_dir.glob("worktrees/*/remit"))
    return list(filter(Path.exists, marks))


def _lock_file(repo: Repo, name: str) -> str:
    return f"{repo.state_dir}/sessions/{name.replace('/', '_')}.lock"
