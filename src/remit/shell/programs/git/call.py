"""One run of a git subcommand, and the repository that it works on."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from remit.shell.invocation import Invocation, Reading
from remit.shell.values import Unknown, Value


class GitCall(NamedTuple):
    call: Invocation
    """Its words start at the subcommand. Global options are in its directory and assignments."""
    reading: Reading
    settings: Mapping[str, Value]
    """From `-c`, by lower-case key."""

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
