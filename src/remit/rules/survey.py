"""Finding the real files that a sweep would reach, with as little asking of git as will do."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from remit.effects import Beneath, Listed, Matching, Pool
from remit.git import Change, GitError, literal
from remit.ownership.guard_files import AT_ROOT
from remit.repo import Repo, resolve
from remit.rules.access import Access
from remit.rules.context import Context, Place
from remit.rules.pathspecs import Scope, Shape, scopes
from remit.sessions import worktrees

_CACHE = re.compile(
    r"(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.(parcel-)?cache|\.turbo|\.hypothesis)(/|$)"
    r"|\.(py[co]|tsbuildinfo)$|(^|/)(\.DS_Store|\.eslintcache|\.stylelintcache)$"
)

Found = Iterable[tuple[str, Pool]]
"""Paths from the root, each with the kind of file that it is."""


@dataclass(frozen=True)
class Survey:
    """What a sweep reaches in one guarded tree."""

    access: Access
    found: Found
    doubtful: list[Scope] = field(default_factory=list)
    """The scopes of its pathspecs that do not lie inside the caller's remit."""


def surveys(files: Beneath | Matching | Listed, by_hand: bool, context: Context) -> list[Survey]:
    """Leaves out a tree in which the patterns alone show that all is well."""
    match files:
        case Beneath():
            return _survey_with_worktrees(files, by_hand, context)
        case Matching():
            return _survey_matching(files, by_hand, context)
        case Listed():
            return _survey_listed(files, context)


def is_cache(path: str) -> bool:
    return _CACHE.search(path) is not None


def is_ignored(place: Place) -> bool:
    outer, inner = place.access.repo, place.innermost
    if place.path.startswith(".git/"):
        return True
    if inner == outer:
        return bool(outer.git.ignored([place.path]))
    # Git answers for a nested repository as a whole, and only that one knows its own files.
    within = inner.relative(os.path.join(outer.root, place.path))
    return bool(
        outer.git.ignored([outer.relative(str(inner.root))])
        or (within and inner.git.ignored([within]))
    )


def files_on_disk(folder: str, prefix: str = "") -> Iterator[str]:
    """Each file and symlink beneath `folder`, from there."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from files_on_disk(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name


def trees_beneath(folder: str, context: Context) -> list[Repo]:
    """The working trees in this resolved folder, of its own repository and of the caller's."""
    place = context.place(folder)
    repos = dict.fromkeys(filter(None, [context.home, place.access.repo if place else None]))
    trees = [it for repo in repos for it in (repo.main, *(w.repo for w in worktrees.linked(repo)))]
    return [it for it in dict.fromkeys(trees) if it.root.is_relative_to(folder)]


def _survey_with_worktrees(files: Beneath, by_hand: bool, context: Context) -> list[Survey]:
    folder = resolve(files.folder)
    outer = context.place(folder)
    places = [outer]
    for tree in trees_beneath(folder, context):
        around = context.place(str(tree.root.parent))
        path = around and around.access.repo.relative(str(tree.root))
        skipped = not files.ignored and around and path and around.access.repo.git.ignored([path])
        if str(tree.root) != folder and not skipped:
            places.append(context.place(str(tree.root)))
    return [it for place in places for it in _survey_beneath(files, folder, place, by_hand)]


def nested_worktrees(access: Access) -> tuple[str, ...]:
    """From the root, each with a final slash. Their files are not this tree's."""
    roots = (str(it.repo.root) for it in access.worktrees if it.repo != access.repo)
    return tuple(f"{access.repo.relative(it)}/" for it in roots if access.repo.holds(it))


def _survey_beneath(
    files: Beneath, folder: str, place: Place | None, by_hand: bool
) -> list[Survey]:
    if place is None or _is_clear(place.path, by_hand, place.access):
        return []
    root, cut = f"{place.access.repo.root}/", len(folder.rstrip("/")) + 1
    found = _files_in(place, files.ignored)
    if accepts := files.accepts:
        found = ((path, kind) for path, kind in found if accepts((root + path)[cut:]))
    return [Survey(place.access, found)]


def _files_in(place: Place, ignored_too: bool) -> Iterator[tuple[str, Pool]]:
    access, folder = place.access, place.path
    if folder.split("/")[0] == ".git" or place.innermost != access.repo:
        yield from _expanded(folder, Pool.IGNORED if is_ignored(place) else Pool.TRACKED, access)
        return
    git, pathspecs = access.repo.git, [literal(folder)] if folder else []
    options = ["ls-files", "-z", "--others", "--exclude-standard"]
    for record in git.records(*options, "-t", "--cached", "--deduplicate", "--", *pathspecs):
        kind = Pool.UNTRACKED if record[0] == "?" else Pool.TRACKED
        yield from _expanded(record[2:].rstrip("/"), kind, access)
    if ignored_too:
        for path in git.records(*options, "--ignored", "--directory", "--", *pathspecs):
            # Git may name an ignored folder above the one that was asked about.
            yield from _ignored_files(max(path.rstrip("/"), folder, key=len), access)
        if not folder:
            yield from _ignored_files(".git", access)


def _ignored_files(path: str, access: Access) -> Iterator[tuple[str, Pool]]:
    """An ignored folder can be huge, so it is opened only where someone has a claim on it."""
    full = access.repo.root / path
    is_folder = full.is_dir() and not full.is_symlink()
    if (
        not is_folder
        or access.barrier
        or access.partition.owners(f"{path}/")
        or access.is_common_ground(path)
    ):
        yield from _expanded(path, Pool.IGNORED, access)
        return
    for guarded in AT_ROOT:
        if f"{guarded}/".startswith(f"{path}/") or path.startswith(f"{guarded}/"):
            yield from _expanded(max(guarded, path, key=len), Pool.IGNORED, access)


def _expanded(path: str, kind: Pool, access: Access) -> Iterator[tuple[str, Pool]]:
    """A file that is on disk, or the files of a folder that git lists as one entry."""
    full = f"{access.repo.root}/{path}"
    if os.path.isdir(full) and not os.path.islink(full):
        nested = nested_worktrees(access)
        inside = () if f"{path}/" in nested else files_on_disk(full, f"{path}/")
        yield from ((inner, kind) for inner in inside if not inner.startswith(nested))
    elif os.path.lexists(full):
        yield path, kind


def _survey_matching(files: Matching, by_hand: bool, context: Context) -> list[Survey]:
    directory = resolve(files.directory)
    place = context.place(directory)
    if place is None:
        return []
    access = place.access
    if place.innermost != access.repo:
        # A repository within the tree has its own index, and belongs to whoever has its folder.
        folder = access.repo.relative(str(place.innermost.root)) + "/"
        ignored = access.repo.git.ignored([folder.rstrip("/")])
        return [] if ignored else [Survey(access, [(folder, Pool.TRACKED)])]
    reach = scopes(files.pathspecs, directory, access.repo)
    doubtful = [scope for scope in reach if not _lies_inside(scope, by_hand, access)]
    if not doubtful:
        return []
    found = _ask_git(files, directory, access)
    return [Survey(access, _accepted(found, files.accepts), doubtful)]


def _ask_git(files: Matching, directory: str, access: Access) -> dict[str, Pool]:
    git, found = access.repo.git.at(directory), {}
    try:
        if Pool.UNCHANGED in files.pool:
            tracked = git.records("ls-files", "-z", "--full-name", "--", *files.pathspecs or [":/"])
            found = dict.fromkeys(tracked, Pool.TRACKED)
        if files.pool != Pool.TRACKED:
            ignored = Pool.IGNORED in files.pool
            changes = access.changes.of(*files.pathspecs, directory=directory, ignored=ignored)
            kinds = ((change.path, _kind_of(change)) for change in changes)
            found |= {path: kind for path, kind in kinds if kind & files.pool}
        if files.differing_from and ".." in files.differing_from:
            options = ["--name-only", "-z", "--no-renames", "--no-relative", "--end-of-options"]
            differing = git.records("diff", *options, files.differing_from, "--", *files.pathspecs)
            found |= dict.fromkeys(differing, Pool.TRACKED)
        elif files.differing_from:
            differing = git.changed_between("HEAD", files.differing_from, *files.pathspecs)
            found |= dict.fromkeys(differing, Pool.TRACKED)
    except GitError:
        # Git will not take these pathspecs as things stand; their scopes still count.
        pass
    return found


def _accepted(found: dict[str, Pool], accepts: Callable[[str], bool] | None) -> Found:
    return [(path, kind) for path, kind in found.items() if accepts is None or accepts(path)]


def _kind_of(change: Change) -> Pool:
    if change.untracked:
        return Pool.IGNORED if change.index == "!" else Pool.UNTRACKED
    staged = Pool.STAGED if change.staged else Pool(0)
    return staged | Pool.UNSTAGED if change.unstaged else staged


def _survey_listed(files: Listed, context: Context) -> list[Survey]:
    by_tree: dict[Access, list[str]] = {}
    places = {
        folder: context.place(resolve(folder)) for folder in map(os.path.dirname, files.paths)
    }
    for folder, name in map(os.path.split, files.paths):
        if place := places[folder]:
            by_tree.setdefault(place.access, []).append(os.path.join(place.path, name))
    return [Survey(access, _with_kinds(paths, access)) for access, paths in by_tree.items()]


def _with_kinds(paths: list[str], access: Access) -> Found:
    doubtful = [path for path in paths if access.obstacle(path) or access.needs_hold(path)]
    try:
        ignored = access.repo.git.ignored(doubtful) if doubtful else set()
    except GitError:
        ignored = set()  # One of them is in a submodule.
    return [(path, Pool.IGNORED if path in ignored else Pool.TRACKED) for path in paths]


def _lies_inside(scope: Scope, by_hand: bool, access: Access) -> bool:
    if scope.shape is Shape.NAME and os.path.lexists(access.repo.root / scope.path):
        return not access.obstacle(scope.path, by_hand=by_hand) and not access.needs_hold(
            scope.path
        )
    return _is_clear(scope.path, by_hand, access)


def _is_clear(folder: str, by_hand: bool, access: Access) -> bool:
    generated = access.partition.settings.generated
    doubtful = access.may_hold_in(folder) or (by_hand and generated.reaches(folder))
    return access.covers(folder) and not doubtful
