"""Files that no allowlist covers, each held by whoever first wrote it.

A hold is only a claim. It counts while its holder is at work and the file has uncommitted
changes, so nobody has to be there when the file is committed or reverted.
"""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from remit import state
from remit.git import literal
from remit.identity import Caller
from remit.repo import Repo
from remit.sessions import presence

GRACE_SECONDS = 30
"""How long a file is held for a write that has been allowed, but has not happened."""
_MOST_PATHSPECS = 200


@dataclass(frozen=True)
class Hold:
    path: str
    holder: Caller
    since: float
    before: str
    """How the file looked before the write. Empty if it was held for staging."""


def claims(repo: Repo) -> dict[str, Hold]:
    """Every hold that was taken and not yet cleared, by its path's spelling."""
    rows = state.query(repo, "SELECT path, session, since, before FROM holds")
    found = (Hold(os.fsdecode(path), Caller.from_key(key), *rest) for path, key, *rest in rows)
    return {repo.spelling(hold.path): hold for hold in found}


def in_force(repo: Repo, holds: Iterable[Hold]) -> list[Hold]:
    heard = set(presence.active(repo, unless_silent=True))
    holds = [hold for hold in holds if hold.holder in heard]
    changed = uncommitted(repo, [hold.path for hold in holds])
    pending = [hold.path for hold in holds if hold.path not in changed and _is_pending(repo, hold)]
    counting = changed | (set(pending) - repo.git.ignored(pending) if pending else set())
    return [hold for hold in holds if hold.path in counting]


def uncommitted(repo: Repo, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    few = len(paths) <= _MOST_PATHSPECS and not repo.folds_case
    changes = repo.git.status(*map(literal, paths if few else []))
    changed = {repo.spelling(change.path) for change in changes}
    return {path for path in paths if repo.spelling(path) in changed}


def take(repo: Repo, caller: Caller, wanted: Mapping[str, bool], seen: Mapping[str, Hold]) -> bool:
    """Hold all of `wanted`, each true if it is about to be written, or else none.

    False if another session has taken one of them since `seen` was read.
    """
    with state.transaction(repo) as database:
        now = claims(repo)
        for key in map(repo.spelling, wanted):
            if key in now and now[key] != seen.get(key) and now[key].holder != caller:
                return False
        for path, writing in wanted.items():
            path = now[key].path if (key := repo.spelling(path)) in now else path
            row = (os.fsencode(path), caller.key, time.time(), _look(repo, path) * writing)
            database.execute("REPLACE INTO holds VALUES (?, ?, ?, ?)", row)
    return True


def drop(repo: Repo, holds: Iterable[Hold]) -> None:
    """Forget these holds, unless they have been taken again since."""
    rows = [(os.fsencode(hold.path), hold.since) for hold in holds]
    if rows:
        with state.transaction(repo) as database:
            database.executemany("DELETE FROM holds WHERE path = ? AND since = ?", rows)


def clear_settled(repo: Repo) -> None:
    """Forget the holds on files that have been committed or reverted."""
    holds = list(claims(repo).values())
    changed = uncommitted(repo, [hold.path for hold in holds])
    drop(repo, (hold for hold in holds if hold.path not in changed and not _is_pending(repo, hold)))


def _is_pending(repo: Repo, hold: Hold) -> bool:
    return time.time() - hold.since < GRACE_SECONDS and hold.before == _look(repo, hold.path)


def _look(repo: Repo, path: str) -> str:
    try:
        found = os.lstat(repo.root / path)
    except OSError:
        return "absent"
    return f"{found.st_ino} {found.st_size} {found.st_ctime_ns}"
