"""What hooks remember between calls: one SQLite file that many processes change."""

import atexit
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from remit.errors import DamagedError, NewerError, StateError
from remit.identity import PROBE_VARIABLE
from remit.repo import Repo

VERSION = 1
_WAIT_SECONDS = 5
_MOST_KEPT_OPEN = 8
_TABLES = (
    "sessions (key TEXT PRIMARY KEY, seen REAL NOT NULL, launched INTEGER NOT NULL, client TEXT)",
    "names (id TEXT PRIMARY KEY, launch TEXT, session TEXT, was_named INTEGER, inherited INTEGER,"
    " client TEXT, since REAL, agent_type TEXT, parent TEXT)",
    "shell_calls (id INTEGER PRIMARY KEY, family TEXT, session TEXT, head TEXT, length INTEGER,"
    " digest TEXT, since REAL, shell TEXT, running INTEGER, agent_type TEXT, parent TEXT)",
    "editions (reader TEXT, kind TEXT, edition TEXT, since REAL, PRIMARY KEY (reader, kind))",
    "heard (runtime TEXT, event TEXT, time REAL, PRIMARY KEY (runtime, event))",
    "holds (path BLOB PRIMARY KEY, session TEXT NOT NULL, since REAL NOT NULL, before TEXT)",
    "loans (path BLOB, lender TEXT, borrower TEXT, committed INTEGER, PRIMARY KEY (path, lender))",
    "authors (id INTEGER PRIMARY KEY, oid TEXT UNIQUE NOT NULL, session TEXT NOT NULL)",
    "branches (name BLOB PRIMARY KEY, session TEXT NOT NULL)",
    "notices (session TEXT, text TEXT, since REAL NOT NULL, PRIMARY KEY (session, text))",
    "reminders (session TEXT NOT NULL, path BLOB NOT NULL)",
    "refusals (id INTEGER PRIMARY KEY, time REAL NOT NULL, session TEXT, problem TEXT NOT NULL)",
)

_Identity = tuple[str, int, int, int, int]
"""A file's name, and what differs once it is replaced or its permissions change."""


class Schema(NamedTuple):
    """A database in remit's folder. What must outlive an uninstall has one of its own."""

    file: str
    version: int
    definitions: tuple[str, ...]
    in_working_tree: bool = False
    """A command in a runtime's sandbox must write it, so it cannot be in the git directory."""


SCHEMA = Schema("state.db", VERSION, tuple(f"TABLE {table}" for table in _TABLES))


def file_of(repo: Repo, schema: Schema = SCHEMA) -> Path:
    return Path(_name_of(repo, schema))


def query(repo: Repo, sql: str, *parameters: object, schema: Schema = SCHEMA) -> list[Any]:
    """Rows of the state. It needs no right to write, and there are none before the first change."""
    file = _name_of(repo, schema)
    if not (identity := _identity(file)):
        return []
    with _connection(file, identity) as database:
        is_set_up = _version(database, file, schema)
        return database.execute(sql, parameters).fetchall() if is_set_up else []


@contextmanager
def transaction(repo: Repo, schema: Schema = SCHEMA) -> Iterator[sqlite3.Connection]:
    """Changes that are made all or not at all, while nobody else makes any."""
    file = _name_of(repo, schema)
    if not (identity := _identity(file)):
        Path(file).parent.mkdir(exist_ok=True)
    with _connection(file, identity) as database:
        # This is safe against a killed process. Only a power cut could lose the last changes.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN IMMEDIATE")
        if not _version(database, file, schema):
            for definition in schema.definitions:
                database.execute(f"CREATE {definition}")
            database.execute(f"PRAGMA user_version = {schema.version}")
        yield database
        database.execute("ROLLBACK" if repo.env.get(PROBE_VARIABLE) else "COMMIT")


def execute(repo: Repo, sql: str, *parameters: object) -> None:
    with transaction(repo) as database:
        database.execute(sql, parameters)


def verify(repo: Repo, schema: Schema = SCHEMA) -> None:
    """Read the whole database, to raise whatever any question to it could."""
    for (verdict,) in query(repo, "PRAGMA quick_check(1)", schema=schema):
        if verdict != "ok":
            raise DamagedError(file_of(repo, schema), verdict.splitlines()[-1])


def close_deleted() -> bool:
    """Let go of the databases that are gone. True if those were all that this process had open."""
    gone = [it for it in _idle if _identity(it[0]) != it]
    for identity in gone:
        _idle.pop(identity).close()
    return bool(gone) and not _idle


def _name_of(repo: Repo, schema: Schema) -> str:
    return f"{repo.agent_work_dir if schema.in_working_tree else repo.state_dir}/{schema.file}"


def _identity(file: str) -> _Identity | None:
    try:
        found = os.stat(file)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return file, found.st_dev, found.st_ino, found.st_mode, found.st_uid


_idle: dict[_Identity, sqlite3.Connection] = {}
"""By their file's identity, oldest first. To connect takes ten times as long as to ask."""


@contextmanager
def _connection(file: str, identity: _Identity | None) -> Iterator[sqlite3.Connection]:
    """One that nobody else is using. It is kept only if all went well, so it holds no lock."""
    try:
        database = (identity and _idle.pop(identity, None)) or sqlite3.connect(
            file, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            yield database
        except BaseException:
            database.close()
            raise
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedError(file, str(error)) from None
        raise StateError(f"{file}: {error}") from None
    if not identity or _idle.setdefault(identity, database) is not database:
        database.close()
    _close_idle(keep=_MOST_KEPT_OPEN)


def _close_idle(keep: int = 0) -> None:
    for identity in list(_idle)[: -keep or None]:
        if database := _idle.pop(identity, None):
            database.close()


os.register_at_fork(before=_close_idle)  # SQLite forbids taking a connection into a child.
atexit.register(_close_idle)


def _version(database: sqlite3.Connection, file: str, schema: Schema) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > schema.version:
        raise NewerError(file)
    return version
