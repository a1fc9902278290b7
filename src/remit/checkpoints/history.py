"""Which versions each file has had, what each session last saw, and what is dropped when."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any, NamedTuple

from remit import state
from remit.checkpoints import objects
from remit.checkpoints.objects import Content, NotKeptError
from remit.identity import Caller
from remit.repo import Repo

MAX_SECONDS = 14 * 24 * 3600
MAX_VERSIONS = 50
MAX_TOTAL_BYTES = 1 << 30
_PRUNED_AT_ONCE = 200

SCHEMA = state.Schema(
    f"{objects.FOLDER}/index.db",
    1,
    (
        """TABLE versions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, tree BLOB, path BLOB, session TEXT, time REAL,
            mode INTEGER, oid TEXT, size INTEGER, standing TEXT, reason TEXT,
            pinned INTEGER, expires REAL)""",
        "INDEX by_path ON versions (tree, path, id)",
        "INDEX by_oid ON versions (oid)",
        "INDEX by_expiry ON versions (expires)",
        "INDEX spare ON versions (id) WHERE NOT pinned AND standing != 'good'",
        "TABLE total AS SELECT 0 AS bytes",
        "TRIGGER added AFTER INSERT ON versions "
        "BEGIN UPDATE total SET bytes = bytes + new.size; END",
        """TRIGGER dropped AFTER DELETE ON versions BEGIN
            UPDATE total SET bytes = bytes - old.size;
            DELETE FROM watches WHERE version = old.id;
        END""",
        """TABLE watches (
            tree BLOB, session TEXT, path BLOB, stamp TEXT, head TEXT, version INTEGER,
            PRIMARY KEY (tree, session, path))""",
        "INDEX by_version ON watches (version)",
        "INDEX by_watched_path ON watches (tree, path)",
    ),
)
AFTER_A_CALL, BETWEEN_CALLS, RESTORED = "after a call", "between calls", "restored"
_COLUMNS = "id, path, session, time, mode, oid, size, standing, reason"


class Standing(StrEnum):
    GOOD = "good"
    """The file's last good version."""
    EARLIER = "earlier"
    LOST = "lost"
    """A good version that something else replaced, and that has not been restored."""
    OVERTAKEN = "overtaken"
    """A good version that something replaced which may have been the session's own."""
    COMMITTED = "committed"
    DISCARDED = "discarded"
    """Its session gave it up."""
    SUSPECT = "suspect"
    """What replaced a good version."""
    REPLACED = "replaced"
    """What a restore wrote over."""


class Version(NamedTuple):
    id: int
    path: str
    session: str
    time: float
    mode: int
    oid: str
    size: int
    standing: Standing
    reason: str

    @property
    def was_good(self) -> bool:
        return self.standing not in (Standing.SUSPECT, Standing.REPLACED)

    def holds(self, content: Content) -> bool:
        return (self.mode, self.oid) == (content.mode, content.oid)


class Watch(NamedTuple):
    """An uncommitted file, as its session last saw it."""

    stamp: str
    head: str
    """The commit that HEAD was then."""
    version: int


def query(repo: Repo, sql: str, *parameters: object) -> list[Any]:
    """The first parameter is always the working tree."""
    return state.query(repo, sql, bytes(repo.root), *parameters, schema=SCHEMA)


def is_empty(repo: Repo) -> bool:
    return not state.query(repo, "SELECT 1 FROM versions LIMIT 1", schema=SCHEMA)


def watches(repo: Repo, caller: Caller) -> dict[str, Watch]:
    sql = "SELECT path, stamp, head, version FROM watches WHERE tree = ? AND session = ?"
    return {os.fsdecode(path): Watch(*rest) for path, *rest in query(repo, sql, caller.key)}


def watched_by_others(repo: Repo, caller: Caller) -> set[str]:
    sql = "SELECT path FROM watches WHERE tree = ? AND session != ?"
    return {os.fsdecode(path) for (path,) in query(repo, sql, caller.key)}


def beneath(repo: Repo, path: str) -> list[Version]:
    """The versions of a file, or of all the files in a folder, newest first."""
    name = os.fsencode(path)
    sql = f"""SELECT {_COLUMNS} FROM versions WHERE tree = ?1
        AND (?2 = x'' OR path = ?2 OR path > ?3 AND path < ?4) ORDER BY id DESC"""
    return list(map(_version, query(repo, sql, name, name + b"/", name + b"0")))


def last_good(repo: Repo, path: str) -> Version | None:
    sql = f"""SELECT {_COLUMNS} FROM versions WHERE tree = ? AND path = ?
        AND standing NOT IN ('suspect', 'replaced') ORDER BY id DESC LIMIT 1"""
    return next(map(_version, query(repo, sql, os.fsencode(path))), None)


def _version(row: tuple[Any, ...]) -> Version:
    version = Version(*row)
    return version._replace(path=os.fsdecode(row[1]), standing=Standing(version.standing))


class Ledger:
    """One caller's changes to the history. Contents go to disk before the rows that name them."""

    def __init__(
        self, database: sqlite3.Connection, repo: Repo, caller: Caller, stowed: set[str]
    ) -> None:
        self._run, self._repo, self._session = database.execute, repo, caller.key
        self._tree, self._stowed = bytes(repo.root), stowed
        self.dropped: set[str] = set()
        self.last_written = ""

    def add(self, path: str, content: Content, standing: Standing, reason: str) -> int:
        file, now, size = (self._tree, os.fsencode(path)), time.time(), len(content.data)
        self._prune(file, size)
        if content.mode:
            # With no row to name it yet, another session may have cleared it away.
            if not (content.oid in self._stowed and objects.has(self._repo, content.oid)):
                objects.write(self._repo, content)
            self.last_written = content.oid
        if standing is Standing.GOOD:
            sql = "UPDATE versions SET standing = 'earlier' WHERE tree = ? AND path = ?"
            self._run(f"{sql} AND standing = 'good'", file)
        row = (*file, self._session, now, content.mode, content.oid, size, standing, reason)
        sql = "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        pinned = standing is Standing.REPLACED
        return self._run(sql, (*row, pinned, now + MAX_SECONDS)).lastrowid or 0

    def mark(self, version: Version, standing: Standing) -> None:
        self._run("UPDATE versions SET standing = ? WHERE id = ?", (standing, version.id))
        if standing in (Standing.LOST, Standing.OVERTAKEN):
            sql = "UPDATE versions SET pinned = 1, expires = ? WHERE id = ?"
            self._run(sql, (time.time() + MAX_SECONDS, version.id))

    def watch_of(self, path: str) -> Watch | None:
        sql = "SELECT stamp, head, version FROM watches WHERE tree = ? AND session = ? AND path = ?"
        row = self._run(sql, (self._tree, self._session, os.fsencode(path))).fetchone()
        return Watch(*row) if row else None

    def watch(self, path: str, watch: Watch | None) -> None:
        key = (self._tree, self._session, os.fsencode(path))
        self._run("DELETE FROM watches WHERE tree = ? AND session = ? AND path = ?", key)
        if watch:
            self._run("INSERT INTO watches VALUES (?, ?, ?, ?, ?, ?)", (*key, *watch))

    def _prune(self, file: tuple[bytes, bytes], needed: int) -> None:
        self._drop(f"expires < ? LIMIT {_PRUNED_AT_ONCE}", time.time())
        spare = "NOT pinned AND standing != 'good'"
        of_file = f"tree = ? AND path = ? AND {spare} ORDER BY id DESC LIMIT -1 OFFSET ?"
        self._drop(of_file, *file, MAX_VERSIONS - 2)
        while self._run("SELECT bytes FROM total").fetchone()[0] + needed > MAX_TOTAL_BYTES:
            if not self._drop(f"{spare} ORDER BY id LIMIT 1"):
                raise NotKeptError(f"{objects.folder_of(self._repo)} is full")

    def _drop(self, condition: str, *parameters: object) -> bool:
        rows = self._run(f"SELECT id, oid FROM versions WHERE {condition}", parameters).fetchall()
        for number, oid in rows:
            self._run("DELETE FROM versions WHERE id = ?", (number,))
            self.dropped.add(oid)
        return bool(rows)


@contextmanager
def ledger(repo: Repo, caller: Caller, likely: Sequence[Content] = ()) -> Iterator[Ledger]:
    """Contents that are `likely` to be added are written first, while nobody is kept waiting."""
    stowed = _stow(repo, [content for content in likely if content.mode])
    with transaction(repo) as database:
        changes = Ledger(database, repo, caller, stowed)
        yield changes
    if not (changes.dropped or changes.last_written):
        return
    # Only now that the rows are gone for good. A look at one folder in 256 finds, in time,
    # whatever a killed process left.
    with transaction(repo) as database:
        strays = objects.starting_with(repo, changes.last_written[:2] or "00")
        for oid in filter(None, {*changes.dropped, *strays}):
            if not database.execute("SELECT 1 FROM versions WHERE oid = ?", (oid,)).fetchone():
                objects.delete(repo, oid)


def _stow(repo: Repo, contents: Sequence[Content]) -> set[str]:
    used = sum(size for (size,) in state.query(repo, "SELECT bytes FROM total", schema=SCHEMA))
    if used + sum(len(content.data) for content in contents) > MAX_TOTAL_BYTES:
        return set()
    _make_store(repo)
    stowed = set()
    for content in contents:
        with suppress(FileNotFoundError):  # Its draft was taken for a stray.
            objects.write(repo, content)
            stowed.add(content.oid)
    return stowed


@contextmanager
def transaction(repo: Repo) -> Iterator[sqlite3.Connection]:
    _make_store(repo)
    with state.transaction(repo, SCHEMA) as database:
        yield database


def _make_store(repo: Repo) -> None:
    # Copies of files that only their owner may read are in here.
    objects.folder_of(repo).mkdir(0o700, parents=True, exist_ok=True)
