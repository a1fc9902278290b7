"""What an action would do, as plain values: the language between readers and rules.

Readers know no owners, and rules know no shell syntax or runtime. Paths are absolute but not
resolved, since `..` and symlinks are for the rules to settle.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, Flag, auto


@dataclass(frozen=True)
class Scoped:
    """The same command on other paths: `before`, then the paths, then `after`."""

    before: tuple[str, ...]
    after: tuple[str, ...] = ()
    takes_folders: bool = True
    """Whether a folder may stand for the files in it."""


@dataclass(frozen=True, kw_only=True)
class Effect:
    source: str = ""
    """The simple command that has this effect, as typed. Empty for a runtime's file tool."""
    instead: Scoped | None = None
    """How to do this to the caller's files alone, for a refusal to suggest."""


# Files, one at a time


@dataclass(frozen=True)
class Write(Effect):
    """Create or change one file, through any symlink.

    A path that ends with a slash stands for files in that folder whose names are unknown.
    """

    path: str
    by_hand: bool = False
    """The agent itself chose the new content, as opposed to a program that it ran."""
    replaces_link: bool = False
    """A symlink at `path` is itself replaced, as by `mv`, `ln -f` or `sed -i`."""


@dataclass(frozen=True)
class Remove(Effect):
    """Delete a file, a symlink itself, or a folder with all that is in it."""

    path: str


@dataclass(frozen=True)
class CopyFolder(Effect):
    """Give `destination` a file for each one beneath the folder `origin`."""

    origin: str
    destination: str


# Files, wholesale


class Pool(Flag):
    """Kinds of file, by what git knows of them."""

    UNCHANGED = auto()
    STAGED = auto()
    UNSTAGED = auto()
    UNTRACKED = auto()
    IGNORED = auto()
    CHANGED = STAGED | UNSTAGED
    TRACKED = UNCHANGED | CHANGED
    VISIBLE = TRACKED | UNTRACKED
    ANY = VISIBLE | IGNORED


@dataclass(frozen=True)
class Beneath:
    """The files on disk beneath a folder, at any depth."""

    folder: str
    ignored: bool = True
    """Whether ignored files, and `.git`, are among them."""
    accepts: Callable[[str], bool] | None = None
    """Given a file's path from `folder`. False only if that file is certain to be left alone."""


@dataclass(frozen=True)
class Matching:
    """The files that git finds for some pathspecs."""

    directory: str
    """Where git runs."""
    pathspecs: tuple[str, ...]
    """As git receives them, so relative to `directory`. None at all means the whole tree."""
    pool: Pool
    differing_from: str | None = None
    """A revision. Files that are otherwise there than in HEAD count too. Or a range, `A..B`."""
    accepts: Callable[[str], bool] | None = None
    """Given a file's path from the repository's root. False only if it is left alone."""


@dataclass(frozen=True)
class Listed:
    """Files that are known by name, such as those in a commit or a patch."""

    paths: tuple[str, ...]


class Action(Enum):
    EDIT = "edit"
    """Rewrite with content that the agent chose, as `sed -i` does."""
    REWRITE = "rewrite"
    DELETE = "delete"
    STAGE = "stage"
    UNSTAGE = "unstage"
    DISCARD = "discard changes to"
    STASH = "take away the changes to"


@dataclass(frozen=True)
class Sweep(Effect):
    """Do one thing to every file of a set."""

    action: Action
    files: Beneath | Matching | Listed


# Git's history and hooks. `directory` is where git runs.


@dataclass(frozen=True)
class Commit(Effect):
    """Record changes to these paths, given from the root of the working tree."""

    directory: str
    paths: tuple[str, ...]
    applied: bool = False
    """Git itself has just written these changes, as `revert` and `am` do."""


@dataclass(frozen=True)
class CommitIndex(Effect):
    """Commit whatever is staged by then. For an amendment, `instead` commits named paths."""

    directory: str
    message: str | None = None
    by_path_lookup: bool = True
    """Whether `git` is the one that the session's own PATH leads to."""


@dataclass(frozen=True)
class CommitAll(Sweep):
    """The staging that `git commit -a` does."""

    message: str | None = None


@dataclass(frozen=True)
class LandCommit(Effect):
    """Put a commit on a branch that was not made from the shared index."""

    directory: str


@dataclass(frozen=True)
class Publish(Effect):
    """Commit, merge, push or land, in whichever repository."""

    after_hearing: str | None = None
    """A room that the same command reads or waits in first. Empty if its name is unknown."""


@dataclass(frozen=True)
class Amend(Effect):
    """Replace the commit that is HEAD now."""

    directory: str


@dataclass(frozen=True)
class MoveBranch(Effect):
    """Point HEAD at another branch or commit, other than by committing on top of it."""

    directory: str
    target: str | None = None
    """The branch or commit that the caller wants to work on, where there is one."""


@dataclass(frozen=True)
class CreateBranch(Effect):
    directory: str
    branch: str


@dataclass(frozen=True)
class OverwriteBranch(Effect):
    """Delete, rename or force a branch that exists, here or on a remote."""

    directory: str
    branch: str | None
    """Its short name. None for several, or for one that cannot be told."""


@dataclass(frozen=True)
class BypassHooks(Effect):
    """Skip git's hooks, or point git at others."""

    directory: str | None
    """None for a setting that every repository reads."""


# Worktrees, and what they share


@dataclass(frozen=True)
class AddWorktree(Effect):
    directory: str
    folder: str


@dataclass(frozen=True)
class RemoveWorktree(Effect):
    """Delete a linked worktree, or move it away."""

    folder: str
    by_git: bool = True
    """With `git worktree`, which keeps uncommitted work unless it is `forced`."""
    forced: bool = False


@dataclass(frozen=True)
class SetBranch(Effect):
    """Move or delete a local branch, with no regard for a tree that has it checked out."""

    directory: str
    branch: str


@dataclass(frozen=True)
class PushStash(Effect):
    directory: str


@dataclass(frozen=True)
class UseStash(Effect):
    """Pop, apply or drop one entry of the stash."""

    directory: str
    verb: str
    entry: str | None
    """Its commit. None for one that the same command has made."""


# The test environment


@dataclass(frozen=True)
class UseEnvironment(Effect):
    """Run a command that needs the test environment, outside the run lock."""

    directory: str


@dataclass(frozen=True)
class RunFullCheck(Effect):
    """Run the command that is the gate's."""

    directory: str


# The guard itself


@dataclass(frozen=True)
class SetVariable(Effect):
    """Give later programs another value of a variable by which remit knows its caller."""

    name: str
    value: str | None
    """None where it is unset. What is unknown of a value stands as an ellipsis."""


@dataclass(frozen=True)
class RunRemit(Effect):
    directory: str
    arguments: tuple[str, ...]
    homes: tuple[tuple[str, str], ...] = ()
    """Its values for HOME and XDG_STATE_HOME, where the command sets them."""

    @property
    def room_verb(self) -> str:
        """Such as `wait`, for `remit room wait`."""
        return "".join(self.arguments[1:2]) if self.arguments[0] == "room" else ""

    @property
    def room(self) -> str:
        """The room that such a command names, if that comes first."""
        name = "".join(self.arguments[2:3])
        return "" if name.startswith("-") else name


@dataclass(frozen=True)
class Unreadable(Effect):
    """Text that is past a reader's limits, so nothing can be said about what it does."""

    reason: str
