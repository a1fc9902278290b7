"""Moving the shared tree's branch forward, under the feet of sessions that are at work in it.

`git merge` will not do: it fails while a peer has anything staged, and overwrites ignored files.
The files change first, then the index, then the branch. A kill at any point leaves only changes
that equal the commit's, and those are in nobody's way when it lands again.
"""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from remit.commits import index, locks
from remit.errors import RemitError
from remit.git import Git, GitError, nul_separated
from remit.repo import Repo
from remit.rules.survey import files_on_disk
from remit.text import count, some_of


def require_clear(shared: Repo, old: str, new: str) -> None:
    """Raises if going from one commit to the other would touch uncommitted work."""
    with tempfile.TemporaryDirectory(dir=locks.folder_of(shared)) as folder:
        index.snapshot(shared.git_dir / "index", copy := Path(folder, "index"))
        _take_stock(shared, index.on(shared, copy), old, new)


def fast_forward(shared: Repo, branch: str, old: str, new: str, reason: str) -> bool:
    """False, with nothing changed, if the branch is no longer at `old`. It needs a commit turn."""
    git = shared.git.without_hooks()
    with index.draft(shared, reason, locks.deadline_of(shared)) as draft:
        if git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)) != branch or git.resolve(branch) != old:
            return False
        _switch(shared, index.on(shared, draft), old, new)
    try:
        git.run("update-ref", "-m", reason, branch, new, old)
    except GitError:
        # A person takes no turn, and may have committed in this instant.
        now = git.resolve(branch) or old
        with index.draft(shared, reason, locks.deadline_of(shared)) as draft:
            _switch(shared, index.on(shared, draft), new, now)
        if now == old:
            raise
        return False
    return True


def _switch(shared: Repo, git: Git, old: str, new: str) -> None:
    _take_stock(shared, git, old, new)
    git.run("read-tree", "-m", "-u", "--no-recurse-submodules", old, new)


def _take_stock(shared: Repo, git: Git, old: str, new: str) -> None:
    """Stage what is on disk at each path that changes. It must be one of the two versions."""
    paths = git.changed_between(old, new)
    plain, blocked = _by_shape(shared, paths)

    def third_versions() -> set[str]:
        return set(paths).intersection(index.staged(git, old), index.staged(git, new))

    blocked |= third_versions()
    options = ["--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin"]
    git.run("update-index", *options, stdin=nul_separated(plain))
    if blocked := blocked | third_versions():
        raise RemitError(
            f"this would overwrite uncommitted work in {count(len(blocked), 'file')} of the shared "
            f"tree ({some_of(sorted(blocked))}).\nThat work must be committed or reverted first."
        )


def _by_shape(shared: Repo, paths: Sequence[str]) -> tuple[list[str], set[str]]:
    """The paths that are files or nothing on disk, and the strangers that are in others' way."""
    plain, strangers, root = [], set(), shared.root
    for path in paths:
        parents = (str(parent) for parent in reversed(PurePosixPath(path).parents[:-1]))
        above = next((parent for parent in parents if not _is_folder(root / parent)), None)
        if above and os.path.lexists(root / above):
            strangers.add(above)
        elif not _is_folder(root / path):
            plain.append(path)
        elif not (root / path / ".git").exists():  # As in a merge, a submodule's files stay.
            strangers.update(files_on_disk(str(root / path), f"{path}/"))
    return plain, strangers.difference(paths)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
