"""One run of a git subcommand, and the repository that it works on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from remit.effects import Action, Effect, Listed, Sweep
from remit.git import Git, GitError
from remit.shell.git_record import GitRecord
from remit.shell.invocation import Invocation, Reading
from remit.shell.values import Unknown, Value

_STEPS_OF_A_QUESTION = 100


class GitCall(NamedTuple):
    call: Invocation
    """Its words start at the subcommand. Global options are in its directory and assignments."""
    reading: Reading
    settings: Mapping[str, Value]
    """From `-c`, by lower-case key."""
    prefix: tuple[Value, ...] = ("git",)
    """Git with its `-C` options, for a command to suggest."""
    by_path_lookup: bool = True
    """Whether this git is the one that the session's own PATH leads to."""

    @property
    def arguments(self) -> Sequence[Value]:
        return self.call.arguments

    def variable(self, name: str) -> Value | None:
        return self.call.variable(name, self.reading.env)

    @property
    def directory(self) -> str | None:
        """Where plain git would have to run to do the same, if that is known."""
        here, disk = self.call.directory, self.reading.disk
        store, tree = self._path("GIT_DIR"), self._path("GIT_WORK_TREE")
        if store is None and tree is None:
            return here if isinstance(here, str) else None
        if isinstance(here, Unknown) or isinstance(store, Unknown) or isinstance(tree, Unknown):
            return None
        here = os.path.realpath(here)
        top = tree or here
        root = self._tree_of(store, top) if store else disk.repository_root(here)
        if root and os.path.commonpath([here, top]) == top:
            return os.path.normpath(os.path.join(root, os.path.relpath(here, top)))
        return root

    @property
    def root(self) -> str | None:
        directory = self.directory
        return directory and self.reading.disk.repository_root(directory)

    @property
    def shared_directory(self) -> str | None:
        """`directory`, unless its working tree is one that the command itself makes."""
        new = self.reading.disk.new_repositories
        return None if new and self.root in new else self.directory

    @property
    def refs_directory(self) -> str | None:
        """Where the branches and hooks are. A new worktree shares those of an old one."""
        return self.shared_directory or self.record.added_from

    @property
    def record(self) -> GitRecord:
        return self.reading.disk.git_records.setdefault(self.root, GitRecord())

    def report(self, effect: Effect) -> None:
        self.reading.effects.append(replace(effect, source=self.call.source))

    def sweep_listed(self, action: Action, paths: Sequence[str]) -> None:
        """`paths` are from the root."""
        if paths and self.shared_directory and (root := self.root):
            files = Listed(tuple(os.path.join(root, path) for path in dict.fromkeys(paths)))
            self.report(Sweep(action, files))

    def content(self, file: Value) -> Value:
        """What git would read from `file`, where `-` is its input."""
        disk = self.reading.disk
        return disk.resolve(self.call.stdin if file == "-" else disk.content(self.call.path(file)))

    def ask(self, *question: str) -> str:
        """Git's answer, or nothing. It gets none of the command's options or variables."""
        if not (directory := self.refs_directory):
            return ""
        self.reading.budget.spend(_STEPS_OF_A_QUESTION)
        try:
            return Git(Path(directory), self.reading.env).run(*question)
        except (GitError, ValueError):
            return ""

    def commit(self, revision: Value) -> str | None:
        if isinstance(revision, Unknown) or not revision:
            return None
        peeled = (
            revision if revision.startswith(":/") and revision[2:] else f"{revision}^{{commit}}"
        )
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", peeled) or None

    def files_changed(self, *commits: str) -> list[str]:
        """By one commit, or between two. From the root."""
        options = ["-r", "-z", "--root", "--no-commit-id", "--name-only", "--no-renames"]
        return self.ask("diff-tree", *options, "--end-of-options", *commits, "--").split("\0")[:-1]

    def state_file(self, name: str) -> str | None:
        """One of the files in which git keeps this working tree's state."""
        if not self.shared_directory or not (root := self.root):
            return None
        link = self.content(f"{root}/.git")
        store = link.removeprefix("gitdir:").strip() if isinstance(link, str) else ".git"
        return os.path.join(root, store, name)

    def is_under_way(self, state: str) -> bool:
        return os.path.exists(self.state_file(state) or "")

    def _path(self, variable: str) -> Value | None:
        if not (value := self.variable(variable)):
            return None
        path = self.call.path(value)
        return os.path.realpath(path) if isinstance(path, str) else path

    def _tree_of(self, store: str, top: str) -> str | None:
        """The working tree whose index is kept in `store`. A bare repository has none."""
        if os.path.basename(store) == ".git":
            return os.path.dirname(store)
        disk = self.reading.disk
        if isinstance(link := disk.resolve(disk.content(f"{store}/gitdir")), str):
            return os.path.dirname(os.path.join(store, link.strip()))
        return top if os.path.isfile(f"{top}/.git") else None
