"""A repository's linked worktrees, and whose each is. Found without running git."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from remit import files, records
from remit.errors import DamagedError
from remit.identity import PROBE_VARIABLE, Caller
from remit.repo import AGENT_WORK, Repo
from remit.sessions import presence

_VERSION = 1
_LONGEST_APPROVAL = 3600
"""How many seconds an allowed `git worktree add` may wait for the user."""


@dataclass(frozen=True)
class Worktree:
    repo: Repo
    """Its folder may have been deleted by hand."""
    owner: Caller | None = None
    started: bool = False
    """`remit worktree start` made it, and not a runtime or a person."""
    added: bool = False
    """Its owner made it, with `git worktree add`."""
    since: float = 0
    """When its owner got it."""

    @property
    def exists(self) -> bool:
        return (self.repo.root / ".git").exists()

    @property
    def holder(self) -> Caller | None:
        """Its owner. One that it was not started for has it only while at work."""
        at_work = self.owner and (self.started or self.owner in presence.active(self.repo))
        return self.owner if at_work else None

    @classmethod
    def at(cls, tree: Repo) -> "Worktree":
        with suppress(FileNotFoundError):
            owner, started, since = _read(_record_of(tree))
            return cls(tree, owner, started, since=since)
        with suppress(FileNotFoundError, DamagedError):  # Without it, the first writer has it.
            owner, _, since = _read(_intention(tree, str(tree.root)))
            if 0 <= made_at(tree) - since < _LONGEST_APPROVAL:
                return cls(tree, owner, added=True, since=since)
        return cls(tree)


def all_of(repo: Repo) -> list[Worktree]:
    found = []
    for pointer in sorted(repo.common_dir.glob("worktrees/*/gitdir")):
        with suppress(FileNotFoundError):  # It is being removed.
            marker = pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\r\n")
            tree = Repo(marker.parent.resolve(), pointer.parent, repo.env)
            found.append(Worktree.at(tree))
    return found


def linked(repo: Repo) -> list[Worktree]:
    """Those on disk beside a shared tree. Each of a bare repository's is a shared tree itself."""
    found = all_of(repo) if repo.has_worktrees else []
    return [it for it in found if it.repo.is_linked_worktree and it.exists]


def started_for(repo: Repo, session: Caller) -> Worktree | None:
    return next((it for it in all_of(repo) if it.started and it.owner == session), None)


def record(tree: Repo, owner: Caller, *, started: bool) -> None:
    _write(_record_of(tree), owner, started)


def expect(repo: Repo, owner: Caller, folder: str) -> None:
    """`owner` is about to add a worktree in this resolved folder."""
    _write(_intention(repo, folder), owner, started=False)


def take(seen: Worktree, owner: Caller) -> bool:
    """False if another session has taken it since it was `seen`."""
    tree = seen.repo
    if tree.env.get(PROBE_VARIABLE):
        return True
    with files.locked(tree.git_dir / "commondir"):
        now = Worktree.at(tree)
        if now == seen:
            # Or the next session would find the worktree's owner gone.
            presence.note(tree, owner)
            record(tree, owner, started=False)
        return now == seen or now.owner == owner


def made_at(tree: Repo) -> float:
    return (tree.git_dir / "commondir").stat().st_mtime


def branch_of(tree: Repo) -> str | None:
    """The branch that a working tree has checked out, or is rebasing."""
    note = next(tree.git_dir.glob("rebase-*/head-name"), tree.git_dir / "HEAD")
    return os.fsdecode(note.read_bytes()).rstrip("\r\n").partition("refs/heads/")[2] or None


def note_removal(tree: Repo) -> None:
    if tree.root.parent == tree.agent_work_dir.resolve():
        files.replace(_removal(tree, tree.root.name), "")


def is_in_removed(repo: Repo, path: str) -> bool:
    """Whether a path of the shared tree lies where a started worktree used to be."""
    top, *rest = path.split("/", 2)
    return top == AGENT_WORK and len(rest) == 2 and _removal(repo, rest[0]).exists()


def _removal(repo: Repo, name: str) -> Path:
    return repo.state_dir / "removed" / f"{name}.v{_VERSION}"


def _read(file: Path) -> tuple[Caller, bool, float]:
    with records.reading(file, _VERSION) as stored:
        return Caller.from_key(stored["owner"]), stored["started"], file.stat().st_mtime


def _write(file: Path, owner: Caller, started: bool) -> None:
    stored = {"version": _VERSION, "owner": owner.key, "started": started}
    files.replace(file, json.dumps(stored) + "\n")


def _record_of(tree: Repo) -> Path:
    """In the worktree's own git directory, so that it goes when the worktree does."""
    return tree.git_dir / "remit" / "owner.json"


def _intention(repo: Repo, folder: str) -> Path:
    return repo.state_dir / "adding" / hashlib.sha256(os.fsencode(folder)).hexdigest()
