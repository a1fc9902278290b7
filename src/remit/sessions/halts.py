"""What the gate remembers: what has passed, and each session's red gates in a row."""

import sqlite3
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from remit import files, state
from remit.errors import RemitError
from remit.identity import Caller
from remit.repo import Repo
from remit.text import command_line, count

_KEPT_SECONDS = 30 * 24 * 3600
_REDS = "TABLE reds (session TEXT PRIMARY KEY, count INTEGER, halted INTEGER, time REAL, log TEXT)"
_SCHEMA = state.Schema(
    "gate/gate.db",
    1,
    ("TABLE greens (key TEXT PRIMARY KEY, time REAL NOT NULL)", _REDS),
    in_working_tree=True,
)
# A copy that `git clean` cannot reach. A gate in a sandbox may be unable to write it.
_LASTING = state.Schema("reds.db", 1, (_REDS,))
SCHEMAS = (_SCHEMA, _LASTING)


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
    found = {**_stored(repo, _LASTING), **_stored(repo, _SCHEMA)}
    return {session: it for session, it in found.items() if it.count}


def would_outlast_clean(repo: Repo) -> bool:
    """Whether no red gate is on record in the working tree alone."""
    return reds(repo).items() <= _stored(repo, _LASTING).items()


def note_red(repo: Repo, session: Caller, log: Path, fix_passes: int) -> Reds:
    sql = "REPLACE INTO reds VALUES (?, ?, ?, ?, ?)"
    with _transaction(repo) as database:
        before = reds(repo).get(session) or Reds(0, False, 0, "")
        halted = before.halted or before.count >= fix_passes
        now = Reds(before.count + 1, halted, time.time(), log.name)
        row = (session.key, now.count, now.halted, now.time, now.log)
        database.execute(sql, row)
    with suppress(RemitError, OSError), state.transaction(repo, _LASTING) as database:
        database.execute(sql, row)
    return now


def forget_reds(repo: Repo, session: Caller, *, even_halted: bool = False) -> None:
    known = reds(repo).get(session)
    if not known or (known.halted and not even_halted):
        return
    with suppress(RemitError, OSError), state.transaction(repo, _LASTING) as database:
        database.execute("DELETE FROM reds WHERE session = ?", (session.key,))
    with _transaction(repo) as database:
        # A row of none outweighs a copy that could not be deleted.
        database.execute("REPLACE INTO reds VALUES (?, 0, 0, 0, '')", (session.key,))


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


def _stored(repo: Repo, schema: state.Schema) -> dict[Caller, Reds]:
    rows = state.query(repo, "SELECT * FROM reds", schema=schema)
    return {Caller.from_key(key): Reds(n, bool(halted), *rest) for key, n, halted, *rest in rows}


def _transaction(repo: Repo) -> AbstractContextManager[sqlite3.Connection]:
    logs_of(repo)
    return state.transaction(repo, _SCHEMA)
