"""The lock across machines: a PostgreSQL advisory lock, with the local lock inside it.

The server excludes and keeps the line. The local lock is taken second, for the sentinel and for
scripts and runs on this machine that know nothing of the server.
"""

import fcntl
import hashlib
import os
import socket
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace

from remit.errors import BusyError
from remit.lock import local, postgres_label
from remit.lock.postgres_connection import Connection, ServerError
from remit.lock.postgres_url import without_password
from remit.lock.record import DEFAULT, Holder
from remit.lock.turns import Request
from remit.repo import Repo

_PROGRESS_SECONDS = 1.0
# A killed run's two locks come free a moment apart, and the server's may be the first.
_LOCAL_LAG_SECONDS = 0.25

_HOLDERS = """
    SELECT classid::int8 << 32 | objid::int8, application_name, extract(epoch FROM now())
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objsubid = 1
        AND database = datid AND datname = current_database()
"""

# Garbage collection would end the session, and free the lock under processes that inherited it.
_unreleased: set[Connection] = set()


@dataclass(frozen=True)
class Turn:
    holder: Holder
    descriptor: int
    """A copy of the connection's socket. The session, and its lock, last as long as any copy."""
    connection: Connection
    here: local.Turn | None
    """None inside a run that holds only the local lock."""

    def lost(self) -> str | None:
        try:
            self.connection.check()
        except ServerError as error:
            return f"the connection to the lock server was lost ({error.reason})"
        if self.here:
            self.here.lost()
        return None

    def release(self) -> None:
        try:
            if self.here:
                self.here.release()
        finally:
            with suppress(ServerError):  # Closing frees it too, but perhaps after our exit.
                self.connection.query("SELECT pg_advisory_unlock_all()")
            self.connection.close()
            _unreleased.discard(self.connection)
            os.close(self.descriptor)


def holder(repo: Repo, name: str = DEFAULT) -> Holder | None:
    with closing(_connect(repo)) as connection:
        here = local.holder(repo, name)
        return _with_host(here) if here else _holder(repo, connection, name)


def held(repo: Repo) -> list[Holder]:
    """This machine's own records are preferred, because nothing in them is cut short."""
    with closing(_connect(repo)) as connection:
        found = _holders(repo, connection)
    found |= {_key(one.name): _with_host(one) for one in local.held(repo)}
    return sorted(filter(None, found.values()), key=lambda one: one.name)


def acquire(repo: Repo, request: Request) -> Turn | None:
    deadline = time.monotonic() + request.wait
    command = tuple(without_password(word, _url(repo)) for word in request.command)
    request = replace(request, command=command)
    with ExitStack() as undo:
        connection = undo.enter_context(closing(_connect(repo)))
        connection.outlast_time_limits()
        mine = _with_host(Holder(request.who, command, 0, os.urandom(8).hex(), request.name))
        _announce(connection, mine)
        if not _take(repo, request, connection, deadline):
            return None
        _announce(connection, mine)
        if here := _take_here(repo, request, deadline):
            undo.callback(here.release)
        mine = _with_host(here.holder) if here else replace(mine, since=time.time())
        _announce(connection, mine)  # This also proves that the session outlived the second wait.
        descriptor = fcntl.fcntl(connection.fileno(), fcntl.F_DUPFD, local.FIRST_SPARE_DESCRIPTOR)
        undo.pop_all()
    _unreleased.add(connection)
    return Turn(mine, descriptor, connection, here)


def _take(repo: Repo, request: Request, connection: Connection, deadline: float) -> bool:
    """Get the server's lock or raise BusyError. False if the caller's own run holds it."""
    key, found = _key(request.name), None
    while not found:
        if connection.query("SELECT pg_try_advisory_lock($1)", key) == [["t"]]:
            return True
        found = _holder(repo, connection, request.name)
    if found.encloses(repo.env):
        return False
    if request.wait <= 0:
        raise request.refusal(found)
    [[session]] = connection.query("SELECT pg_backend_pid()")
    with suppress(ServerError):  # Drops a killed waiter from the line. Not every server can.
        connection.query("SELECT set_config('client_connection_check_interval', '500', false)")
    connection.ask("SELECT pg_advisory_lock($1)", key)
    # The first connection is now in line, and can say nothing until its turn.
    with closing(_connect(repo)) as lookout:
        lookout.outlast_time_limits()
        while not connection.answered(0):
            [[ahead]] = lookout.query("SELECT cardinality(pg_blocking_pids($1))", session)
            if int(ahead):
                found = _holder(repo, lookout, request.name) or found
                request.progress(found, int(ahead))
            left = deadline - time.monotonic()
            if not connection.answered(min(left, _PROGRESS_SECONDS)) and left <= 0:
                raise request.refusal(found)
    return True


def _take_here(repo: Repo, request: Request, deadline: float) -> local.Turn | None:
    """The local lock, in what is left of the wait."""
    rest = replace(request, wait=max(deadline - time.monotonic(), _LOCAL_LAG_SECONDS))
    try:
        return local.acquire(
            repo, rest if request.wait else replace(rest, progress=lambda *_: None)
        )
    except BusyError:
        raise request.refusal(local.holder(repo, request.name)) from None


def _with_host(found: Holder) -> Holder:
    return replace(found, host=socket.gethostname().partition(".")[0])


def _announce(connection: Connection, mine: Holder) -> None:
    """Say who we are, as of now by the server's clock, since no two machines agree on the time."""
    [[now]] = connection.query("SELECT extract(epoch FROM now())")
    label = postgres_label.encode(replace(mine, since=float(now)))
    connection.query("SELECT set_config('application_name', $1, false)", label)


def _holder(repo: Repo, connection: Connection, name: str) -> Holder | None:
    holders = _holders(repo, connection)
    if _key(name) not in holders:
        return None
    found = holders[_key(name)] or Holder("an unknown run", (), time.time())
    return replace(found, name=name)


def _holders(repo: Repo, connection: Connection) -> dict[int, Holder | None]:
    """Every advisory lock in the database by its key, with None for those that are not remit's."""
    return {
        int(key): postgres_label.decode(label, repo.env, time.time() - float(now))
        for key, label, now in connection.query(_HOLDERS)
    }


def _key(name: str) -> int:
    digest = hashlib.sha256(os.fsencode(f"remit run lock {name}")).digest()
    return int.from_bytes(digest[:8], signed=True)


def _connect(repo: Repo) -> Connection:
    return Connection(_url(repo))


def _url(repo: Repo) -> str:
    return repo.env["REMIT_LOCK_URL"]
