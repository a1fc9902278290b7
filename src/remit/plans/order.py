"""What may happen to each step now, and what the rest waits for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from remit.plans.model import Step
from remit.plans.progress import Progress, State
from remit.text import command_line


@dataclass(frozen=True)
class Move:
    step: str
    verb: str
    command: str
    waits_for: list[str]
    """Empty if it may be made now."""


def command(progress: Progress, verb: str, *words: str) -> str:
    return command_line(["remit", "plan", verb, progress.file_name, *words])


def refusal(participle: str, waits: Sequence[str]) -> str:
    return f"cannot be {participle} yet. It waits for:" + "".join(f"\n- {it}" for it in waits)


def evidence_waits(progress: Progress, step: Step) -> list[str]:
    if not (local := progress.local(step)).stands:
        return [f"a green handoff ({local.why})"]
    if unready := progress.unready_for(step):
        return [f"a green handoff of {name}" for name in unready]
    return [f"a green proof ({piece})" for piece in progress.proofs(step) if not piece.stands]


def merge_waits(progress: Progress, step: Step, ahead: Collection[str] = ()) -> list[str]:
    """`ahead` names the steps that the same train would merge first."""
    waits = [
        f"the merge of {name}"
        for name in step.merge_after
        if name not in ahead and not progress.landing(progress.plan.step(name))
    ]
    waits += progress.blocks(step) + evidence_waits(progress, step)
    if progress.candidate(step) and not (approval := progress.approval(step)).stands:
        waits.append(f"approval ({approval.why})")
    return waits


def deploy_waits(progress: Progress, step: Step) -> list[str]:
    plan, landing = progress.plan, progress.landing(step)
    waits = [] if landing else ["its own merge"]
    earlier = list(step.deploy_after)
    for other in plan.steps_of(step.repository):
        if not landing or other == step or not (theirs := progress.landing(other)):
            continue
        # A release has all that was merged before it, and would undo all that was merged since.
        if theirs == landing:
            waits += _waits_of_passenger(progress, other)
        elif progress.target(step.repository).contains(landing, theirs):
            earlier.append(other.name)
        elif progress.deployment(other):
            waits.append(f"a new candidate, since this release would undo {other.name}")
    due = (name for name in dict.fromkeys(earlier) if not progress.deployment(plan.step(name)))
    waits += [f"the deployment of {name}" for name in due] + progress.blocks(step)
    return waits + _lack("deploy", step.deploy, step)


def _waits_of_passenger(progress: Progress, other: Step) -> list[str]:
    """A forge can merge two steps in one commit, and then to deploy one is to deploy both."""
    if progress.deployment(other):
        return []
    needs = (progress.plan.step(name) for name in other.deploy_after)
    apart = (it for it in needs if progress.landing(it) != progress.landing(other))
    waits = [f"the deployment of {it.name}" for it in apart if not progress.deployment(it)]
    because = f", since {other.name} was merged in the same commit"
    return [wait + because for wait in waits + progress.blocks(other)]


def observe_waits(progress: Progress, step: Step) -> list[str]:
    waits = [] if progress.deployment(step) else ["its own deployment"]
    return waits + _lack("observe", step.observe, step)


def _lack(key: str, given: str | None, step: Step) -> list[str]:
    return [] if given else [f"a command: add `{key}: COMMAND` to {step.repository} in the plan"]


def moves(progress: Progress) -> list[Move]:
    """The next move of each step that has one left, and of the condition for clean-up."""
    found: list[Move] = []
    train: list[str] = []
    for step in progress.plan.steps:
        if (state := progress.state(step)) is State.OBSERVED:
            continue
        verb, waits = _next(progress, step, train)
        words = [step.name]
        if verb == "approve":
            words += ["--candidate", (progress.candidate(step) or "")[:12]]
        if state is State.MERGEABLE and not waits:
            train.append(step.name)
            ahead = progress.with_earlier([step], "merge_after")
            words = [it.name for it in ahead if it.name in train]
        found.append(Move(step.name, verb, command(progress, verb, *words), waits))
    condition = progress.plan.remove_after
    if condition and progress.removal_is_open() and not (removal := progress.removal()).stands:
        early = (it.name for it in progress.before_cleanup() if not progress.deployment(it))
        waits = [f"the deployment of {name}" for name in early]
        waits += [] if condition.run else [f"a command: {removal.why}"]
        found.append(Move(condition.name, "observe", command(progress, "observe"), waits))
    return found


def _next(progress: Progress, step: Step, train: Collection[str]) -> tuple[str, list[str]]:
    match progress.state(step):
        case State.PLANNED:
            return "start", progress.start_waits(step)
        case State.IMPLEMENTING:
            return "handoff", progress.start_waits(step)
        case State.LOCALLY_VERIFIED:
            waits = [f"a green handoff of {name}" for name in progress.unready_for(step)]
            bare = [name for name in step.proofs if not progress.plan.proof(name).run]
            waits += [f"a command: write `{{name: {name}, run: COMMAND}}`" for name in bare]
            return "verify", waits if progress.plan.proofs else evidence_waits(progress, step)
        case State.INTEGRATION_VERIFIED if not progress.approval(step).stands:
            return "approve", []
        case State.MERGED:
            return "deploy", deploy_waits(progress, step)
        case State.DEPLOYED:
            return "observe", observe_waits(progress, step)
        case _:
            return "merge", merge_waits(progress, step, train)
