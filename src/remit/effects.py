"""What an action would do, as plain values: the language between readers and rules.

Readers know no owners, and rules know no shell syntax or runtime. Paths are absolute but not
resolved, since `..` and symlinks are for the rules to settle.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Effect:
    source: str = ""
    """The simple command that has this effect, as typed. Empty for a runtime's file tool."""


@dataclass(frozen=True)
class Write(Effect):
    """Create or change one file."""

    path: str


@dataclass(frozen=True)
class Stage(Effect):
    """Put the working tree's version of whatever `pathspecs` match into the index."""

    directory: str
    """Where git runs."""
    pathspecs: tuple[str, ...]
    """As git receives them, so relative to `directory`. None at all means the whole tree."""
    tracked_only: bool = False
    forced: bool = False
    """Ignored files are staged too."""


@dataclass(frozen=True)
class Commit(Effect):
    """Record changes to these paths, given from the root of the working tree at `directory`."""

    directory: str
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Unreadable(Effect):
    """Text that is past a reader's limits, so nothing can be said about what it does."""

    reason: str
