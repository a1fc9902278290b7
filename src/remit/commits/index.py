"""Changing the shared index: one writer at a time, each on a draft that replaces it in one step."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from remit.commits import locks
from remit.errors import BusyError
from remit.git import Git, nul_separated
from remit.repo import Repo
from remit.text import printable

# Our index.lock is a symlink to this. Whoever holds the short lock and finds one knows it is stale.
_OURS = "held by remit"


class Staged(NamedTuple):
    """A path at which an index differs from a commit. Each side is a mode and an object."""

    committed: str
    indexed: str

    @classmethod
    def read(cls, line: str) -> "Staged":
        old_mode, new_mode, old, new, _ = line[1:].split()
        return cls(f"{old_mode} {old}", f"{new_mode} {new}")


def on(repo: Repo, index: Path) -> Git:
    """Git for remit's own work on an index, which is no business of any hook."""
    return repo.git.without_hooks().with_env(GIT_INDEX_FILE=str(index))


def staged(git: Git, commit: str | None) -> dict[str, Staged]:
    return {path: Staged.read(line) for path, line in git.staged_changes(commit).items()}


def set_entries(git: Git, entries: Mapping[str, str]) -> None:
    """A mode of zeros removes the path."""
    if entries:
        lines: Iterable[str] = (f"{entry}\t{path}" for path, entry in entries.items())
        git.run("update-index", "-z", "--index-info", stdin=nul_separated(lines))


def snapshot(index: Path, copy: Path) -> None:
    # Git replaces an index and never rewrites it. A link also keeps the time that git relies on.
    with suppress(FileNotFoundError):
        os.link(index, copy)


@contextmanager
def draft(repo: Repo, activity: str, deadline: float) -> Iterator[Path]:
    """A copy of the shared index, which takes its place unless the block raises.

    Git's own index.lock is held meanwhile, so no `git status` can slip in, and a git that is
    killed leaves its lock file beside the draft, where it is in nobody's way.
    """
    home, lock = locks.folder_of(repo), repo.git_dir / "index.lock"
    with locks.held(home / "writer", activity, deadline):
        for abandoned in home.glob("draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        if not locks.wait_for(lambda: _take(lock), deadline):
            raise BusyError(
                f"a git outside any session is still using the index ({printable(str(lock))})."
                "\nNothing was changed. Run the command again, and if this lasts, tell the user."
            )
        file = home / f"draft-{os.urandom(6).hex()}" / "index"
        try:
            file.parent.mkdir()
            snapshot(repo.git_dir / "index", file)
            yield file
        except BaseException:
            _discard(repo, file)
            raise
        publish(repo, file)


def publish(repo: Repo, draft: Path) -> None:
    """Put a draft in the shared index's place. A second time, this does nothing."""
    try:
        with suppress(FileNotFoundError):
            os.replace(draft, repo.git_dir / "index")
    finally:
        _discard(repo, draft)


def _discard(repo: Repo, draft: Path) -> None:
    shutil.rmtree(draft.parent, ignore_errors=True)
    if _is_ours(lock := repo.git_dir / "index.lock"):
        lock.unlink()


def _take(lock: Path) -> bool:
    try:
        lock.symlink_to(_OURS)
    except FileExistsError:
        return _is_ours(lock)
    return True


def _is_ours(lock: Path) -> bool:
    with suppress(OSError):
        return os.readlink(lock) == _OURS
    return False
