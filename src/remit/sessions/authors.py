"""Which session made which commit. Git cannot say: every session commits under the user's name."""

import time
from collections.abc import Sequence
from contextlib import suppress

from remit import files, state
from remit.identity import Caller, Kind
from remit.repo import Repo
from remit.sessions import loans, worktrees

KEPT = 5000
"""How many of the latest commits are remembered."""
_FORMAT = "remit landing, format 1"
_ABANDONED_SECONDS = 24 * 60 * 60


def record(repo: Repo, caller: Caller, oid: str) -> None:
    """Note that the caller has landed this commit. The first word on a commit stands."""
    if caller.is_person:
        return
    # A commit in a worktree has yet to land, and will need its loans for that.
    ends_loans = caller.kind is Kind.NAMED and worktrees.started_for(repo, caller) is None
    with state.transaction(repo) as database:
        sql = "INSERT OR IGNORE INTO authors VALUES (NULL, ?, ?)"
        if database.execute(sql, (oid, caller.key)).rowcount and ends_loans:
            loans.note_commit(database, caller.name)
        oldest = "DELETE FROM authors WHERE id <= (SELECT max(id) FROM authors) - ?"
        database.execute(oldest, (KEPT,))


def author_of(repo: Repo, oid: str) -> Caller | None:
    catch_up(repo)
    rows = state.query(repo, "SELECT session FROM authors WHERE oid = ?", oid)
    return Caller.from_key(rows[0][0]) if rows else None


def expect(repo: Repo, caller: Caller, name: str, oids: Sequence[str] = ()) -> None:
    """Leave a note that git's hook renames to `landed-OID` if the commit lands.

    That takes the hook no Python. Without `oids`, the note is about that one commit.
    """
    files.replace(repo.state_dir / "landing" / name, "\n".join([_FORMAT, caller.key, *oids]))


def approve(repo: Repo, caller: Caller, tree: str, parent: str | None, pid: str = "") -> str:
    """Let git process `pid` commit this tree on this parent, with no hook judging it again.

    Gives the note's path. If git has yet to start, its id must be added to that.
    """
    expect(repo, caller, name := f"approved-{tree}-{parent or ''}-{pid}")
    return str(repo.state_dir / "landing" / name)


def withdraw_approval(repo: Repo, tree: str) -> None:
    for note in (repo.state_dir / "landing").glob(f"approved-{tree}-*"):
        note.unlink(missing_ok=True)


def catch_up(repo: Repo) -> None:
    """Record the commits that git's hook has seen land. Inside a sandbox they have to wait."""
    for note in (repo.state_dir / "landing").glob("*-*"):
        with suppress(OSError, ValueError, state.StateError):
            if note.name.startswith("landed-"):
                heading, key, *oids = note.read_text().split("\n")
                if heading == _FORMAT:
                    for oid in oids or [note.name.removeprefix("landed-")]:
                        record(repo, Caller.from_key(key), oid)
                    note.unlink()
            elif note.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                note.unlink()
