"""Which step a command means, what it may change, and where its work is done."""

import re
from contextlib import suppress

from remit.errors import RemitError
from remit.ownership.allowlist import literal_pattern
from remit.plans.envelope import command_for, steps_named
from remit.plans.manifest import repo_of
from remit.plans.model import Plan, Step
from remit.plans.progress import Progress
from remit.repo import Repo
from remit.sessions import worktrees
from remit.sessions.tasks import Task
from remit.sessions.worktrees import Worktree


def step_meant(progress: Progress, name: str, here: Repo | None) -> Step:
    """Of a repository's steps, the one whose worktree this is, or the first that is not merged."""
    steps = steps_named(progress.plan, name)
    own = (step for step in steps if here and is_for(here, progress.plan, step))
    unmerged = (step for step in steps[:-1] if not progress.landing(step))
    return next(own, None) or next(unmerged, steps[-1])


def is_other_clone(here: Repo, plan: Plan, repository: str) -> bool:
    """Whether `here` has that repository's base commit, and is nothing that the plan names."""
    base = plan.repository(repository).base or ""
    if not (re.fullmatch("[0-9a-f]{7,}", base) and here.git.resolve(f"{base}^{{commit}}")):
        return False
    for known in plan.repositories:
        with suppress(RemitError):
            if repo_of(plan, known.name, here.env).common_dir == here.common_dir:
                return False
    return True


def task_of(progress: Progress, step: Step) -> Task:
    plan = progress.plan
    closed = {contract.path: contract.owner for contract in plan.contracts_closed_to(step)}
    if name := plan_file_in(progress, step):
        closed[literal_pattern(name)] = plan.coordinator
    commands = {verb: command_for(verb, plan, step) for verb in ("envelope", "start", "handoff")}
    commands["ask"] = command_for("ask", plan, step, "QUESTION")
    folds_case = progress.repo(step.repository).folds_case
    return Task(str(plan.file), step.name, list(step.allow), closed, commands, folds_case)


def plan_file_in(progress: Progress, step: Step) -> str | None:
    """The plan's path, if it is kept in the step's own repository."""
    same = progress.home.common_dir == progress.repo(step.repository).common_dir
    return progress.home.relative(str(progress.plan.file)) if same else None


def worktree_of(progress: Progress, step: Step) -> Worktree | None:
    trees = worktrees.all_of(progress.repo(step.repository))
    return next((tree for tree in trees if is_for(tree.repo, progress.plan, step)), None)


def is_for(tree: Repo, plan: Plan, step: Step) -> bool:
    task = Task.of(tree)
    return task is not None and (task.plan, task.step) == (str(plan.file), step.name)
