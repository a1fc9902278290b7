"""What hooks remember between calls: one SQLite file that many processes change."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from remit.errors import RemitError
from remit.identity import PROBE_VARIABLE
from remit.repo import Repo

VERSION = 1
_WAIT_SECONDS = 5
_TABLES = (
    "sessions (key TEXT PRIMARY KEY, seen REAL NOT NULL, launched INTEGER NOT NULL, client TEXT)",
    "names (id TEXT PRIMARY KEY, launch TEXT, session TEXT, was_named INTEGER, inherited INTEGER,"
    " client TEXT, since REAL)",
    "shell_calls (id INTEGER PRIMARY KEY, family TEXT, session TEXT, head TEXT, length INTEGER,"
    " digest TEXT, since REAL, shell TEXT, running INTEGER)",
    "heard (runtime TEXT, event TEXT, time REAL, PRIMARY KEY (runtime, event))",
    "holds (path BLOB PRIMARY KEY, session TEXT NOT NULL, since REAL NOT NULL, before TEXT)",
    "loans (path BLOB, lender TEXT, borrower TEXT, committed INTEGER, PRIMARY KEY (path, lender))",
    "authors (id INTEGER PRIMARY KEY, oid TEXT UNIQUE NOT NULL, session TEXT NOT NULL)",
    "branches (name BLOB PRIMARY KEY, session TEXT NOT NULL)",
    "notices (session TEXT, text TEXT, since REAL NOT NULL, PRIMARY KEY (session, text))",
    "reminders (session TEXT NOT NULL, path BLOB NOT NULL)",
    "refusals (id INTEGER PRIMARY KEY, time REAL NOT NULL, session TEXT, problem TEXT NOT NULL)",
)


class Schema(NamedTuple):
    """A database in remit's folder. What must outlive an uninstall has one of its own."""

    file: str
    version: int
    definitions: tuple[str, ...]
    in_working_tree: bool = False
    """A command in a runtime's sandbox must write it, so it cannot be in the git directory."""


_STATE = Schema("state.db", VERSION, tuple(f"TABLE {table}" for table in _TABLES))


class StateError(RemitError):
    """Remit's own state cannot be read or written."""


def file_of(repo: Repo, schema: Schema = _STATE) -> Path:
    return (repo.agent_work_dir if schema.in_working_tree else repo.state_dir) / schema.file


def query(repo: Repo, sql: str, *parameters: object, schema: Schema = _STATE) -> list[Any]:
    """Rows of the state. It needs no right to write, and there are none before the first change."""
    if not file_of(repo, schema).exists():
        return []
    with _connection(repo, schema) as database:
        return database.execute(sql, parameters).fetchall() if _version(database, schema) else []


@contextmanager
def transaction(repo: Repo, schema: Schema = _STATE) -> Iterator[sqlite3.Connection]:
    """Changes that are made all or not at all, while nobody else makes any."""
    file_of(repo, schema).parent.mkdir(exist_ok=True)
    with _connection(repo, schema) as database:
        # This is safe against a killed process. Only a power cut could lose the last changes.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN IMMEDIATE")
        if not _version(database, schema):
            for definition in schema.definitions:
                database.execute(f"CREATE {definition}")
            database.execute(f"PRAGMA user_version = {schema.version}")
        yield database
        database.execute("ROLLBACK" if repo.env.get(PROBE_VARIABLE) else "COMMIT")


def execute(repo: Repo, sql: str, *parameters: object) -> None:
    with transaction(repo) as database:
        database.execute(sql, parameters)


def damage(repo: Repo) -> str | None:
    """What is wrong with the state's file, if anything."""
    try:
        faults = [fault for (fault,) in query(repo, "PRAGMA quick_check") if fault != "ok"]
    except StateError as error:
        return str(error)
    return f"{file_of(repo)}: {faults[0]}" if faults else None


@contextmanager
def _connection(repo: Repo, schema: Schema) -> Iterator[sqlite3.Connection]:
    file = file_of(repo, schema)
    try:
        with closing(sqlite3.connect(file, _WAIT_SECONDS, isolation_level=None)) as opened:
            yield opened
    except sqlite3.Error as error:
        raise StateError(f"{file}: {error}") from None


def _version(database: sqlite3.Connection, schema: Schema) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > schema.version:
        raise sqlite3.DatabaseError("a newer remit wrote this; upgrade remit")
    return version
