"""The most recent refusals. A command can hold a file's contents, so only its name is kept."""

import time
from dataclasses import dataclass

from remit import state
from remit.identity import Caller
from remit.repo import Repo
from remit.text import printable

KEPT = 1000
_LONGEST = 1000


@dataclass(frozen=True)
class Entry:
    time: float
    session: str
    problem: str


def record(repo: Repo, caller: Caller, problem: str) -> None:
    row = (time.time(), printable(str(caller)), printable(problem[:_LONGEST]))
    with state.transaction(repo) as database:
        added = database.execute("INSERT INTO refusals VALUES (NULL, ?, ?, ?)", row)
        database.execute("DELETE FROM refusals WHERE id <= ? - ?", (added.lastrowid, KEPT))


def recent(repo: Repo, limit: int, session: str | None = None) -> list[Entry]:
    """Oldest first."""
    sql = "SELECT time, session, problem FROM refusals WHERE session = coalesce(?, session)"
    rows = state.query(repo, f"{sql} ORDER BY id DESC LIMIT ?", session, min(limit, KEPT))
    return [Entry(*row) for row in reversed(rows)]
