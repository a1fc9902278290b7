"""One call's view of the world: who is asking, from where, and whose rules apply to a path."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from remit.effects import Effect
from remit.identity import Caller
from remit.repo import Repo
from remit.rules.access import Access
from remit.sessions import worktrees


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
    git_hooks_off: bool = False
    """Git's hooks do not run in this caller's shell."""
    noted_in: Repo | None = None
    """The call's `home`, if that has been found already and the caller's presence noted there."""
    conversation: str = ""
    """The runtime's id for the session, or for a subagent's parent, if a hook was told it."""
    effects: dict[str, list[Effect]] = field(default_factory=dict)
    """Of each command that has been read."""
    _accesses: dict[Repo, Access] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A command such as `check-command` has no runtime to say so, only its shell's marker.
        if self.env.get("GEMINI_CLI"):
            object.__setattr__(self, "git_hooks_off", True)

    @cached_property
    def home(self) -> Repo | None:
        """The guarded repository that the call came from."""
        return self.noted_in or Repo.guarding(self.directory, self.env)

    def place(self, resolved: str) -> Place | None:
        """None for a path outside every guarded tree."""
        innermost = None
        for repo in Repo.around(resolved, self.env, self.home):
            innermost = innermost or repo
            if repo == self.home or repo.uses_remit:
                return Place(self.access(repo), repo.relative(resolved), innermost)
        return None

    def guarded_tree(self, directory: str) -> Access | None:
        """The tree that git would work on in `directory`, if it is a guarded one."""
        place = self.place(os.path.realpath(directory))
        return place.access if place and place.innermost == place.access.repo else None

    def home_beneath(self, folder: str) -> Repo | None:
        """The repository that the call came from, if it lies within this resolved folder."""
        beneath = self.home and str(self.home.root).startswith(folder.rstrip("/") + "/")
        return self.home if beneath else None

    @property
    def own_trees(self) -> list[Repo]:
        """Where the call may leave work: its own tree, and worktrees that were made for it."""
        if self.home is None:
            return []
        found = worktrees.linked(self.home)
        made = (it.repo for it in found if it.owner == self.caller and (it.started or it.added))
        return list(dict.fromkeys([self.home, *made]))

    @property
    def accesses(self) -> list[Access]:
        """One for each tree that has been asked about."""
        return list(self._accesses.values())

    def afresh(self, caller: Caller | None = None) -> "Context":
        """The same call, with nothing remembered of the repository's state."""
        return replace(self, caller=caller or self.caller, noted_in=None, effects={}, _accesses={})

    def access(self, repo: Repo) -> Access:
        if repo not in self._accesses:
            home = self.home or repo  # It has already looked for worktrees.
            self._accesses[repo] = Access(home if repo == home else repo, self.caller, home)
        return self._accesses[repo]
