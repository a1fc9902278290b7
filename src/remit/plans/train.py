"""The merge train: each candidate is tested with those ahead, on the very commit that then lands.

The train keeps no state of its own. Git shows what has landed and the ledger what has passed, so
one that was killed goes on when it is run again.
"""

import os
from collections.abc import Iterator, Sequence

from remit.commits import locks, queue
from remit.errors import BusyError, RemitError
from remit.git import GitError
from remit.plans import authority, evidence, order, targets
from remit.plans.evidence import Combination
from remit.plans.ledger import Tried
from remit.plans.model import Step
from remit.plans.progress import Progress
from remit.plans.targets import Target
from remit.plans.verifying import Outcome, Work
from remit.repo import Repo
from remit.text import printable, quote, some_of
from remit.worktrees import finding, landing

_ROUNDS = 5


def merge(work: Work, chosen: Sequence[Step], *, push: bool) -> Iterator[Outcome]:
    """The chosen steps, or all that are mergeable."""
    progress = work.progress
    work.require_governor("merge", chosen)
    with work.turn("merge"):
        stopped: set[str] = set()
        held, moved = [], False
        for step in progress.with_earlier(chosen or progress.plan.steps, "merge_after"):
            merged = progress.landing(step)
            if chosen and step not in chosen and not merged:
                continue
            if behind := stopped.intersection(step.merge_after):
                outcome = Outcome(step.name, False, f"is stopped behind {some_of(sorted(behind))}")
            elif not merged and (waits := order.merge_waits(progress, step)):
                held.append(Outcome(step.name, False, order.refusal("merged", waits)))
                continue
            elif merged and step not in chosen and not (push and _is_unpushed(progress, step)):
                continue
            else:
                outcome = _advance(work, step, push=push)
            moved = True
            stopped.update([] if outcome.ok else [step.name])
            yield outcome
        if chosen or not moved:
            yield from held
        if not (moved or held):
            work.say("remit: every step is merged already")


def _advance(work: Work, step: Step, *, push: bool) -> Outcome:
    progress, text = work.progress, "is merged already"
    target = progress.target(step.repository).name
    try:
        if not progress.landing(step):
            text = f"is merged into {target} as {_test_and_land(work, step)[:7]}"
        if push and _is_unpushed(progress, step):
            _push(progress, step)
            text += ", and pushed"
    except BusyError:
        raise
    except RemitError as error:
        progress.refresh()
        so_far = f"{text}, but not pushed" if progress.landing(step) else "is not merged"
        return Outcome(step.name, False, f"{so_far}: {error}")
    return Outcome(step.name, True, text)


def _test_and_land(work: Work, step: Step) -> str:
    progress = work.progress
    for _ in range(_ROUNDS):
        authority.require_others_work(progress, step)
        target, candidate = progress.target(step.repository), progress.candidate(step)
        commit = _accepted(work, step, _tip(progress, step, target))
        if failures := work.prove(step, _with_those_ahead(progress, step, commit), "merge"):
            raise RemitError("\n".join(failures))
        # Tests take time, in which a question or another candidate may have come.
        progress.refresh()
        progress.require_sound()
        if merged := progress.landing(step):
            return merged
        if waits := order.merge_waits(progress, step):
            raise RemitError(f"it now waits for {'; '.join(waits)}")
        unmoved = progress.target(step.repository).tips == target.tips
        if unmoved and progress.candidate(step) == candidate and _land(work, target, commit):
            progress.refresh()
            return commit
        work.say(f"remit: {printable(target.name)} has moved, so {step.name} is tested again")
        progress.refresh()
    raise BusyError(f"{printable(target.name)} keeps moving. Run the command again.")


def _tip(progress: Progress, step: Step, target: Target) -> str:
    if len(target.tips) > 1:
        raise RemitError(
            f"{target.name} and its copy on {target.upstream[0]} each have commits that the other "
            f"lacks. Join them: git -C {quote(str(progress.repo(step.repository).root))} pull "
            "--no-rebase"
        )
    return target.tips[0]


def _accepted(work: Work, step: Step, onto: str) -> str:
    """The commit that would land, once `accept` has passed on it."""
    progress, target = work.progress, work.progress.target(step.repository)
    candidate, inputs = progress.candidate(step) or "", progress.local_inputs(step)
    tries = [it for it in progress.all(Tried, step) if (it.candidate, it.onto) == (candidate, onto)]
    last = tries[-1] if tries and target.repo.git.resolve(f"{tries[-1].commit}^0") else None
    if last and last.passed and last.inputs == inputs:
        return last.commit
    commit, conflicts = (last.commit, ()) if last else _merged(progress, step, onto, candidate)
    # The handoff has run them on the candidate itself.
    runs = progress.runner(work.say).accept(step, commit) if commit not in ("", candidate) else ()
    record = Tried(
        step=step.name,
        candidate=candidate,
        onto=onto,
        commit=commit,
        inputs=inputs,
        conflicts=conflicts,
        runs=runs,
    )
    progress.add(record, work.caller)
    if conflicts:
        raise RemitError(
            f"it conflicts with {target.name} in {some_of(conflicts)}. Have its implementer "
            "resolve that, and hand off again."
        )
    if not record.passed:
        raise RemitError(work.failure(f"on top of {target.name}, `{runs[-1].command}`", runs[-1]))
    return commit


def _merged(
    progress: Progress, step: Step, onto: str, candidate: str
) -> tuple[str, tuple[str, ...]]:
    target, base = progress.target(step.repository), progress.base(step) or onto
    if target.contains(candidate, onto):
        return candidate, ()
    squashed = base if step.builds_on and not target.contains(onto, base) else None
    tree, conflicts = targets.merged_tree(target.repo.git, onto, candidate, squashed)
    if conflicts:
        return "", conflicts
    message = f"Merge {step.name} of {progress.plan.change_id}"
    parents = "-p", onto, "-p", candidate
    commit = target.repo.git.run("commit-tree", *parents, "-m", message, tree)
    progress.pin(step.repository, commit)
    return commit, ()


def _with_those_ahead(progress: Progress, step: Step, commit: str) -> Combination:
    """Each merged step brings along those that are deployed before it, or it could not run."""

    def can_join(other: Step) -> bool:
        return other == step or bool(
            progress.landing(other)
            or (other.repository != step.repository and progress.candidate(other))
        )

    merged = (it for it in progress.plan.steps if progress.landing(it))
    ahead = [it for it in merged if all(map(can_join, progress.with_earlier([it])))]
    steps = progress.with_earlier([*ahead, step])
    commits = {it.name: progress.landing(it) or progress.candidate(it) or "" for it in steps}
    return {**evidence.combine(steps, commits, progress.bases()), step.repository: (commit,)}


def _land(work: Work, target: Target, commit: str) -> bool:
    """False if the branch is no longer where it was."""
    reason, old = f"remit plan merge {work.progress.plan.change_id}", target.local
    if old and (tree := _tree_on(target)):
        with queue.turn(tree, work.caller, locks.deadline_of(tree)):
            if verb := finding.unfinished_operation(tree):
                raise RemitError(f"a `git {verb}` is under way in {tree.root}. End that first.")
            return landing.fast_forward(tree, target.ref, old, commit, reason)
    git = target.repo.git.without_hooks()
    try:
        git.run("update-ref", "-m", reason, target.ref, commit, old or "")
    except GitError:
        if git.resolve(target.ref) == old:
            raise
        return False
    return True


def _tree_on(target: Target) -> Repo | None:
    """The working tree in which the target is checked out, or being rebased."""
    lines = target.repo.git.records("worktree", "list", "--porcelain", "-z")
    folders = (line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))
    trees = (Repo.find(it, target.repo.env) for it in folders if os.path.exists(f"{it}/.git"))
    return next((tree for tree in trees if finding.ref_of(tree) == target.ref), None)


def _is_unpushed(progress: Progress, step: Step) -> bool:
    target = progress.target(step.repository)
    return not (target.fetched and target.contains(target.fetched, progress.landing(step) or ""))


def _push(progress: Progress, step: Step) -> None:
    """Only as far as this step, and never by force."""
    target = progress.target(step.repository)
    remote, ref = target.upstream
    git = target.repo.git.with_env(GIT_TERMINAL_PROMPT="0")
    git.run("push", "--quiet", "--no-follow-tags", "--", remote, f"{progress.landing(step)}:{ref}")
    progress.refresh()
