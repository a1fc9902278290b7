"""Making a session's worktree."""

import os
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from remit import exclude, gate, wiring
from remit.errors import RemitError, UsageError
from remit.identity import Caller
from remit.repo import AGENT_WORK, Repo
from remit.rules.access import Access
from remit.sessions import branches, worktrees
from remit.sessions.tasks import Task
from remit.sessions.worktrees import Worktree
from remit.text import Say, printable, quote, some_of
from remit.worktrees import finding, included, turns

# Other things of remit's have these names in .agent-work/.
_RESERVED = ("gate", "kept")


def start(
    repo: Repo,
    session: Caller,
    say: Say,
    *,
    revision: str | None = None,
    branch: str | None = None,
    task: Task | None = None,
) -> Repo:
    """The session's worktree. If it has one already, only what failed last time is done again."""
    shared = finding.shared_tree(repo)
    copies = included.listed(shared, shared) + included.hook_helpers(shared)
    with turns.starting(shared, f"the start of {session}'s worktree"):
        tree = worktrees.started_for(shared, session)
        if tree is None:
            left_behind = Access(shared, session).own_changes()
            tree = _create(shared, session, revision or "HEAD", branch)
            if task:
                task.record(tree.repo)
            if _jest_would_enter(shared):
                say(
                    "remit: Jest in the shared tree will also run this worktree's tests, until its "
                    f'settings have: "modulePathIgnorePatterns": ["<rootDir>/{AGENT_WORK}/"]'
                )
            if left_behind:
                say(
                    f"remit: {session}'s uncommitted work stays in the shared tree: "
                    f"{some_of(left_behind)}"
                )
        elif revision or branch or not tree.exists:
            state = "is in use" if tree.exists else "has been deleted"
            raise RemitError(
                f"{session} has a worktree already: {printable(str(tree.repo.root))} {state}.\n"
                f"To start afresh, first run: {finding.command_for('drop', tree)}"
            )
    with turns.alone_in(tree, f"the set-up of {session}'s worktree"):
        ready = tree.repo.git_dir / "remit" / "ready"
        wiring.equip(tree.repo)
        if not ready.exists():
            included.copy(copies, shared.root, tree.repo.root)
            try:
                gate.set_up(tree.repo, tree.repo.root, say)
            except RemitError as error:
                raise RemitError(
                    f"{error}\nThe worktree is at {printable(str(tree.repo.root))}. "
                    f"To set it up again: {finding.command_for('start', tree)}"
                ) from None
            gate.lend_to_worktree(tree.repo, say)
            ready.touch()
    return tree.repo


def _create(shared: Repo, session: Caller, revision: str, branch: str | None) -> Worktree:
    git, stem = shared.git, session.short_name
    if (commit := git.resolve(f"{revision}^{{commit}}")) is None:
        if revision == "HEAD":
            raise RemitError("a worktree starts from a commit, and there is none yet.")
        raise UsageError(f"{quote(revision)} is not a commit")
    taken = git.run("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split("\n")
    if branch is None:
        # Git has no room for billing/work beside a branch that is called billing.
        names = _numbered(f"{stem}-work" if stem in taken else f"{stem}/work")
        branch = next(name for name in names if name not in taken)
    if git.attempt("check-ref-format", "--branch", branch).returncode or branch in taken:
        raise UsageError(f"{quote(branch)} cannot be the name of a new branch")
    known = {it.repo.root for it in worktrees.all_of(shared)}
    folders = (shared.agent_work_dir.resolve() / name for name in _numbered(stem))
    folder = next(it for it in folders if it not in known and _is_free(it))
    exclude.add(shared, f"/{AGENT_WORK}/")
    branches.record(shared, session, branch)
    git.run("worktree", "add", "--quiet", "--no-track", "-b", branch, "--", str(folder), commit)
    tree = Repo.find(folder, shared.env)
    worktrees.record(tree, session, started=True)
    return Worktree.at(tree)


def _jest_would_enter(shared: Repo) -> bool:
    """Unlike most tools, it searches folders that are hidden and ignored."""
    found = [*shared.root.glob("package.json"), *shared.root.glob("jest.config.*")]
    settings = b"".join(file.read_bytes() for file in found if file.is_file())
    is_narrowed = re.search(rb"\.agent-work|\b(roots|rootDir)[\"']?\s*:", settings)
    return b'"jest"' in settings and not is_narrowed


def _numbered(name: str) -> Iterator[str]:
    return (name if number == 1 else f"{name}-{number}" for number in count(1))


def _is_free(folder: Path) -> bool:
    empty = folder.is_dir() and not folder.is_symlink() and not os.listdir(folder)
    return folder.name.lower() not in _RESERVED and (empty or not os.path.lexists(folder))
