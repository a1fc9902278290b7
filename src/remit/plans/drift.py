"""Where a candidate stands: against its base, and against a target that may have moved."""

import posixpath
from dataclasses import dataclass, field

from remit.errors import RemitError
from remit.gate.checkout import drafting_git
from remit.ownership.guard_files import is_evidence
from remit.plans import tasks
from remit.plans.model import Step
from remit.plans.progress import Progress
from remit.plans.targets import Target
from remit.text import command_line, count, printable


@dataclass
class Drift:
    base: str
    target: str
    tip: str
    merge_base: str | None
    on_target: bool
    """The target has the candidate already."""
    moved: bool
    """The target has commits that the base lacks."""
    changed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def measure(progress: Progress, step: Step, candidate: str) -> Drift:
    """A shallow clone can only be wrong about a refusal, so then it is asked for its history."""
    repo = progress.repo(step.repository)
    shallow = (repo.common_dir / "shallow").exists()
    try:
        drift = _measure(progress, step, candidate)
        if not (shallow and drift.problems):
            return drift
    except RemitError:
        if not shallow:
            raise
    everything = "+refs/heads/*:refs/remotes/origin/*"
    fetch = ["git", "-C", str(repo.root), "fetch", "--unshallow", "origin", everything]
    raise RemitError(
        f"{printable(str(repo.root))} is a shallow clone, whose history cannot show what the "
        f"candidate is built on.\nFetch the rest: {command_line(fetch)}"
    )


def _measure(progress: Progress, step: Step, candidate: str) -> Drift:
    target = progress.target(step.repository, candidate)
    git, name = target.repo.git, printable(target.name)
    tip = next((it for it in target.tips if not target.contains(candidate, it)), target.tips[0])
    fork = git.run("merge-base", tip, candidate, ok=(0, 1)) or None
    if (base := progress.base(step)) is None:
        raise RemitError(f"{step.name} builds on {step.builds_on}, which has no green handoff.")
    if not (step.base or step.builds_on or target.contains(candidate, base)):
        base = fork or base
    on_target = any(target.contains(it, candidate) for it in target.tips)
    drift = Drift(base, target.name, tip, fork, on_target, moved=not target.contains(base, tip))
    # After a squash on a forge, the step before is on the target under another id.
    landing = step.builds_on and progress.landing(progress.plan.step(step.builds_on))
    floor = next((it for it in (landing, base) if it and target.contains(candidate, it)), None)
    if not (fork and floor):
        rebase = command_line(["git", "rebase", base[:12]])
        drift.problems.append(f"it is not built on the base, {base[:12]}. Move it there: {rebase}")
        return drift
    if not (step.builds_on or any(target.contains(it, base) for it in target.tips)):
        drift.problems.append(
            f"the plan's base is not on {name}, so a merge would bring in more than this step. "
            "Ask for the plan's `base` or `target` to be corrected."
        )
    if on_target:
        drift.changed = _own_changes(progress, step, git.changed_between(floor, candidate))
        if drift.changed:
            drift.notes.append(f"{name} has this commit already, ahead of any proof")
    else:
        drift.changed = _changes(target, floor, fork, candidate)
        _judge_movement(progress, step, target, drift, candidate)
    if not drift.changed:
        drift.problems.append("it changes nothing. Commit the work, or name it with --candidate.")
    return drift


def _changes(target: Target, floor: str, fork: str, candidate: str) -> list[str]:
    """What the candidate adds both to its base and to what it has taken in from the target."""
    git = drafting_git(target.repo)
    if target.contains(fork, floor):
        return git.changed_between(fork, candidate)
    before = floor if target.contains(floor, fork) else git.merged_tree(floor, fork)
    return git.changed_between(before, candidate)


def _judge_movement(
    progress: Progress, step: Step, target: Target, drift: Drift, candidate: str
) -> None:
    git, name = target.repo.git, printable(target.name)
    merged = [it for it in progress.plan.steps_of(step.repository) if progress.landing(it)]
    known = filter(None, [candidate, *map(progress.candidate, merged)])
    options = "--first-parent", "--parents", "--ignore-missing"
    lacking = git.run("rev-list", *options, *target.tips, "--not", *known, "--").splitlines()
    landings, shares_home = set(map(progress.landing, merged)), tasks.plan_file_in(progress, step)
    foreign = [
        commit
        for commit, *parents in map(str.split, lacking)
        if commit not in landings
        and not (
            shares_home
            and parents
            and not _own_changes(progress, step, git.changed_between(parents[0], commit))
        )
    ]
    if foreign:
        ref = target.name if drift.tip == target.local else drift.tip[:12]
        drift.problems.append(
            f"{name} has moved, by {count(len(foreign), 'commit')} that the candidate lacks. "
            f"Rebase it, and hand off again: {command_line(['git', 'rebase', ref])}"
        )
    elif not target.contains(candidate, drift.tip):
        drift.notes.append(f"{name} has moved only by this plan's own commits")
    elif drift.moved:
        drift.notes.append(f"{name} has moved past the base, and the candidate is built on its tip")


def _own_changes(progress: Progress, step: Step, paths: list[str]) -> list[str]:
    """Without the plan's own files, if it is kept in this repository."""
    if not (plan := tasks.plan_file_in(progress, step)):
        return paths
    folder = f"{posixpath.dirname(plan)}/"
    return [it for it in paths if not (it == plan or it.startswith(folder) or is_evidence(it))]
