"""Changing, deleting or copying to one path."""

import os

from remit.effects import Action, Beneath, CopyFolder, Listed, Remove, Sweep, Write
from remit.ownership.guard_files import is_user_setting
from remit.ownership.roles import is_builder
from remit.repo import resolve
from remit.rules.access import Obstacle, Why
from remit.rules.agreeing import judge_path
from remit.rules.context import Context, Place
from remit.rules.gating import judge_checkout
from remit.rules.refusal import Refusal, abroad, predicate, user_setting_refusal, way_forward
from remit.rules.survey import files_on_disk, is_cache, is_ignored
from remit.rules.sweeping import judge_sweep
from remit.sessions import worktrees
from remit.text import command_line, printable


def judge_write(write: Write, context: Context) -> Refusal | None:
    link = resolve(write.path, follow=False)
    target = resolve(link) if os.path.islink(link) and not write.replaces_link else link
    if refusal := judge_checkout(target, write, context) or judge_path(target, write, context):
        return refusal
    for path in dict.fromkeys([target, link]):
        if is_user_setting(path, context.env):
            return user_setting_refusal(path)
        place = context.place(path)
        if place and worktrees.is_in_removed(place.access.repo, place.path):
            return _refuse_removed(path, place)
        obstacle = place and _obstacle_to_writing(write, place)
        # The bytes go to the target, so a link matters only if the guard reads through it.
        if place and obstacle and (path == target or obstacle.why is Why.GUARD_FILE):
            return _refuse(write, obstacle, place, context)
        if place and path == target and _is_holdable(write, place):
            place.access.want(place.path, writing=True)
    return None


def judge_remove(remove: Remove, context: Context) -> Refusal | None:
    path = resolve(remove.path, follow=False)
    if os.path.isdir(path) and not os.path.islink(path):
        sweep = Sweep(Action.DELETE, Beneath(path), source=remove.source, instead=remove.instead)
        return judge_sweep(sweep, context)
    if is_user_setting(path, context.env):
        return user_setting_refusal(path)
    if refusal := judge_checkout(path, remove, context) or judge_path(path, remove, context):
        return refusal
    place = context.place(path)
    obstacle = place and place.access.obstacle(place.path)
    if not place:
        return None
    if not obstacle:
        if os.path.lexists(path):
            place.access.want(place.path, writing=True)
        return None
    if obstacle.spares_scratch and (not os.path.lexists(path) or is_ignored(place)):
        return None
    if obstacle.why is not Why.GUARD_FILE and is_cache(place.path):
        tracked = place.innermost.git.run("ls-files", "--", f":(literal){path}")
        if not tracked:
            return None
    return _refuse(remove, obstacle, place, context)


def judge_copy(copy: CopyFolder, context: Context) -> Refusal | None:
    destination = resolve(copy.destination)
    place = context.place(destination)
    if place and place.access.covers(place.path) and not place.access.may_hold_in(place.path):
        return None
    if not place and not context.home_beneath(destination):
        return judge_write(Write(destination, source=copy.source), context)
    paths = tuple(f"{destination}/{path}" for path in files_on_disk(resolve(copy.origin)))
    return judge_sweep(Sweep(Action.REWRITE, Listed(paths), source=copy.source), context)


def _is_holdable(write: Write, place: Place) -> bool:
    """A named session's write to an ignored file passes too, but gives it no claim."""
    return not write.path.endswith("/") and place.access.obstacle(place.path) is None


def _obstacle_to_writing(write: Write, place: Place) -> Obstacle | None:
    access = place.access
    if write.path.endswith("/") and access.barrier:
        return access.obstacle(f"{place.path}/".lstrip("/"))
    if write.path.endswith("/"):
        # The names are unknown, so they may well be the caller's, unless none there could be.
        folder = f"{place.path or '.'}/"
        may_build = is_builder(access.role) and not access.duties.shut_gate(folder)
        own = not place.path or (access.allowlist and access.allowlist.reaches(place.path))
        if may_build and own:
            return None
        place = Place(access, folder, place.innermost)
    obstacle = access.obstacle(place.path, by_hand=write.by_hand)
    return None if obstacle and obstacle.spares_scratch and is_ignored(place) else obstacle


def _refuse_removed(path: str, place: Place) -> Refusal:
    """Git ignores that folder, so the work would never be committed."""
    back = command_line(["cd", str(place.access.repo.root)])
    problem = f"{printable(path)} is in a worktree that has been finished or dropped."
    return Refusal(problem, f"Go on in the shared tree: {back}")


def _refuse(effect: Write | Remove, obstacle: Obstacle, place: Place, context: Context) -> Refusal:
    repo, remedy = place.access.repo, way_forward(obstacle, place.access)
    path = printable(obstacle.path if repo == context.home else str(repo.root / obstacle.path))
    there = abroad(obstacle, place.access)
    if not effect.source:
        return Refusal(f"{path} {predicate(obstacle)}.", remedy, abroad=there)
    verb = "change" if isinstance(effect, Write) else "delete"
    return Refusal(f"would {verb} {path}, which {predicate(obstacle)}.", remedy, effect, there)
