"""One call's view of the world: who is asking, from where, and whose rules apply to a path."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from remit.identity import Caller
from remit.repo import Repo
from remit.rules.access import Access
from remit.text import command_line


@dataclass(frozen=True)
class Place:
    """A path in a guarded working tree."""

    access: Access
    path: str
    """From the root of that tree."""
    innermost: Repo
    """The repository that git would use there: that tree, or one nested in it."""


@dataclass(frozen=True)
class Context:
    caller: Caller
    directory: str
    env: Mapping[str, str]
    _accesses: dict[Repo, Access] = field(default_factory=dict)

    @cached_property
    def home(self) -> Repo | None:
        """The guarded repository that the call came from."""
        around = Repo.around(os.path.realpath(self.directory), self.env)
        return next((repo for repo in around if repo.uses_remit), None)

    def place(self, resolved: str) -> Place | None:
        """None for a path outside every guarded tree."""
        innermost = None
        for repo in Repo.around(resolved, self.env):
            innermost = innermost or repo
            if repo == self.home or repo.uses_remit:
                return Place(self.access(repo), repo.relative(resolved), innermost)
        return None

    def access(self, repo: Repo) -> Access:
        if repo not in self._accesses:
            self._accesses[repo] = Access(repo, self.caller)
        return self._accesses[repo]

    def git_command(self, repo: Repo, words: list[str], paths: list[str]) -> str:
        """A git command on exactly these paths of `repo`, to paste where the caller stands."""
        here = os.path.realpath(self.directory)
        if next(Repo.around(here, self.env), None) != repo:
            here, words = str(repo.root), ["-C", str(repo.root), *words]
        names = (_as_pathspec(os.path.relpath(repo.root / path, here)) for path in paths)
        return command_line(["git", *words, *names])


def _as_pathspec(path: str) -> str:
    if set(path) & set("*?[\\"):
        return f":(literal){path}"
    return f"./{path}" if path.startswith(("-", ":")) else path
