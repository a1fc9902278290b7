"""A repository's linked worktrees, and whose each is. Found without running git."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from remit import files
from remit.identity import Caller
from remit.repo import Repo

_VERSION = 1


@dataclass(frozen=True)
class Worktree:
    repo: Repo
    """Its folder may have been deleted by hand."""
    owner: Caller | None = None
    started: bool = False
    """`remit worktree start` made it, and not a runtime or a person."""

    @property
    def exists(self) -> bool:
        return (self.repo.root / ".git").exists()

    @classmethod
    def at(cls, tree: Repo) -> "Worktree":
        with suppress(FileNotFoundError):
            stored = json.loads(_record_of(tree).read_bytes())
            return cls(tree, Caller.from_key(stored["owner"]), stored["started"])
        return cls(tree)


def all_of(repo: Repo) -> list[Worktree]:
    found = []
    for pointer in sorted(repo.common_dir.glob("worktrees/*/gitdir")):
        marker = pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\r\n")
        found.append(Worktree.at(Repo(marker.parent.resolve(), pointer.parent, repo.env)))
    return found


def started_for(repo: Repo, session: Caller) -> Worktree | None:
    return next((it for it in all_of(repo) if it.started and it.owner == session), None)


def record(tree: Repo, owner: Caller, *, started: bool) -> None:
    stored = {"version": _VERSION, "owner": owner.key, "started": started}
    files.replace(_record_of(tree), json.dumps(stored) + "\n")


def _record_of(tree: Repo) -> Path:
    """In the worktree's own git directory, so that it goes when the worktree does."""
    return tree.git_dir / "remit" / "owner.json"
