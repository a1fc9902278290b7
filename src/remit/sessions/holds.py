"""Files that no allowlist covers, each held by whoever first wrote it.

A hold is only a claim. It counts while its holder is at work and the file has uncommitted
changes. A claim whose work is settled is forgotten, or anyone's next edit would revive it.
"""

import os
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from remit import state
from remit.git import literal
from remit.identity import Caller
from remit.repo import Repo
from remit.sessions import presence

GRACE_SECONDS = 30
"""How long a file is held for a write that has been allowed, but has not happened."""
_MOST_PATHSPECS = 200
_COMMITTING = "committing "
_ALL = "SELECT path, session, since, before FROM holds"


@dataclass(frozen=True)
class Hold:
    path: str
    holder: Caller
    since: float
    before: str
    """How the file looked before the write. Empty if it was held for staging.

    Once a person is committing the file, it is the entry in HEAD that will end the hold.
    """


def claims(repo: Repo) -> dict[str, Hold]:
    """Every hold that was taken and not yet cleared, by its path's spelling."""
    found = _stored(repo)
    landed = _landed(repo, found)
    return {repo.spelling(hold.path): hold for hold in found if hold not in landed}


def has_claims(repo: Repo, caller: Caller) -> bool:
    return bool(state.query(repo, "SELECT 1 FROM holds WHERE session = ? LIMIT 1", caller.key))


def in_force(repo: Repo, holds: Iterable[Hold]) -> list[Hold]:
    heard = set(presence.active(repo, unless_silent=True))
    holds = [hold for hold in holds if hold.holder in heard]
    # In this order, a write that lands meanwhile is seen by one look or the other.
    pending = [hold.path for hold in holds if _is_pending(repo, hold)]
    changed = uncommitted(repo, [hold.path for hold in holds])
    pending = [path for path in pending if path not in changed]
    counting = changed | (set(pending) - repo.git.ignored(pending) if pending else set())
    return [hold for hold in holds if hold.path in counting]


def uncommitted(repo: Repo, paths: list[str], known: Collection[str] = ()) -> set[str]:
    """`known` are paths that git has just called changed."""
    if all(path in known for path in paths):
        return set(paths)
    changes = repo.git.status(*pathspecs(repo, paths))
    changed = {repo.spelling(change.path) for change in changes}
    return {path for path in paths if repo.spelling(path) in changed}


def take(repo: Repo, caller: Caller, wanted: Mapping[str, bool], seen: Mapping[str, Hold]) -> bool:
    """Hold all of `wanted`, each true if it is about to be written, or else none.

    False if another session has taken one of them since `seen` was read.
    """
    landed = _landed(repo, _stored(repo))  # It may run git, for which nobody should have to wait.
    with state.transaction(repo) as database:
        stored = map(_hold, database.execute(_ALL))
        now = {repo.spelling(hold.path): hold for hold in stored if hold not in landed}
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


def clear_settled(repo: Repo, *, idle: Caller | None = None) -> None:
    """Forget the holds on files that have been committed or reverted.

    A write may wait long for the user's approval, so its claim stays until its session is `idle`.
    """
    stored = [] if repo.is_linked_worktree else _stored(repo)
    if not stored:
        return
    landed, busy = _landed(repo, stored), set(presence.active(repo)) - {idle}
    due = [
        hold
        for hold in stored
        if not (_is_pending(repo, hold) or (hold.holder in busy and _is_unwritten(repo, hold)))
    ]
    changed = uncommitted(repo, [hold.path for hold in due])
    clean = [hold for hold in due if hold.path not in changed]
    stashed = _stashed(repo) if clean else set()
    drop(repo, [*landed, *(hold for hold in clean if hold.path not in stashed)])


def expect_commit(repo: Repo) -> None:
    """A person is committing the index. No hook of ours will see it land, so note what would."""
    if repo.is_linked_worktree or not (held := claims(repo).values()):
        return
    git = repo.committing_git
    whole = set(git.staged_paths()) - set(git.records("diff", "--name-only", "-z"))
    ending = [hold for hold in held if hold.path in whole and not _is_pending(repo, hold)]
    entries = _entries(repo, ending, "ls-files", "--stage")
    rows = [(entries[hold.path], os.fsencode(hold.path), hold.since) for hold in ending]
    with state.transaction(repo) as database:
        database.executemany("UPDATE holds SET before = ? WHERE path = ? AND since = ?", rows)


def _stored(repo: Repo) -> list[Hold]:
    return list(map(_hold, state.query(repo, _ALL)))


def _hold(row: tuple[bytes, str, float, str]) -> Hold:
    path, key, since, before = row
    return Hold(os.fsdecode(path), Caller.from_key(key), since, before)


def _landed(repo: Repo, holds: list[Hold]) -> set[Hold]:
    expected = [hold for hold in holds if hold.before.startswith(_COMMITTING)]
    entries = _entries(repo, expected, "ls-tree", "-r", "HEAD") if expected else {}
    return {hold for hold in expected if hold.before == entries[hold.path]}


def _entries(repo: Repo, holds: list[Hold], listing: str, *options: str) -> dict[str, str]:
    """Each file's mode and content, in a form that is the same for the index and a tree."""
    entries = dict.fromkeys((hold.path for hold in holds), _COMMITTING)
    arguments = [listing, "-z", *options, "--", *pathspecs(repo, list(entries))]
    # Before the first commit there is no HEAD, and so no entry.
    for record in repo.committing_git.records(*arguments, ok=(0, 128)) if holds else ():
        fields, _, path = record.partition("\t")
        mode, *rest = fields.split()
        entries[path] = f"{_COMMITTING}{mode} {max(rest, key=len)}"
    return entries


def _stashed(repo: Repo) -> set[str]:
    """What is in the latest stash is its holder's again when it comes back."""
    options = ["--include-untracked", "--name-only", "-z", "--no-renames"]
    return set(repo.git.records("stash", "show", *options, ok=(0, 1)))


def pathspecs(repo: Repo, paths: list[str]) -> list[str]:
    """They take in at least these paths."""
    few = len(paths) <= _MOST_PATHSPECS and not repo.folds_case
    return list(map(literal, paths if few else []))


def _is_pending(repo: Repo, hold: Hold) -> bool:
    return time.time() - hold.since < GRACE_SECONDS and _is_unwritten(repo, hold)


def _is_unwritten(repo: Repo, hold: Hold) -> bool:
    return hold.before == _look(repo, hold.path)


def _look(repo: Repo, path: str) -> str:
    try:
        found = os.lstat(f"{repo.root}/{path}")
    except OSError:
        return "absent"
    return f"{found.st_ino} {found.st_size} {found.st_ctime_ns}"
