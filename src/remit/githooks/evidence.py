"""Telling a session's work from a person's own edits inside that session's remit."""

import os
from collections.abc import Sequence

from remit.identity import Caller, Kind
from remit.repo import Repo


def work_of(repo: Repo, owner: Caller, paths: Sequence[str]) -> list[str]:
    """Those of `paths` that a session was seen to change, or that `owner` may have staged."""
    from remit.checkpoints import history

    changed = history.watched_by_others(repo, Caller(Kind.PERSON))
    # The post-index-change hook touches this, also for a session that has no tool hooks.
    mark = repo.state_dir / "staged" / owner.name
    staged_at = mark.stat().st_mtime if mark.exists() else -1
    return [path for path in paths if path in changed or _changed_at(repo, path) <= staged_at]


def _changed_at(repo: Repo, path: str) -> float:
    """A deleted file's time is not known, so it may be any."""
    return os.lstat(repo.root / path).st_mtime if os.path.lexists(repo.root / path) else 0
