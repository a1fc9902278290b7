"""The one place where a program's argument becomes effects: a name, part of one, or a listing.

Each function takes the argument as it was given, or as `Invocation.path` gives it.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from remit.effects import Action, Beneath, Effect, Matching, Pool, Remove, Scoped, Sweep, Write
from remit.shell.invocation import Invocation, Reading
from remit.shell.listing import Listing, lineage
from remit.shell.values import Unknown, Value, absolute, listings_of

Accepts = Callable[[str], bool]


def write(
    call: Invocation,
    reading: Reading,
    target: Value,
    *,
    by_hand: bool = False,
    replaces_link: bool = False,
    instead: Scoped | None = None,
) -> None:
    """Create or change this file."""
    if isinstance(path := call.path(target), Unknown):
        action = Action.EDIT if by_hand else Action.REWRITE
        effects = _unknown(path, action, lambda listing: _reach(listing, creates=True))
        instead = _by_name(instead)
    else:
        effects = [Write(path, by_hand, replaces_link)] if target else []
    _emit(call, reading, effects, instead)


def remove(
    call: Invocation,
    reading: Reading,
    target: Value,
    *,
    recursive: bool = False,
    instead: Scoped | None = None,
) -> None:
    """Delete this file. A folder is left alone unless `recursive`."""
    if isinstance(path := call.path(target), Unknown):
        inside = _everything if recursive else None
        effects = _unknown(path, Action.DELETE, lambda listing: _reach(listing, inside))
        instead = _by_name(instead)
    else:
        spared = not recursive and os.path.isdir(path) and not os.path.islink(path)
        effects = [Remove(path)] if target and not spared else []
    _emit(call, reading, effects, instead)


def rewrite(
    call: Invocation,
    reading: Reading,
    target: Value,
    *,
    accepts: Accepts | None = None,
    ignored: bool = True,
    by_hand: bool = False,
    replaces_link: bool = False,
    instead: Scoped | None = None,
) -> None:
    """Change this file or, if it is a folder, those beneath it that `accepts` takes.

    `accepts` is given a path from that folder. `ignored` is whether git-ignored files count.
    """
    action = Action.EDIT if by_hand else Action.REWRITE
    if isinstance(path := call.path(target), Unknown):
        effects = _unknown(path, action, lambda listing: _reach(listing, accepts or _everything))
        instead = _by_name(instead)
    elif not target:
        effects = []
    elif reading.disk.is_folder(path):
        effects = [Sweep(action, Beneath(reading.disk.locate(path), ignored, accepts))]
    else:
        effects = [Write(path, by_hand, replaces_link)]
    _emit(call, reading, effects, instead)


def sweep_pathspec(
    call: Invocation,
    reading: Reading,
    pathspec: Value,
    action: Action,
    pool: Pool,
    *,
    directory: str | None = None,
    differing_from: str | None = None,
    instead: Scoped | None = None,
) -> None:
    """Have git, run in `directory`, act on a listing. Any other value gives nothing."""
    here = directory or call.directory
    if not listings_of(pathspec) or isinstance(here, Unknown):
        return
    if (root := reading.disk.repository_root(here)) is None:
        return
    effects: list[Effect] = []
    for listing in listings_of(absolute(here, pathspec)):
        if files := _in_repository(listing, root, pool, differing_from):
            effects.append(Sweep(action, files))
    _emit(call, reading, effects, _by_name(instead))


def _in_repository(
    listing: Listing, root: str, pool: Pool, differing_from: str | None
) -> Matching | None:
    reaches = _reach(listing, _everything)
    if listed := listing.known_to_git:
        if Pool.UNCHANGED in listed.pool:
            revision = differing_from
        else:
            # A file that is listed for one kind of change may have the other kind too.
            pool |= Pool.CHANGED if pool & Pool.CHANGED else pool
            revision = listed.differing_from
        return replace(listed, pool=listed.pool & pool, differing_from=revision, accepts=reaches)
    folder = os.path.realpath(listing.folder)
    shared = os.path.commonpath([root, folder])
    if shared not in (root, folder):
        return None
    pathspecs = () if shared == folder else (f":(literal){os.path.relpath(folder, root)}",)
    cut = len(folder.rstrip("/")) + 1
    return Matching(root, pathspecs, pool, differing_from, lambda it: reaches(f"{root}/{it}"[cut:]))


def _by_name(instead: Scoped | None) -> Scoped | None:
    """A listing picks some of a folder's files, so the folder would be too much."""
    return instead and replace(instead, takes_folders=False)


def _emit(call: Invocation, reading: Reading, new: list[Effect], instead: Scoped | None) -> None:
    reading.budget.spend(len(new))
    settled = map(reading.disk.settled, new)
    reading.effects += [replace(it, source=call.source, instead=instead) for it in settled]
    reading.disk.disturbed = True


def _unknown(path: Unknown, action: Action, reach: Callable[[Listing], Accepts]) -> list[Effect]:
    effects: list[Effect] = []
    for listing in (each for listed in path.listings for each in listed.with_linked()):
        files = listing.known_to_git or Beneath(listing.folder, listing.ignored)
        effects.append(Sweep(action, replace(files, accepts=reach(listing))))
    folder, slash, _ = path.prefix.rpartition("/")
    # A listing of that very folder says exactly which of its files are meant.
    if slash and not any(it.path("") == os.path.normpath(folder) for it in path.listings):
        effects.append(Write(f"{folder}/"))
    return effects


def _everything(path: str) -> bool:
    return True


def _reach(listing: Listing, inside: Accepts | None = None, creates: bool = False) -> Accepts:
    """Whether the listing's lines, as absolute paths, name a file or a folder around it.

    With `creates`, a file also stands for the new ones that are named after it or its folder.
    """
    real = cache(os.path.realpath)

    def settled(path: str) -> str:
        folder, name = os.path.split(path.rstrip("/") or "/")
        return os.path.normpath(os.path.join(real(folder), name))

    @cache
    def named_by(entry: str) -> set[str]:
        return {settled(line) for line in listing.lines(entry) if "\0" not in line}

    @cache
    def named_from(folder: str) -> set[str]:
        """A derived name, such as `${name%.c}.o`, comes from some neighbour."""
        try:
            names = os.listdir(listing.path(folder))
        except OSError:
            return set()
        return {path for name in names for path in named_by(os.path.join(folder, name))}

    def accepts(entry: str) -> bool:
        path = os.path.normpath(os.path.join(real(listing.folder), entry))
        if listing.known_to_git:
            named = [named_by(entry)]
        else:
            named = [*map(named_by, lineage(entry)), *map(named_from, lineage(entry)[1:])]
        if any(path in paths for paths in named):
            return True
        if creates:
            beside = os.path.dirname(path)
            sources = [entry] if listing.known_to_git else lineage(entry)[:2]
            new = (it for source in sources for it in named_by(source) if not os.path.lexists(it))
            return any(os.path.dirname(it) == beside for it in new)
        around = (it for it in lineage(path)[1:] if any((it or "/") in paths for paths in named))
        return inside is not None and any(inside(path[len(it) + 1 :]) for it in around)

    return accepts
