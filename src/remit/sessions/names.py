"""Which session each of a runtime's ids stands for, and how an unnamed one comes by a name.

A binding counts only beside the `launch` name that the environment had when it was made, so a
conversation that is resumed under another name takes that name.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from remit import state
from remit.errors import BusyError, RemitError
from remit.identity import Caller, Kind
from remit.repo import Repo
from remit.sessions import presence

_KEPT_SECONDS = 90 * 24 * 3600  # For as long as anyone might resume a conversation.


def look_up(repo: Repo, runtime_id: str, launch: str) -> Caller | None:
    sql = "SELECT session, agent_type, parent FROM names WHERE id = ? AND launch = ?"
    rows = state.query(repo, sql, runtime_id, launch) if runtime_id else []
    return Caller.from_key(*rows[0]) if rows else None


def bind(
    repo: Repo,
    runtime_id: str,
    launch: str,
    caller: Caller,
    client: str,
    *,
    inherited: bool = False,
) -> None:
    """A subagent that has only inherited a name may still join one of its own."""
    was_named = caller.kind is Kind.NAMED and not inherited
    with _changing(repo) as database:
        row = (runtime_id, launch, caller.key, was_named, inherited, client, time.time())
        sql = "REPLACE INTO names VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        database.execute(sql, (*row, *caller.descent))


def is_bound(repo: Repo, caller: Caller) -> bool:
    return bool(state.query(repo, "SELECT 1 FROM names WHERE session = ?", caller.key))


def continue_client(repo: Repo, runtime_id: str, client: str) -> None:
    """A client that clears its conversation gets a new id, and stays who it was."""
    with _changing(repo) as database:
        database.execute(
            "INSERT OR IGNORE INTO names SELECT ?, launch, session, was_named, 0, client, ?,"
            " agent_type, parent FROM names WHERE client = ? ORDER BY since DESC LIMIT 1",
            (runtime_id, time.time(), client),
        )


def resume(repo: Repo, runtime_id: str, client: str) -> None:
    """A conversation resumed with no launch name keeps its old one, unless that is in use."""
    with _changing(repo) as database:
        sql = "SELECT session, since FROM names WHERE id = ?"
        for key, since in database.execute(sql, (runtime_id,)).fetchall():
            caller = Caller.from_key(key)
            if presence.is_launched(repo, caller) or _was_taken(repo, caller, since, client):
                caller = Caller(Kind.UNNAMED, runtime_id)
            sql = "UPDATE names SET launch = '', session = ?, client = ?, since = ? WHERE id = ?"
            database.execute(sql, (caller.key, client, time.time(), runtime_id))


def join(repo: Repo, runtime_id: str, launch: str, named: Caller) -> Caller:
    """Give a name to the session or subagent with this id. Of two that race, one gets it."""
    with _changing(repo) as database:
        sql = "SELECT session, was_named, inherited, client FROM names WHERE id = ?"
        known = database.execute(sql, (runtime_id,)).fetchone()
        before, was_named, inherited, client = known or (f"UNNAMED:{runtime_id}", 0, 0, "")
        if before == named.key:
            return named
        if was_named:
            raise RemitError("a session takes one name in its life, and you have had yours.")
        if named in presence.active(repo):
            raise RemitError(
                f"another session is {named}.\n"
                f"If it is gone, ask the user to run in another terminal: remit free {named}"
            )
        _unbind(database, named)
        row = (runtime_id, launch, named.key, client, time.time(), *named.descent)
        database.execute("REPLACE INTO names VALUES (?, ?, ?, 1, 0, ?, ?, ?, ?)", row)
        presence.record(database, named, client=client)
        if not inherited:
            _carry_over(database, before, named)
    return named


def launch(repo: Repo, name: str) -> None:
    """Make this process the session `name`, for `remit run`."""
    named = Caller(Kind.NAMED, name)
    # Without a process to show for it, whoever had the name may be this agent's former self.
    if presence.has_live_client(repo, named):
        raise BusyError(f"another session is {name}. Nothing ran. To end that: remit free {name}")
    if not presence.claim(repo, name):
        raise BusyError(f"{name} is already running in another terminal. Nothing ran.")
    with _changing(repo) as database:
        _unbind(database, named)


def free(repo: Repo, name: str) -> bool:
    """Whoever had joined as `name` is unnamed again. False if nobody had."""
    named = Caller(Kind.NAMED, name)
    with _changing(repo) as database:
        ended = database.execute("DELETE FROM sessions WHERE key = ?", (named.key,)).rowcount
        return bool(_unbind(database, named) or ended)


@contextmanager
def _changing(repo: Repo) -> Iterator[sqlite3.Connection]:
    with state.transaction(repo) as database:
        database.execute("DELETE FROM names WHERE since < ?", (time.time() - _KEPT_SECONDS,))
        yield database


def _was_taken(repo: Repo, caller: Caller, since: float, client: str) -> bool:
    """Whether another client has come by the name since then, and is still at work."""
    if caller.kind is not Kind.NAMED or caller not in presence.active(repo):
        return False
    if client and presence.client_of(repo, caller) == client:
        return False
    sql = "SELECT 1 FROM names WHERE session = ? AND since > ? AND was_named"
    return bool(state.query(repo, sql, caller.key, since))


def _unbind(database: sqlite3.Connection, named: Caller) -> int:
    """A conversation that was launched under the name gets it again when it is next launched."""
    sql = "UPDATE names SET session = ? || id WHERE session = ? AND launch != ?"
    return database.execute(sql, (Caller(Kind.UNNAMED).key, named.key, named.name)).rowcount


def _carry_over(database: sqlite3.Connection, old_key: str, named: Caller) -> None:
    """What the session had under no name stays its own."""
    for table in "names", "holds", "branches", "authors", "notices":
        sql = f"UPDATE OR REPLACE {table} SET session = ? WHERE session = ?"
        database.execute(sql, (named.key, old_key))
    database.execute("DELETE FROM sessions WHERE key = ?", (old_key,))
