"""What a command has had git do so far, which the repositories on disk do not show yet."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class GitRecord:
    """For one working tree."""

    committed: bool = False
    loose_commit: bool = False
    """A commit was made that is on no branch."""
    moved: bool = False
    """HEAD is no longer the commit that it is on disk."""
    branch: str | None = None
    """The branch that was switched to."""
    new_branches: set[str] = field(default_factory=set)
    stashes: int = 0
    doubtful_stashes: list[Callable[[], bool]] = field(default_factory=list)
    """For some that were counted, whether git will find nothing to save. Asked only at need."""
    added_from: str | None = None
    """For a new worktree, the directory whose branches and hooks it shares."""
