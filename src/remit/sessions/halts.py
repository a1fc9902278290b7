"""What the gate remembers: what has passed, and each session's red gates in a row."""

import sqlite3
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from remit import files, state
from remit.identity import Caller
from remit.repo import Repo
from remit.text import command_line, count

_KEPT_SECONDS = 30 * 24 * 3600
_SCHEMA = state.Schema(
    "gate/gate.db",
    1,
    (
        "TABLE greens (key TEXT PRIMARY KEY, time REAL NOT NULL)",
        "TABLE reds (session TEXT PRIMARY KEY, count INTEGER, halted INTEGER, time REAL, log TEXT)",
    ),
    in_working_tree=True,
)


@dataclass(frozen=True)
class Reds:
    count: int
    halted: bool
    time: float
    log: str
    """The name of the last one's log."""


def logs_of(repo: Repo) -> Path:
    """The folder for logs, ready to be written to."""
    folder = state.file_of(repo, _SCHEMA).parent
    if not (folder / ".gitignore").exists():
        files.replace(folder / ".gitignore", "*\n")
    return folder / "logs"


def log_of(repo: Repo, reds: Reds) -> Path:
    return state.file_of(repo, _SCHEMA).parent / "logs" / reds.log


def reds(repo: Repo) -> dict[Caller, Reds]:
    rows = state.query(repo, "SELECT * FROM reds", schema=_SCHEMA)
    return {Caller.from_key(key): Reds(n, bool(halted), *rest) for key, n, halted, *rest in rows}


def note_red(repo: Repo, session: Caller, log: Path, fix_passes: int) -> Reds:
    with _transaction(repo) as database:
        known = "SELECT count, halted FROM reds WHERE session = ?"
        before, halted = database.execute(known, (session.key,)).fetchone() or (0, False)
        now = Reds(before + 1, bool(halted) or before >= fix_passes, time.time(), log.name)
        row = (session.key, now.count, now.halted, now.time, now.log)
        database.execute("REPLACE INTO reds VALUES (?, ?, ?, ?, ?)", row)
    return now


def forget_reds(repo: Repo, session: Caller, *, even_halted: bool = False) -> None:
    with _transaction(repo) as database:
        sql = "DELETE FROM reds WHERE session = ? AND halted <= ?"
        database.execute(sql, (session.key, even_halted))


def note_green(repo: Repo, *keys: str) -> None:
    now = time.time()
    with _transaction(repo) as database:
        database.execute("DELETE FROM greens WHERE time < ?", (now - _KEPT_SECONDS,))
        database.executemany("REPLACE INTO greens VALUES (?, ?)", [(key, now) for key in keys])


def is_green(repo: Repo, key: str) -> bool:
    return bool(state.query(repo, "SELECT 1 FROM greens WHERE key = ?", key, schema=_SCHEMA))


def why_halted(repo: Repo, session: Caller) -> tuple[str, str] | None:
    """The cause and the way out, if the session may neither commit nor run the gate."""
    found = reds(repo).get(session)
    if not (found and found.halted):
        return None
    return (
        f"{session} is halted after {count(found.count, 'red gate')}, so it can neither commit "
        f"nor run the gate. The last output is in {log_of(repo, found)}",
        "Stop, leave your changes as they are, and tell the user what fails. "
        f"They can run, in another terminal: {resume_command(session)}",
    )


def resume_command(session: Caller) -> str:
    return command_line(["remit", "resume", name_of(session)])


def name_of(session: Caller) -> str:
    return session.name or "unidentified"


def _transaction(repo: Repo) -> AbstractContextManager[sqlite3.Connection]:
    logs_of(repo)
    return state.transaction(repo, _SCHEMA)
