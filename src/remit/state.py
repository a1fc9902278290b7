"""What hooks remember between calls: one SQLite file that many processes change."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from remit.errors import RemitError
from remit.repo import Repo

VERSION = 1
_WAIT_SECONDS = 5
_TABLES = (
    "sessions (key TEXT PRIMARY KEY, seen REAL NOT NULL, launched INTEGER NOT NULL)",
    "authors (id INTEGER PRIMARY KEY, oid TEXT UNIQUE NOT NULL, session TEXT NOT NULL)",
    "branches (name BLOB PRIMARY KEY, session TEXT NOT NULL)",
    "notices (session TEXT, text TEXT, since REAL NOT NULL, PRIMARY KEY (session, text))",
    "reminders (session TEXT NOT NULL, path BLOB NOT NULL)",
    "refusals (id INTEGER PRIMARY KEY, time REAL NOT NULL, session TEXT, problem TEXT NOT NULL)",
)


class StateError(RemitError):
    """Remit's own state cannot be read or written."""


def file_of(repo: Repo) -> Path:
    return repo.state_dir / "state.db"


def query(repo: Repo, sql: str, *parameters: object) -> list[Any]:
    """Rows of the state. It needs no right to write, and there are none before the first change."""
    if not file_of(repo).exists():
        return []
    with _connection(repo) as database:
        return database.execute(sql, parameters).fetchall() if _version(database) else []


@contextmanager
def transaction(repo: Repo) -> Iterator[sqlite3.Connection]:
    """Changes that are made all or not at all, while nobody else makes any."""
    repo.state_dir.mkdir(exist_ok=True)
    with _connection(repo) as database:
        # This is safe against a killed process. Only a power cut could lose the last changes.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN IMMEDIATE")
        if not _version(database):
            for table in _TABLES:
                database.execute(f"CREATE TABLE {table}")
            database.execute(f"PRAGMA user_version = {VERSION}")
        yield database
        database.execute("COMMIT")


def execute(repo: Repo, sql: str, *parameters: object) -> None:
    with transaction(repo) as database:
        database.execute(sql, parameters)


@contextmanager
def _connection(repo: Repo) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(file_of(repo), _WAIT_SECONDS, isolation_level=None)) as opened:
            yield opened
    except sqlite3.Error as error:
        raise StateError(f"{file_of(repo)}: {error}") from None


def _version(database: sqlite3.Connection) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise sqlite3.DatabaseError("a newer remit wrote this; upgrade remit")
    return version
