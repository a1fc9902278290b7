"""What one tool call may change in its working tree."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from remit import guard
from remit.effects import (
    Action,
    Beneath,
    CopyFolder,
    Effect,
    Listed,
    Matching,
    Pool,
    Remove,
    Sweep,
    Write,
)
from remit.git import GitError
from remit.repo import Repo, resolve
from remit.rules import Context
from remit.rules.access import Access

_GIVING_UP = (Action.DELETE, Action.DISCARD, Action.STASH)


@dataclass
class Reach:
    """Paths are given from the root, and one that is a folder stands for all that is in it."""

    paths: list[str] = field(default_factory=list)
    """What it is known to change."""
    given_up: list[str] = field(default_factory=list)
    """Those that it deletes or reverts."""
    opaque: bool = False
    """It runs something that could change any file."""
    commits: bool = False
    lingers: bool = False
    """It leaves something running."""
    since: float = field(default_factory=time.time)
    looked: float = 0
    """When its paths were last searched for work that no checkpoint has."""


def among(path: str, paths: Collection[str]) -> bool:
    """Whether `path`, or a folder above it, is one of `paths`."""
    while path and path not in paths:
        path = path.rpartition("/")[0]
    return path in paths


def reach_of(
    context: Context,
    repo: Repo,
    command: str | None,
    writes: Sequence[str],
    watched: Collection[str],
) -> Reach:
    """What has to be learned from the files before the call runs. `with_traits` adds the rest."""
    reach, access = Reach(), context.access(repo)
    effects: Sequence[Effect] = [Write(os.path.join(context.directory, path)) for path in writes]
    if command is not None:
        effects = guard.effects_of(command, context)
    for effect in effects:
        paths = [repo.relative(it) for it in _paths(effect, access, watched) if repo.holds(it)]
        reach.paths += paths
        if isinstance(effect, Remove) or (
            isinstance(effect, Sweep) and effect.action in _GIVING_UP
        ):
            reach.given_up += paths
        reach.opaque |= isinstance(effect, Sweep) and effect.action in (Action.EDIT, Action.REWRITE)
    return reach


def with_traits(reach: Reach, command: str | None) -> Reach:
    """Add what the command's text alone shows, which can be done at any time."""
    if command is None:
        return reach
    # Imported here because a file tool's call needs no parser.
    from remit.checkpoints.commands import Traits, traits_of

    if not (traits := traits_of(command)):
        return Reach(since=reach.since)
    return replace(
        reach,
        opaque=reach.opaque or Traits.OPAQUE in traits,
        commits=Traits.COMMITS in traits,
        lingers=Traits.LINGERS in traits and traits != Traits.LINGERS,
    )


def _paths(effect: Effect, access: Access, watched: Collection[str]) -> Iterator[str]:
    repo = access.repo
    match effect:
        case Write(path, replaces_link=replaces_link):
            yield resolve(path, follow=not replaces_link)
        case Remove(path):
            yield resolve(path, follow=False)
        case CopyFolder(_, destination):
            yield resolve(destination)
        case Sweep(Action.STAGE | Action.UNSTAGE):
            pass
        case Sweep(_, Listed(paths)):
            yield from (resolve(path, follow=False) for path in paths)
        case Sweep(_, Beneath(folder, _, accepts)):
            prefix = resolve(folder).rstrip("/") + "/"
            for file in (f"{repo.root}/{path}" for path in watched):
                if file.startswith(prefix) and (not accepts or accepts(file[len(prefix) :])):
                    yield file
        case Sweep(_, Matching() as files):
            yield from (f"{repo.root}/{path}" for path in _matching(files, access, watched))


def _matching(files: Matching, access: Access, watched: Collection[str]) -> Iterator[str]:
    repo, directory = access.repo, resolve(files.directory)
    if next(Repo.around(directory, repo.env), None) != repo:
        return
    git = repo.git.at(directory)
    with suppress(GitError):
        changes = access.changes.of(*files.pathspecs, directory=directory) if watched else []
        found = {
            change.path
            for change in changes
            if files.pool & (Pool.UNTRACKED if change.untracked else Pool.TRACKED)
        }
        if Pool.UNCHANGED in files.pool and files.pathspecs:
            found.update(git.records("ls-files", "-z", "--full-name", "--", *files.pathspecs))
        yield from filter(files.accepts, found)
