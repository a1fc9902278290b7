"""Where each entry of the stash was made. All worktrees share one stash, and git does not say."""

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from remit import files, records
from remit.errors import DamagedError
from remit.identity import Caller
from remit.repo import Repo
from remit.sessions import presence, worktrees

_VERSION = 1
_SUBJECT = re.compile(r"index on (.*?): ")
_DETACHED = "(no branch)"
_SWITCH = re.compile(r"> (\d+) [-+]\d+\tcheckout: moving from (\S+) to ")
_LONGEST_COMMAND = 600


class Entry(NamedTuple):
    oid: str
    name: str
    time: int
    base: str
    branch: str

    def was_made_in(self, tree: Repo) -> bool:
        """Git lets one worktree at a time have a branch, and logs each one's switches."""
        if self.time < int(worktrees.made_at(tree)):
            return False
        file = tree.git_dir / "logs" / "HEAD"
        log = os.fsdecode(file.read_bytes()) if file.exists() else ""
        # Within the entry's own second, the order is unknown.
        left = [(int(when), branch) for when, branch in _SWITCH.findall(log)]
        later = (branch for when, branch in left if when > self.time)
        stood_on = {branch for when, branch in left if when == self.time}
        stood_on.add(next(later, worktrees.branch_of(tree) or self.base))
        if self.branch == _DETACHED:
            return self.base in stood_on and self.base in log
        return self.branch in stood_on


def entries(repo: Repo) -> list[Entry]:
    """Newest first. The branch is read from an entry's second parent, which no `-m` changes."""
    log = ["log", "--no-show-signature"]
    listing = repo.git.run(*log, "-g", "--format=%H %ct %P", "refs/stash", "--", ok=(0, 128))
    rows = [line.split() for line in listing.splitlines()]
    if not rows:
        return []
    subjects = repo.git.run(*log, "--no-walk", "--format=%H %s", *(row[3] for row in rows), "--")
    branches = {
        oid: found[1]
        for oid, _, subject in (line.partition(" ") for line in subjects.split("\n"))
        if (found := _SUBJECT.match(subject))
    }
    return [
        Entry(oid, f"stash@{{{number}}}", int(when), base, branches.get(index, ""))
        for number, (oid, when, base, index, *_) in enumerate(rows)
    ]


def reserve(repo: Repo, caller: Caller) -> None:
    """The caller's command will stash, and then pop whatever is on top."""
    stored = {"version": _VERSION, "session": caller.key}
    files.replace(_reservation(repo, caller), json.dumps(stored))


def release(repo: Repo, caller: Caller) -> None:
    _reservation(repo, caller).unlink(missing_ok=True)


def awaited_by(repo: Repo, *, other_than: Caller) -> Caller | None:
    """The session whose running command is yet to pop the newest entry."""
    for file in (repo.state_dir / "stashing").glob("*.json"):
        with suppress(FileNotFoundError, DamagedError):  # It lasts only for one command.
            with records.reading(file, _VERSION) as stored:
                session = Caller.from_key(stored["session"])
            since = int(file.stat().st_mtime)
            running = time.time() - since < _LONGEST_COMMAND and session in presence.active(repo)
            if running and session != other_than and any(it.time >= since for it in entries(repo)):
                return session
    return None


def _reservation(repo: Repo, caller: Caller) -> Path:
    return repo.state_dir / "stashing" / f"{caller.file_name}.json"
