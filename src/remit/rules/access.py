"""What one caller may change in one working tree."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from remit.identity import Caller, Kind
from remit.ownership.allowlist import Allowlist
from remit.ownership.guard_files import AT_ROOT, is_guard_file, link_targets
from remit.ownership.partition import Partition
from remit.repo import Repo
from remit.sessions import presence


class Why(Enum):
    OWNED = auto()
    CONTESTED = auto()
    UNASSIGNED = auto()
    GENERATED = auto()
    GUARD_FILE = auto()
    NO_REMIT = auto()


@dataclass(frozen=True)
class Obstacle:
    """Why a path is not the caller's."""

    path: str
    why: Why
    owners: tuple[str, ...] = ()


@dataclass(frozen=True)
class Access:
    repo: Repo
    caller: Caller

    @cached_property
    def partition(self) -> Partition:
        return Partition.load(self.repo)

    @cached_property
    def allowlist(self) -> Allowlist | None:
        named = self.caller.kind is Kind.NAMED
        return self.partition.allowlists.get(self.caller.name) if named else None

    @property
    def has_remit(self) -> bool:
        return self.allowlist is not None or self.caller.kind is Kind.UNNAMED

    @cached_property
    def others_at_work(self) -> list[Caller]:
        return [caller for caller in presence.active(self.repo) if caller != self.caller]

    def is_guard_file(self, path: str) -> bool:
        linked = f"{path}/".startswith(self._linked_guard_files)
        return linked or is_guard_file(path, self.repo.folds_case)

    @cached_property
    def _linked_guard_files(self) -> tuple[str, ...]:
        return tuple(f"{path}/" for path in link_targets(self.repo))

    def obstacle(self, path: str, *, by_hand: bool = False) -> Obstacle | None:
        obstacle = self._obstacle(path)
        unowned = obstacle is None or obstacle.why is Why.UNASSIGNED
        if by_hand and unowned and self.partition.settings.generated.matches(path):
            return Obstacle(path, Why.GENERATED)
        return obstacle

    def _obstacle(self, path: str) -> Obstacle | None:
        if self.is_guard_file(path):
            return Obstacle(path, Why.GUARD_FILE)
        owners = tuple(self.partition.owners(path))
        if not self.has_remit:
            return Obstacle(path, Why.NO_REMIT, owners)
        if len(owners) > 1:
            return Obstacle(path, Why.CONTESTED, owners)
        if not owners:
            return Obstacle(path, Why.UNASSIGNED) if self.allowlist else None
        mine = self.allowlist is not None and owners == (self.allowlist.name,)
        return None if mine else Obstacle(path, Why.OWNED, owners)

    def split(self, paths: Iterable[str]) -> tuple[list[str], list[Obstacle]]:
        """The paths that are the caller's, and what stands in the way of the rest."""
        judged = {path: self.obstacle(path) for path in paths}
        own = [path for path, obstacle in judged.items() if obstacle is None]
        return own, [obstacle for obstacle in judged.values() if obstacle]

    def own_changes(self) -> list[str]:
        """The caller's files that have uncommitted changes, new and deleted ones too."""
        return self.split(change.path for change in self.repo.git.status())[0]

    def peers_in(self, folder: str) -> list[str]:
        own = self.allowlist.name if self.allowlist else None
        return [name for name in self.partition.owners_in(folder) if name != own]

    def is_common_ground(self, folder: str) -> bool:
        """Whether a peer has a claim in this very folder; its `*.css` reaches into every one."""
        return any(
            line.includes and line.pattern.lstrip("/").startswith(f"{folder}/")
            for peer in self.peers_in(folder)
            for line in self.partition.allowlists[peer].lines
        )

    def covers(self, folder: str) -> bool:
        """Whether the patterns alone show that everything beneath `folder` is the caller's."""
        if not folder or self.is_guard_file(folder):
            return False
        if any(path.startswith(f"{folder}/") for path in AT_ROOT):
            return False
        mine = self.allowlist.covers(folder) if self.allowlist else self.has_remit
        return mine and not self.peers_in(folder)
