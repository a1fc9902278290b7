"""Which session made which commit. Git cannot say: every session commits under the user's name."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from remit import files, state
from remit.errors import StateError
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


def approve(
    repo: Repo, caller: Caller, parent: str | None, changes: Mapping[str, str], pid: str = ""
) -> str | None:
    """Let git process `pid` commit just these staged changes, with no hook judging them again.

    Gives the note's path. If git has yet to start, its id must be added to that.
    """
    if not changes:
        return None
    import hashlib

    # What the hook will get from `git diff-tree | git hash-object`. Naming the tree instead
    # would take another write of the whole index.
    lines = "".join(f"{line}\0{path}\0" for path, line in changes.items())
    listing = os.fsencode(f"{parent or ''}\0\n{lines}")
    algorithm = "sha1" if len(lines.split(maxsplit=3)[2]) == 40 else "sha256"
    digest = hashlib.new(algorithm, b"blob %d\0%s" % (len(listing), listing)).hexdigest()
    expect(repo, caller, name := f"approved-{digest}-{pid}")
    return str(repo.state_dir / "landing" / name)


def withdraw_approval(note: str) -> None:
    for signed in Path(note).parent.glob(f"{Path(note).name}*"):
        signed.unlink(missing_ok=True)


def catch_up(repo: Repo) -> None:
    """Record the commits that git's hook has seen land. Inside a sandbox they have to wait."""
    for note in (repo.state_dir / "landing").glob("*-*"):
        with suppress(OSError, ValueError, StateError):
            if note.name.startswith("landed-"):
                heading, key, *oids = note.read_text().split("\n")
                if heading == _FORMAT:
                    for oid in oids or [note.name.removeprefix("landed-")]:
                        record(repo, Caller.from_key(key), oid)
                    note.unlink()
            elif note.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                note.unlink()
