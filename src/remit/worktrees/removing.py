"""Taking a worktree away, once nothing in it can be lost."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from remit.commits import index
from remit.errors import RemitError
from remit.git import Git
from remit.identity import Caller
from remit.repo import Repo
from remit.sessions import presence
from remit.sessions.worktrees import Worktree
from remit.text import command_line, count, printable, some_of
from remit.worktrees import finding, included, turns

_DROPPED = "refs/remit/dropped"
_KEPT = "kept"


def drop(
    repo: Repo, caller: Caller, name: str | None, *, force: bool, say: Callable[[str], None]
) -> Worktree:
    tree = finding.find(repo, caller, name)
    with turns.alone_in(tree, f"{caller}'s remit worktree drop"):
        summary, shared = finding.summarize(tree), finding.shared_tree(repo)
        unmerged = [
            *[count(summary.commits, "commit")] * bool(summary.commits),
            *[f"changes in {some_of(summary.uncommitted)}"] * bool(summary.uncommitted),
        ]
        if unmerged and not force:
            raise RemitError(
                f"that worktree has work that has not landed: {' and '.join(unmerged)}.\n"
                f"Land it: {finding.command_for('finish', tree)}\n"
                f"Or set it aside under a ref: {finding.command_for('drop', tree, '--force')}"
            )
        _require_no_repository_at_risk(tree)
        if unmerged:
            commit = _snapshot(shared, tree)
            ref = f"{_DROPPED}/{time.strftime('%Y%m%d-%H%M%S')}-{commit[:8]}"
            _quiet(shared).run("update-ref", ref, commit)
            again = command_line(
                ["remit", "worktree", "start", finding.name_of(tree), "--from", ref]
            )
            say(f"kept its work as {ref}. To get it back: {again}")
        remove(tree, say)
    return tree


def remove(tree: Worktree, say: Callable[[str], None]) -> None:
    """The worktree and its branch, whose commits and tracked files the caller has seen to."""
    repo, shared = tree.repo, finding.shared_tree(tree.repo)
    branch, git = finding.branch_of(repo), _quiet(shared)
    tip = branch and git.resolve(branch)
    _require_no_repository_at_risk(tree)
    if tree.exists and (edited := included.changed(shared, repo)):
        (attic := shared.agent_work_dir / _KEPT).mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{repo.root.name}-", dir=attic))
        included.copy(edited, repo.root, folder)
        say(f"kept its own {some_of(edited)}, which git ignores, in {printable(str(folder))}")
    # A runtime locks the worktrees that it makes, and that takes the second --force.
    git.run("worktree", "remove", "--force", "--force", "--", str(repo.root))
    if branch and tip:
        git.run("update-ref", "-d", branch, tip)
    if tree.owner in presence.active(shared):
        # A client that was started there can run neither hooks nor commands without the folder.
        repo.root.mkdir()


def _snapshot(shared: Repo, tree: Worktree) -> str:
    """One commit that has the files as they are, and leads to all else: staged, HEAD, branch."""
    git, branch = shared.git, finding.branch_of(tree.repo)
    ends = finding.head_of(tree.repo), branch and git.resolve(branch)
    tips = list(dict.fromkeys(filter(None, ends)))
    states = _states(tree.repo) if tree.exists else {}
    for message, state in states.items():
        if state and (len(tips) != 1 or state != git.resolve(f"{tips[0]}^{{tree}}")):
            parents = (word for tip in tips for word in ("-p", tip))
            tips = [git.run("commit-tree", "--no-gpg-sign", *parents, "-m", message, state)]
    return tips[0]


def _states(tree: Repo) -> dict[str, str]:
    """The trees of the index, which has none during a conflict, and of the files."""
    with tempfile.TemporaryDirectory(dir=tree.git_dir) as folder:
        index.snapshot(tree.git_dir / "index", copy := Path(folder, "index"))
        git = index.on(tree, copy)
        staged = git.run("write-tree", ok=(0, 128))
        git.run("add", "--all")
        return {"Staged work": staged, "Uncommitted work": git.run("write-tree")}


def _require_no_repository_at_risk(tree: Worktree) -> None:
    """A commit records only the name of a submodule's commit, or a nested clone's."""
    git, root = tree.repo.git, tree.repo.root
    for path in git.visible_files() if tree.exists else ():
        if os.path.lexists(f"{root}/{path}/.git") and not os.path.islink(root / path):
            inner = git.at(root / path)
            unpushed = ["rev-list", "-1", "--ignore-missing", "HEAD", "--branches", "--not"]
            if inner.status() or inner.run(*unpushed, "--remotes", "--tags", "--"):
                raise RemitError(
                    f"{printable(str(inner.directory))} is a repository with work that is "
                    "nowhere else. Push that work, or move the folder away."
                )


def _quiet(shared: Repo) -> Git:
    return shared.git.with_config("core.hooksPath", os.devnull)
