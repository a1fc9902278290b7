"""What the gate is asked to check, as a commit that no peer can see."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from remit.errors import UsageError
from remit.gate.checkout import drafting_git, pool_of
from remit.git import literal, nul_separated
from remit.identity import Caller
from remit.repo import Repo
from remit.text import quote

_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "remit"), ("EMAIL", "remit@localhost"))
}


@dataclass(frozen=True)
class Candidate:
    commit: str
    base: str | None
    """HEAD at the time, unless the branch was unborn."""
    unheld: list[str]
    """Changed files that were left out, though the caller could have them."""


def of_changes(repo: Repo, caller: Caller, paths: Sequence[str], *, staged: bool) -> Candidate:
    """HEAD and the caller's changes at or beneath `paths`: as on disk, or else as staged."""
    git = drafting_git(repo)
    base = git.resolve("HEAD")
    changes = git.status(*map(literal, paths))
    for path in paths:
        if not (os.path.lexists(repo.root / path) or git.status(literal(path))):
            raise UsageError(f"there is no file {quote(path)}")
    changed = sorted({change.path for change in changes if change.staged or not staged})
    own, unheld = changed, []
    if not (caller.is_person or repo.is_linked_worktree):
        from remit.rules.access import Access  # Plans use this package, and need no rule.

        access = Access(repo, caller)
        free = access.split(changed)[0]
        # As in a commit, staging or naming a file that nobody holds makes it the caller's.
        asked_for = {*paths, *(change.path for change in changes if change.staged)}
        unheld = [
            path
            for path in free
            if not access.is_own(path) and (path not in asked_for or access.tenure.holder(path))
        ]
        own = sorted({*free, *_incoming(repo, changed)} - {*unheld})
    with tempfile.TemporaryDirectory(dir=pool_of(repo)) as folder:
        draft = git.with_env(GIT_INDEX_FILE=str(Path(folder, "index")))
        draft.run("read-tree", base or "--empty")
        # This way a file that was only untracked, with `git rm --cached`, goes too.
        dropped = {it.path for it in changes if it.index == "D"}
        back = set() if staged else {it.path for it in changes if it.untracked}
        gone = (dropped - back).intersection(own)
        draft.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(gone))
        present = [path for path in own if path not in gone]
        if staged:
            entries = git.index_entries()
            lines = (f"{entries[path]}\t{path}" for path in present if path in entries)
            draft.run("update-index", "-z", "--index-info", stdin=nul_separated(lines))
        else:
            options = ["--add", "--remove", "--replace", "-z", "--stdin"]
            draft.run("update-index", *options, stdin=nul_separated(present))
        tree = draft.run("write-tree")
    if base and tree == git.resolve(f"{base}^{{tree}}"):
        return Candidate(base, base, unheld)
    options = ["--no-gpg-sign", "-m", "Uncommitted changes", *(["-p", base] if base else [])]
    return Candidate(git.with_env(**_AUTHOR).run("commit-tree", *options, tree), base, unheld)


def _incoming(repo: Repo, changed: list[str]) -> set[str]:
    """A merge in progress is committed whole."""
    if not (repo.git_dir / "MERGE_HEAD").exists():
        return set()
    git = drafting_git(repo)
    return set(git.changed_between("HEAD", git.merged_tree("HEAD", "MERGE_HEAD"))) & set(changed)
