"""`.worktreeinclude`: the ignored files, such as `.env`, that a worktree needs a copy of."""

import filecmp
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from remit import files
from remit.repo import AGENT_WORK, Repo

FILE = ".worktreeinclude"
_HUSKY = ".husky/_"


def listed(shared: Repo, tree: Repo) -> list[str]:
    """The ignored files of `tree` that the shared tree's list matches."""
    patterns = shared.root / FILE
    if not patterns.is_file():
        return []
    files.decode(patterns.read_bytes(), FILE)  # Git would silently match nothing.
    options = ["-z", "--others", "--ignored", f"--exclude-from={patterns}"]
    matching = tree.git.records("ls-files", *options, "--", f":(top,exclude){AGENT_WORK}")
    # A repository within the tree is listed as a folder.
    paths = [path for path in matching if not path.endswith("/")]
    return sorted(tree.git.ignored(paths)) if paths else []


def hook_helpers(shared: Repo) -> list[str]:
    """What husky installs and git ignores. Without it the project's hooks fail, or do not run."""
    if not (shared.root / _HUSKY).is_dir():
        return []
    return shared.git.records(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", _HUSKY
    )


def changed(shared: Repo, tree: Repo) -> list[str]:
    """The listed files whose content is nowhere but in the worktree."""
    return [
        path
        for path in listed(shared, tree)
        if (tree.root / path).is_file() and not _same(shared.root / path, tree.root / path)
    ]


def copy(paths: Iterable[str], origin: Path, destination: Path) -> None:
    """What is there already stays."""
    for path in paths:
        if not os.path.lexists(destination / path):
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(origin / path, destination / path, follow_symlinks=False)


def _same(one: Path, other: Path) -> bool:
    return one.is_file() and filecmp.cmp(one, other)
