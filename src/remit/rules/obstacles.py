"""The reasons for which a path can be out of a caller's reach."""

from dataclasses import dataclass
from enum import Enum, auto


class Why(Enum):
    OWNED = auto()
    HELD = auto()
    CONTESTED = auto()
    UNASSIGNED = auto()
    GENERATED = auto()
    GUARD_FILE = auto()
    NO_REMIT = auto()
    SHARED_TREE = auto()
    """The caller works in a worktree."""
    OTHER_WORKTREE = auto()
    ROLE = auto()
    CONTRACT = auto()
    """It is a contract or a pending file."""
    UNAPPROVED = auto()
    OUTSIDE_TASK = auto()
    """A plan made this worktree, and does not let its step change the path."""
    EVIDENCE = auto()


@dataclass(frozen=True)
class Obstacle:
    """Why a path is not the caller's."""

    path: str
    why: Why
    owners: tuple[str, ...] = ()

    @property
    def spares_scratch(self) -> bool:
        """Whether it does not apply to a file that git ignores."""
        unowned = (Why.UNASSIGNED, Why.ROLE, Why.UNAPPROVED, Why.OUTSIDE_TASK)
        return self.why in unowned and not self.owners
