"""Changing one file."""

import os

from remit.effects import Write
from remit.ownership.guard_files import is_user_setting
from remit.repo import resolve
from remit.rules.access import Obstacle, Why
from remit.rules.context import Context, Place
from remit.rules.refusal import Refusal, predicate, subject, way_forward
from remit.text import printable


def judge_write(write: Write, context: Context) -> Refusal | None:
    target, link = resolve(write.path), resolve(write.path, follow=False)
    for path in dict.fromkeys([target, link]):
        if is_user_setting(path, context.env):
            return Refusal(
                f"{printable(path)} can switch the guard off, so no session may change it.",
                "Tell the user what you need.",
            )
        place = context.place(path)
        obstacle = place and write_obstacle(place)
        # The bytes go to the target, so a link matters only if the guard reads through it.
        if place and obstacle and (path == target or obstacle.why is Why.GUARD_FILE):
            return _refuse(write, obstacle, place, context)
    return None


def write_obstacle(place: Place) -> Obstacle | None:
    obstacle = place.access.obstacle(place.path)
    if obstacle and obstacle.why is Why.UNASSIGNED and is_ignored(place):
        return None
    return obstacle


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


def _refuse(write: Write, obstacle: Obstacle, place: Place, context: Context) -> Refusal:
    repo = place.access.repo
    path = printable(obstacle.path if repo == context.home else str(repo.root / obstacle.path))
    problem = f"{subject(write)} would change {path}, which" if write.source else path
    return Refusal(f"{problem} {predicate(obstacle)}.", way_forward(obstacle, place.access))
