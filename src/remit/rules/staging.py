"""Staging: by name always, and wholesale only within the caller's remit."""

import os

from remit.effects import Stage
from remit.git import GitError
from remit.repo import resolve
from remit.rules.access import Access, Obstacle
from remit.rules.context import Context, Place
from remit.rules.pathspecs import Scope, Shape, scopes
from remit.rules.refusal import Refusal, files_in_the_way, subject, way_forward
from remit.rules.writing import write_obstacle

_MOST_NAMES = 12


def judge_stage(stage: Stage, context: Context) -> Refusal | None:
    directory = resolve(stage.directory)
    place = context.place(directory)
    if place is None:
        return None
    access = place.access
    if place.innermost != access.repo:
        return _judge_nested(stage, place)
    reach = scopes(stage.pathspecs, directory, access.repo)
    doubtful = [scope for scope in reach if not lies_inside(scope, access)]
    if not doubtful:
        return None
    changed = _changed_files(stage, directory, access)
    own, obstacles = access.split(changed)
    # A file that is named may change before git gets to it, so it counts even while it is clean.
    obstacles += access.split(
        scope.path
        for scope in doubtful
        if scope.shape is Shape.NAME
        and not any(f"{path}/".startswith(f"{scope.path}/") for path in changed)
    )[1]
    if obstacles:
        problem = f"{subject(stage)} would stage {files_in_the_way(obstacles)}."
    elif any(_is_blanket(scope, access) for scope in doubtful):
        problem = f"{subject(stage)} would stage whatever anyone has written by the time it runs."
    else:
        return None
    return Refusal(problem, _remedy(own, obstacles, access, context))


def lies_inside(scope: Scope, access: Access) -> bool:
    if scope.shape is Shape.NAME and os.path.lexists(access.repo.root / scope.path):
        return access.obstacle(scope.path) is None
    return access.covers(scope.path)


def shortest_names(paths: list[str], access: Access) -> list[str]:
    """Many files, named by the widest folders that are wholly the caller's."""
    if len(paths) <= _MOST_NAMES:
        return paths
    folders = {os.path.dirname(path) for path in paths}
    widest = {folder: _widest_own_folder(folder, access) for folder in folders}
    return list(dict.fromkeys(widest[os.path.dirname(path)] or path for path in paths))


def _widest_own_folder(folder: str, access: Access) -> str | None:
    names = folder.split("/")
    parents = ("/".join(names[:depth]) for depth in range(1, len(names) + 1))
    return next(filter(access.covers, parents), None)


def _is_blanket(scope: Scope, access: Access) -> bool:
    """Whether a peer could put work in this scope between our check and the add."""
    if access.repo.is_linked_worktree or scope.shape in (Shape.NAME, Shape.GLOB):
        return False
    if scope.shape is Shape.HERE or not scope.path:
        return True
    # A peer's `*.css` reaches into every folder; only a claim on this one makes it common ground.
    return any(
        line.includes and line.pattern.lstrip("/").startswith(f"{scope.path}/")
        for peer in access.peers_in(scope.path)
        for line in access.partition.allowlists[peer].lines
    )


def _changed_files(stage: Stage, directory: str, access: Access) -> list[str]:
    try:
        changes = access.repo.git.at(directory).status(*stage.pathspecs, ignored=stage.forced)
    except GitError:
        # Git will not take these pathspecs as things stand; their scopes still count.
        return []
    return [change.path for change in changes if not (stage.tracked_only and change.untracked)]


def _judge_nested(stage: Stage, place: Place) -> Refusal | None:
    """A repository within the tree has its own index, and belongs to whoever has its folder."""
    access = place.access
    folder = access.repo.relative(str(place.innermost.root))
    obstacle = write_obstacle(Place(access, f"{folder}/", place.innermost))
    if obstacle is None:
        return None
    problem = f"{subject(stage)} would stage work in {files_in_the_way([obstacle])}."
    return Refusal(problem, way_forward(obstacle, access))


def _remedy(own: list[str], obstacles: list[Obstacle], access: Access, context: Context) -> str:
    if own:
        command = context.git_command(access.repo, ["add"], shortest_names(own, access))
        return f"Stage your own: {command}"
    if obstacles:
        return way_forward(obstacles[0], access)
    return "Stage your own files by name: git add PATH…"
