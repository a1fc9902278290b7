"""Handing a step off: its commit is checked against the plan, tested, and pinned."""

from dataclasses import dataclass

from remit.errors import RemitError, UsageError
from remit.git import literal
from remit.identity import Caller
from remit.ownership.guard_files import is_evidence
from remit.plans import authority, questions, tasks
from remit.plans.drift import Drift, measure
from remit.plans.ledger import HandedOff
from remit.plans.model import Step
from remit.plans.progress import Progress
from remit.repo import Repo
from remit.text import Say, printable, quote, some_of


@dataclass(frozen=True)
class Outcome:
    record: HandedOff
    source: str
    """What named the candidate."""
    drift: Drift
    undeclared: dict[str, str]
    """Each path that the step may not change, with the reason."""


def hand_off(
    progress: Progress,
    step: Step,
    caller: Caller,
    *,
    revision: str | None,
    here: Repo | None,
    say: Say,
) -> Outcome:
    progress.require_sound()
    authority.refuse_coordinator(progress, caller, "hand a step off")
    if progress.landing(step):
        raise RemitError(f"{step.name} is merged already. Further work takes a new step.")
    questions.require_unblocked(progress, step, progress.blocks(step))
    candidate, source = _candidate(progress, step, revision, here, say)
    drift = measure(progress, step, candidate)
    undeclared = _undeclared(progress, step, candidate, drift.changed)
    inputs = progress.local_inputs(step)
    tested = step.accept and not (drift.problems or undeclared)
    record = HandedOff(
        step=step.name,
        candidate=candidate,
        base=drift.base,
        inputs=inputs,
        target=drift.target,
        changed=tuple(drift.changed),
        undeclared=tuple(undeclared),
        problems=tuple(drift.problems),
        runs=progress.runner(say).accept(step, candidate) if tested else (),
    )
    return Outcome(progress.add(record, caller), source, drift, undeclared)


def _candidate(
    progress: Progress, step: Step, revision: str | None, here: Repo | None, say: Say
) -> tuple[str, str]:
    repo, own = progress.repo(step.repository), tasks.worktree_of(progress, step)
    beside = here if here and here.common_dir == repo.common_dir else None
    if step.repository in dict(progress.plan.paths):
        tree = repo
    elif own and own.exists:
        tree = own.repo
    else:
        tree = beside or repo
    where = printable(str(tree.root))
    commit = tree.git.resolve(revision or "HEAD")
    if not (commit := commit and tree.git.resolve(f"{commit}^{{commit}}")):
        raise UsageError(f"{quote(revision or 'HEAD')} is not a commit in {where}")
    if commit == tree.git.resolve("HEAD"):
        paths = dict.fromkeys(it.path for it in tree.git.status() if not is_evidence(it.path))
        if paths:
            say(f"remit: uncommitted, and so not handed off: {some_of(list(paths))}")
    return commit, f"{printable(revision or 'HEAD')} in {where}"


def _undeclared(progress: Progress, step: Step, candidate: str, paths: list[str]) -> dict[str, str]:
    task, git = tasks.task_of(progress, step), progress.repo(step.repository).git
    plan, found = tasks.plan_file_in(progress, step), {}
    for path in paths:
        if path == plan and not git.changed_between(progress.plan_commit, candidate, literal(path)):
            continue  # It carries the very plan that it is judged by.
        if owner := task.contract_owner(path):
            found[path] = f"only {owner} may change it"
        elif is_evidence(path):
            found[path] = "a plan's evidence is no part of a step"
        elif not task.allows(path):
            found[path] = "outside `allow`"
    return found
