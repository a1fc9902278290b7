"""Where a repository keeps things. Found without running git, since every hook starts here."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from remit.errors import RemitError
from remit.git import Git

OWNERSHIP = "ownership"
AGENT_WORK = ".agent-work"
GATE_WORK = f"{AGENT_WORK}/gate"
GATE_CHECKOUTS = f"remit-checkouts-{os.getuid()}"
"""The folder, among the temporary files, that holds the gate's private checkouts."""

_INSTALL_RECORD = "installed.json"
# Git sets these for its hooks. They would point our queries at the wrong repository.
_LOCATION_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"}
)


@dataclass(frozen=True)
class Repo:
    """One working tree. All of its paths are free of symlinks."""

    root: Path
    git_dir: Path
    env: Mapping[str, str] = field(compare=False, repr=False)

    @classmethod
    def around(
        cls, path: Path | str, env: Mapping[str, str], known: "Repo | None" = None
    ) -> Iterator["Repo"]:
        """The working trees that hold the resolved `path`, innermost first."""
        folder, previous = str(path), None
        while folder != previous:
            if known and folder == str(known.root):
                yield known
            elif git_dir := _git_dir_of(folder):
                yield cls(Path(folder), Path(git_dir), env)
            folder, previous = os.path.dirname(folder), folder

    @classmethod
    def find(cls, directory: Path | str, env: Mapping[str, str]) -> "Repo":
        """The working tree that git would use in `directory`."""
        for repo in cls.around(os.path.realpath(directory), env):
            return repo
        raise RemitError(f"{directory} is not in a git repository")

    @classmethod
    def governing(cls, directory: Path | str, env: Mapping[str, str]) -> "Repo":
        """The same, unless that is nested in a tree that uses remit, as a submodule is."""
        return cls.guarding(directory, env) or cls.find(directory, env)

    @classmethod
    def guarding(cls, directory: Path | str, env: Mapping[str, str]) -> "Repo | None":
        """The innermost working tree around `directory` that uses remit."""
        around = cls.around(os.path.realpath(directory), env)
        return next((repo for repo in around if repo.uses_remit), None)

    @cached_property
    def common_dir(self) -> Path:
        """The git directory that all worktrees share."""
        if not os.path.exists(f"{self.git_dir}/commondir"):
            return self.git_dir
        pointer = self.git_dir / "commondir"
        return (self.git_dir / os.fsdecode(pointer.read_bytes()).rstrip("\r\n")).resolve()

    @cached_property
    def main_root(self) -> Path:
        """The main working tree. A bare repository has none, so each worktree is its own."""
        linked = self.common_dir != self.git_dir
        return self.common_dir.parent if linked and self.common_dir.name == ".git" else self.root

    @property
    def main(self) -> "Repo":
        """The tree that sessions share."""
        return Repo(self.main_root, self.common_dir, self.env) if self.is_linked_worktree else self

    @cached_property
    def ownership_dir(self) -> Path:
        return self.main_root / OWNERSHIP

    @property
    def agent_work_dir(self) -> Path:
        """Ignored, and writable from inside a runtime's sandbox."""
        return self.main_root / AGENT_WORK

    @cached_property
    def state_dir(self) -> Path:
        """What hooks write, and lock files. It survives `git clean -fdx`."""
        return self.common_dir / "remit"

    @property
    def is_linked_worktree(self) -> bool:
        return self.root != self.main_root

    @cached_property
    def has_worktrees(self) -> bool:
        return os.path.exists(f"{self.common_dir}/worktrees")

    @property
    def install_record(self) -> Path:
        """Exists from `remit init` until `remit uninstall`."""
        return self.state_dir / _INSTALL_RECORD

    @cached_property
    def uses_remit(self) -> bool:
        installed = os.path.exists(f"{self.state_dir}/{_INSTALL_RECORD}")  # A Path is slow to make.
        return installed or any(self.ownership_dir.glob("*.allow"))

    @cached_property
    def folds_case(self) -> bool:
        """Whether `A` and `a` name the same file here."""
        return os.path.lexists(f"{self.root}/.GIT")

    @cached_property
    def git(self) -> Git:
        """Git at the root, on the repository's own index."""
        env = {name: value for name, value in self.env.items() if name not in _LOCATION_VARIABLES}
        return Git(self.root, env)

    @property
    def committing_git(self) -> Git:
        """Git as a git hook sees it: on the index that is being committed."""
        index = self.env.get("GIT_INDEX_FILE")
        return self.git.with_env(GIT_INDEX_FILE=index) if index else self.git

    def holds(self, path: str) -> bool:
        """Whether a resolved path is in this tree."""
        root, path = str(self.root).rstrip("/") + "/", path + "/"
        return path.startswith(root) or (self.folds_case and fold(path).startswith(fold(root)))

    def spelling(self, path: str) -> str:
        """The same text for all the names that mean one file here."""
        return fold(path) if self.folds_case else path

    def is_within(self, path: str, folder: str) -> bool:
        """Whether `path` is `folder` or lies beneath it. Both are given from the root."""
        return not folder or self.spelling(f"{path}/").startswith(self.spelling(f"{folder}/"))

    def relative(self, path: str) -> str:
        """A resolved path within this tree, from its root. The root itself is the empty string."""
        return path[len(str(self.root).rstrip("/")) + 1 :]


def resolve(path: str, *, follow: bool = True) -> str:
    """An absolute path without `..` or symlinks. Unless `follow`, a last symlink stays itself."""
    parent, name = os.path.split(path)
    if follow or name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(parent), name)


def fold(text: str) -> str:
    """One spelling for all the names that a case-folding file system treats as the same."""
    return unicodedata.normalize("NFC", text).lower()


def _git_dir_of(folder: str) -> str | None:
    marker = f"{folder.rstrip('/')}/.git"
    if not os.access(marker, os.F_OK):
        return None
    if os.path.isfile(marker):
        pointer = os.fsdecode(Path(marker).read_bytes()).rstrip("\r\n")
        marker = os.path.realpath(os.path.join(folder, pointer.removeprefix("gitdir: ")))
    elif os.path.islink(marker):
        marker = os.path.realpath(marker)
    return marker if os.path.lexists(f"{marker}/HEAD") else None
