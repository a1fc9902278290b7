"""Which session made which commit. Git cannot say: every session commits under the user's name."""

from remit import state
from remit.identity import Caller
from remit.repo import Repo

KEPT = 5000
"""How many of the latest commits are remembered."""


def record(repo: Repo, caller: Caller, oid: str) -> None:
    """Note that the caller has landed this commit. The first word on a commit stands."""
    if caller.is_person:
        return
    with state.transaction(repo) as database:
        database.execute("INSERT OR IGNORE INTO authors VALUES (NULL, ?, ?)", (oid, caller.key))
        oldest = "DELETE FROM authors WHERE id <= (SELECT max(id) FROM authors) - ?"
        database.execute(oldest, (KEPT,))


def author_of(repo: Repo, oid: str) -> Caller | None:
    rows = state.query(repo, "SELECT session FROM authors WHERE oid = ?", oid)
    return Caller.from_key(rows[0][0]) if rows else None
