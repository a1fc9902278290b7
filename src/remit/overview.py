"""The state of a shared tree at a glance."""

import os
import time
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from remit import lock, wiring
from remit.identity import Caller, Kind
from remit.ownership.guard_files import is_guard_file
from remit.ownership.partition import Partition
from remit.repo import Repo


@dataclass(frozen=True)
class Session:
    name: str
    is_caller: bool
    patterns: list[str]
    uncommitted: list[str]
    oldest_edit_seconds: int | None
    """How long ago the least recently changed of those files was changed."""


@dataclass(frozen=True)
class Overview:
    installed: bool
    unwired: list[str]
    """What `init` wired that would not run now."""
    sessions: list[Session]
    unowned: list[str]
    """Uncommitted files that are no session's."""
    run_lock: lock.Holder | None

    def as_json(self) -> dict[str, object]:
        return {**asdict(self), "run_lock": self.run_lock and self.run_lock.as_json()}


def survey(repo: Repo, caller: Caller) -> Overview:
    partition = Partition.load(repo)
    changed: dict[str, list[str]] = defaultdict(list)
    for path in dict.fromkeys(change.path for change in repo.git.status()):
        owners = [] if is_guard_file(path, repo.folds_case) else partition.owners(path)
        for owner in owners or [""]:
            changed[owner].append(path)
    sessions = [
        Session(
            name,
            caller == Caller(Kind.NAMED, name),
            [line.text for line in allowlist.lines],
            changed[name],
            max((_age(repo.root / path) for path in changed[name]), default=None),
        )
        for name, allowlist in partition.allowlists.items()
    ]
    installed = repo.install_record.exists()
    return Overview(installed, wiring.gaps(repo), sessions, changed[""], lock.holder(repo))


def _age(file: Path) -> int:
    """A deleted file is as old as the last change to its folder."""
    nearest = next(path for path in (file, *file.parents) if os.path.lexists(path))
    return max(int(time.time() - nearest.lstat().st_mtime), 0)
