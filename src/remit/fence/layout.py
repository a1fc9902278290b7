"""Which paths one session's fence makes read-only. All of them are absolute."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from remit.fence.walls import walls
from remit.ownership.allowlist import Allowlist
from remit.ownership.guard_files import AT_ROOT, IN_HOME, is_guard_file
from remit.ownership.partition import Partition
from remit.repo import AGENT_WORK, Repo
from remit.sessions.worktrees import Worktree

# The rest of git's folder, and of remit's state, is written by every commit and every hook.
_IN_GIT_DIR = ("hooks", "hooks.kept", "config", "config.worktree")
_IN_STATE_DIR = ("hooks", "hooks.kept", "hooks.config", "installed.json")
_NEVER_WHOLE = (".git", AGENT_WORK)
_PLAIN_FOLDER = re.compile(r"(?=.*/.)(?:\\.|[^\\*?\[])+/")


class Layout:
    """The main working tree as it is now. In a worktree git must be free to update any file."""

    def __init__(self, repo: Repo) -> None:
        self.repo, self.root = repo, str(repo.main_root)
        git = repo.git.at(repo.main_root)
        ignored = git.records("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory")
        # An ignored folder can be huge, so it counts as one entry.
        self.ignored = [path.rstrip("/") for path in ignored]
        self.entries = [*git.visible_files(), *self.ignored]

    def of_peers(self, session: str, partition: Partition) -> set[str]:
        """Folders that one peer covers wholly, and else files.

        A folder that a peer's allowlist names may be yet to be made, and ends with a slash.
        """
        peers = walls(self.repo, session, partition, self.ignored)

        @cache
        def reaching(folder: str) -> list[Allowlist]:
            candidates = reaching(os.path.dirname(folder)) if folder else peers
            return [peer for peer in candidates if peer.reaches(folder)]

        @cache
        def covered(folder: str) -> str | None:
            """The outermost folder at or above this one that is wholly a peer's."""
            if not folder or folder.partition("/")[0] in _NEVER_WHOLE:
                return None
            if outer := covered(os.path.dirname(folder)):
                return outer
            return folder if any(peer.covers(folder) for peer in reaching(folder)) else None

        def fenced(path: str) -> str | None:
            folder, full = os.path.dirname(path), f"{self.root}/{path}"
            if covered(folder) or not reaching(folder):
                return covered(folder)
            if os.path.isdir(full) and not os.path.islink(full):
                return covered(path)
            owned = any(peer.matches(path) for peer in reaching(folder))
            return path if owned and os.path.lexists(full) else None

        named = set(filter(None, map(covered, _named_folders(peers))))
        found = {f"{self.root}/{path}" for path in map(fenced, self.entries) if path}
        return found | {f"{self.root}/{path}/" for path in named if self._can_be_folder(path)}

    def of_guard(self) -> set[str]:
        """The guard's files that exist. Of a symlink, both the link and its target."""
        repo = self.repo
        in_tree = [
            path
            for path in (*AT_ROOT, *self.entries)
            if path.partition("/")[0] not in _NEVER_WHOLE and is_guard_file(path, repo.folds_case)
        ]
        # A mount in a started worktree would keep `remit worktree finish` from removing it.
        roots = {repo.main_root} if Worktree.at(repo).started else {repo.main_root, repo.root}
        paths = [
            *(root / path for root in roots for path in in_tree),
            *(repo.common_dir / name for name in _IN_GIT_DIR),
            *(repo.state_dir / name for name in _IN_STATE_DIR),
            *(Path(repo.env.get("HOME", "/"), name) for name in IN_HOME),
        ]
        if repo.is_linked_worktree:
            # Git updates the tracked ones there whenever the worktree's branch moves.
            tracked = repo.git.index_entries()
            moving = {part for name in tracked for part in (name, *map(str, Path(name).parents))}
            paths = [path for path in paths if os.path.relpath(path, repo.root) not in moving]
        steps = (step for path in paths if os.path.exists(path) for step in (path, *path.parents))
        links = {str(step.parent.resolve() / step.name) for step in steps if step.is_symlink()}
        return links | {str(path.resolve()) for path in paths if os.path.exists(path)}

    def _can_be_folder(self, path: str) -> bool:
        """False where a file or a symlink has taken its place, or that of a parent."""
        steps = (Path(self.root, step) for step in (Path(path), *Path(path).parents))
        return not any(step.is_symlink() or step.is_file() for step in steps)


def outermost(paths: Iterable[str]) -> list[str]:
    """Those of `paths` that lie in no other, in order."""
    kept: list[str] = []
    for path in sorted(paths, key=lambda path: path.split("/")):
        if not kept or not path.startswith(f"{kept[-1]}/"):
            kept.append(path)
    return kept


def _named_folders(allowlists: Sequence[Allowlist]) -> Iterator[str]:
    for allowlist in allowlists:
        for line in allowlist.lines:
            # As written, since `line.pattern` may have lost its case.
            text = re.sub(r"/\*\*?$", "/", re.sub(r"^(\./)+", "/", line.text))
            if line.includes and _PLAIN_FOLDER.fullmatch(text):
                yield re.sub(r"\\(.)", r"\1", text).strip("/")
