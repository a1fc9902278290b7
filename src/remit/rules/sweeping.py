"""Doing one thing to many files: it passes if all that it really reaches are the caller's."""

import os
from dataclasses import dataclass, field

from remit.effects import Action, Beneath, Matching, Pool, Scoped, Sweep
from remit.identity import Kind
from remit.ownership.guard_files import IN_HOME
from remit.repo import GATE_WORK, Repo, resolve
from remit.rules import agreeing
from remit.rules.access import Access, Obstacle, Why
from remit.rules.context import Context
from remit.rules.gating import judge_checkout
from remit.rules.isolating import refuse_removal
from remit.rules.pathspecs import Scope, Shape
from remit.rules.refusal import (
    Refusal,
    abroad,
    files_in_the_way,
    user_setting_refusal,
    way_forward,
    where_to_work,
)
from remit.rules.suggestions import FEW_NAMES, scoped_command
from remit.rules.survey import Survey, is_cache, nested_worktrees, surveys, trees_beneath
from remit.sessions import findings, halts
from remit.text import command_line, some_of

_ENOUGH_OBSTACLES = 5000
_REMEDIES = {
    Action.STAGE: "Stage your own",
    Action.UNSTAGE: "Unstage your own",
    Action.DISCARD: "Discard only your own",
    Action.DELETE: "Delete only your own",
}
_HOLDING = frozenset(Action) - {Action.UNSTAGE}
_ADD = Scoped(("git", "add"))
_SET_ASIDE = Scoped(("git", "commit", "-m", "WIP", "--"))


@dataclass
class Reach:
    """The files of one tree that a sweep reaches."""

    own: list[str] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)


def judge_sweep(sweep: Sweep, context: Context) -> Refusal | None:
    if setting := _user_setting_in(sweep, context):
        return user_setting_refusal(setting)
    if refusal := agreeing.judge_sweep(sweep, context):
        return refusal
    removed = [context.access(tree) for tree in _worktrees_removed_by(sweep, context)]
    if refusal := next(filter(None, (refuse_removal(access, sweep) for access in removed)), None):
        return refusal
    for survey in surveys(sweep.files, sweep.action is Action.EDIT, context):
        if survey.access in removed:
            continue
        if refusal := judge_checkout(str(survey.access.repo.root), sweep, context):
            return refusal
        reach = reach_of(sweep, survey)
        if problem := _problem(sweep, survey, reach):
            there = abroad(reach.obstacles[0], survey.access) if reach.obstacles else None
            return Refusal(problem, _remedy(sweep, reach, survey.access, context), sweep, there)
    return None


def reach_of(sweep: Sweep, survey: Survey) -> Reach:
    reach, by_hand = Reach(), sweep.action is Action.EDIT
    recording = sweep.action in (Action.STAGE, Action.UNSTAGE)
    unmatched = {scope.path for scope in survey.doubtful if scope.shape is Shape.NAME}
    for path, kind in survey.found:
        unmatched -= {name for name in unmatched if f"{path}/".startswith(f"{name}/")}
        if _is_beside_the_point(sweep, path, kind, survey.access):
            continue
        obstacle = survey.access.obstacle(path, by_hand=by_hand, recording=recording)
        if obstacle is None:
            reach.own.append(path)
            if sweep.action in _HOLDING and kind is not Pool.IGNORED:
                survey.access.want(path, writing=sweep.action is not Action.STAGE)
        elif not _is_free_for_all(obstacle, kind, sweep.action):
            reach.obstacles.append(obstacle)
            if len(reach.obstacles) == _ENOUGH_OBSTACLES:
                break
    if _is_unfiltered(sweep):
        # A file that is named may change before git gets to it, so it counts while it is clean.
        to_come, named = survey.access.split(sorted(unmatched), recording=recording)
        staging = sweep.action is Action.STAGE
        for path in to_come if sweep.action in _HOLDING else ():
            survey.access.want(path, writing=not staging)
        firm = staging or (named and _may_revert_a_newcomer(sweep, survey.access))
        reach.obstacles += [found for found in named if firm or not found.spares_scratch]
    return reach


def _may_revert_a_newcomer(sweep: Sweep, access: Access) -> bool:
    """Whether someone could start on an unowned file, which this caller cannot hold meanwhile."""
    reverts = sweep.action in (Action.DISCARD, Action.STASH)
    return reverts and any(other.kind is Kind.UNNAMED for other in access.others_at_work)


def _worktrees_removed_by(sweep: Sweep, context: Context) -> list[Repo]:
    files = sweep.files
    if sweep.action is not Action.DELETE or not isinstance(files, Beneath) or files.accepts:
        return []
    return [it for it in trees_beneath(resolve(files.folder), context) if it.is_linked_worktree]


def _is_beside_the_point(sweep: Sweep, path: str, kind: Pool, access: Access) -> bool:
    if not isinstance(sweep.files, Matching) or sweep.action is Action.STAGE:
        return False
    if kind & Pool.TRACKED:
        # The guard's tracked files follow a worktree's branch. Only the shared tree's are in force.
        resets = sweep.action in (Action.DISCARD, Action.UNSTAGE) and not sweep.files.pathspecs
        return resets and access.is_private
    if path.startswith(f"{GATE_WORK}/"):
        # All else there, the gate makes anew.
        return halts.would_outlast_clean(access.repo) and findings.would_outlast_clean(access.repo)
    return path.startswith(nested_worktrees(access))  # Git spares those unless forced twice.


def _is_free_for_all(obstacle: Obstacle, kind: Pool, action: Action) -> bool:
    if action is Action.STAGE or obstacle.why is Why.GUARD_FILE or kind & Pool.TRACKED:
        return False
    if action is Action.DELETE and is_cache(obstacle.path):
        return True
    return kind is Pool.IGNORED and obstacle.spares_scratch


def _is_unfiltered(sweep: Sweep) -> bool:
    return isinstance(sweep.files, Matching) and sweep.files.accepts is None


def _problem(sweep: Sweep, survey: Survey, reach: Reach) -> str | None:
    verb, access = sweep.action.value, survey.access
    if reach.obstacles:
        at_least = "at least " * (len(reach.obstacles) >= _ENOUGH_OBSTACLES)
        return f"would {verb} {at_least}{files_in_the_way(reach.obstacles)}."
    if not _is_unfiltered(sweep) or not any(_is_blanket(s, access) for s in survey.doubtful):
        return None
    if sweep.action is Action.STAGE:
        return "would stage whatever anyone has written by the time it runs."
    if sweep.action is not Action.UNSTAGE and access.others_at_work:
        others = some_of([str(other) for other in access.others_at_work])
        return f"would {verb} whatever {others} may have written by the time it runs."
    return None


def _is_blanket(scope: Scope, access: Access) -> bool:
    """Whether a peer could put work in this scope between our check and the command."""
    if access.repo.is_linked_worktree or scope.shape in (Shape.NAME, Shape.GLOB):
        return False
    if access.has_to_itself(scope.path):
        return False
    return scope.shape is Shape.HERE or not scope.path or access.is_common_ground(scope.path)


def _remedy(sweep: Sweep, reach: Reach, access: Access, context: Context) -> str:
    if access.barrier:
        return where_to_work(access)
    command = sweep.instead or (_ADD if sweep.action is Action.STAGE else None)
    if reach.own and command:
        by_name = 0 if isinstance(sweep.files, Beneath) else FEW_NAMES
        line = scoped_command(command, reach.own, access, context, by_name=by_name)
        return f"{_REMEDIES.get(sweep.action, 'Run it on your own files')}: {line}"
    if sweep.action is Action.STASH and not command:
        if not reach.own:
            return "None of that is yours. To read a file as committed: git show HEAD:PATH"
        steps = (
            scoped_command(step, reach.own, access, context, by_name=FEW_NAMES)
            for step in (_ADD, _SET_ASIDE)
        )
        return f"To set your own work aside, commit it: {' && '.join(steps)}"
    only_the_guard = {it.why for it in reach.obstacles} == {Why.GUARD_FILE}
    if only_the_guard and command and command.before[:2] == ("git", "clean"):
        return f"Name what you want deleted: {command_line(command.before)} PATH…"
    if reach.obstacles:
        # To be given an unowned file would not help while others stand in the way too.
        firmest = min(reach.obstacles, key=lambda obstacle: obstacle.why is Why.UNASSIGNED)
        if firmest.why is Why.UNASSIGNED:
            firmest = _whole_folder(sweep, access) or firmest
        return way_forward(firmest, access)
    return "None of your files would change. Name the ones that you mean."


def _whole_folder(sweep: Sweep, access: Access) -> Obstacle | None:
    """The swept folder, if it could be assigned: one of its files would not be enough."""
    if not isinstance(sweep.files, Beneath) or not access.repo.holds(resolve(sweep.files.folder)):
        return None
    folder = access.repo.relative(resolve(sweep.files.folder))
    is_free = folder and not access.peers_in(folder)
    return Obstacle(f"{folder}/", Why.UNASSIGNED) if is_free else None


def _user_setting_in(sweep: Sweep, context: Context) -> str | None:
    """One of the user's own hook settings that lies in a folder being swept."""
    if not isinstance(sweep.files, Beneath) or "HOME" not in context.env:
        return None
    folder, accepts = resolve(sweep.files.folder).rstrip("/") + "/", sweep.files.accepts
    home = os.path.realpath(context.env["HOME"])
    for path in (f"{home}/{name}" for name in IN_HOME):
        reached = path.startswith(folder) and os.path.lexists(path)
        if reached and (accepts is None or accepts(path[len(folder) :])):
            return path
    return None
