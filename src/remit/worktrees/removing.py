"""Taking a worktree away, once nothing in it can be lost."""

import os
import re
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from remit.commits import index
from remit.errors import RemitError
from remit.identity import Caller
from remit.repo import Repo
from remit.sessions import presence, worktrees
from remit.sessions.worktrees import Worktree
from remit.text import Say, command_line, count, printable, some_of
from remit.worktrees import finding, included, turns

_DROPPED = "refs/remit/dropped"
_KEPT = "kept"
_SECONDS_TO_ADD = 10


def drop(repo: Repo, caller: Caller, name: str | None, *, force: bool, say: Say) -> Worktree:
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
            shared.git.without_hooks().run("update-ref", ref, commit)
            again = command_line(
                ["remit", "worktree", "start", finding.name_of(tree), "--from", ref]
            )
            say(f"remit: kept its work as {ref}. To get it back: {again}")
        remove(tree, say)
    return tree


def remove(tree: Worktree, say: Say) -> None:
    """The worktree and its branch, whose commits and tracked files the caller has seen to."""
    repo, shared = tree.repo, finding.shared_tree(tree.repo)
    branch, git = finding.ref_of(repo), shared.git.without_hooks()
    tip = branch and git.resolve(branch)
    _require_no_repository_at_risk(tree)
    if tree.exists and (edited := included.changed(shared, repo)):
        (attic := shared.agent_work_dir / _KEPT).mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{repo.root.name}-", dir=attic))
        included.copy(edited, repo.root, folder)
        say(f"remit: kept its ignored {some_of(edited)} in {printable(str(folder))}")
    older = branch and _is_older(branch, repo)
    if existed := tree.exists:
        # This goes first, or after a kill the missing files would pass for work to be landed.
        (repo.root / ".git").unlink()
    worktrees.note_removal(repo)
    shutil.rmtree(repo.git_dir)
    with suppress(OSError):
        repo.git_dir.parent.rmdir()
    if branch and older:
        say(f"remit: kept {printable(finding.short(branch))}, which is older than the worktree")
    elif branch and tip:
        git.run("update-ref", "-d", branch, tip)
    if existed:
        # A client that stands in this very folder can run neither hooks nor commands without it.
        _clear(repo.root, keep_folder=tree.owner in presence.active(shared), say=say)


def _clear(folder: Path, *, keep_folder: bool, say: Say) -> None:
    try:
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        if not keep_folder:
            folder.rmdir()
    except OSError as error:
        say(f"remit: files are left in {printable(str(folder))}: {error.strerror}")


def _is_older(branch: str, tree: Repo) -> bool:
    """Such a branch, like `develop`, was only checked out in the worktree."""
    git = tree.main.git
    log = git.attempt("log", "--walk-reflogs", "--date=unix", "--format=%gd", branch, "--").stdout
    times = re.findall(rb"@\{(\d+)\}$", log, re.MULTILINE)
    return bool(times) and int(times[-1]) < worktrees.made_at(tree) - _SECONDS_TO_ADD


def _snapshot(shared: Repo, tree: Worktree) -> str:
    """One commit that has the files as they are, and leads to all else: staged, HEAD, branch."""
    git, branch = shared.git, finding.ref_of(tree.repo)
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
    for other in worktrees.linked(tree.repo):
        if root in other.repo.root.parents:
            raise RemitError(
                f"another worktree lies inside it, at {printable(str(other.repo.root))}. "
                f"First run: {finding.command_for('drop', other)}"
            )
    for path in git.visible_files() if tree.exists else ():
        if os.path.lexists(f"{root}/{path}/.git") and not os.path.islink(root / path):
            inner = git.at(root / path)
            unpushed = ["rev-list", "-1", "--ignore-missing", "HEAD", "--branches", "--not"]
            if inner.status() or inner.run(*unpushed, "--remotes", "--tags", "--"):
                raise RemitError(
                    f"{printable(str(inner.directory))} is a repository with work that is "
                    "nowhere else. Push that work, or move the folder away."
                )
