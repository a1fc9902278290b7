"""The task that an agent is handed: everything that it needs, from one version of the plan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from remit.errors import UsageError
from remit.plans.model import Flag, Plan, Step
from remit.text import command_line, did_you_mean, printable


@dataclass(frozen=True)
class Envelope:
    change_id: str
    plan_file: str
    plan_commit: str | None
    """None for a draft."""
    coordinator: str
    step: str
    repository: str
    base: str | None
    builds_on: str | None
    contract_revision: str
    merge_after: tuple[str, ...]
    deploy_after: tuple[str, ...]
    remove_after: str | None
    """What this step, being a clean-up, waits for."""
    owns: tuple[str, ...]
    allow: tuple[str, ...]
    closed_contracts: dict[str, str]
    """Each contract file here that is not this step's, with its owner."""
    forbidden: tuple[str, ...]
    invariants: tuple[str, ...]
    compatibility: dict[str, tuple[str, ...]]
    flags: tuple[Flag, ...]
    accept: tuple[str, ...]
    proofs: tuple[str, ...]
    answers: tuple[tuple[str, str], ...]
    handoff: str
    ask: str


def steps_named(plan: Plan, name: str) -> list[Step]:
    """A repository's steps, or the one step that has this name."""
    if steps := [it for it in plan.steps if it.name == name] or plan.steps_of(name):
        return steps
    if any(it.name == name for it in plan.repositories):
        raise UsageError(f"the plan's sequence has no step in {name}")
    known = [it.name for it in plan.repositories] + [it.name for it in plan.steps]
    advice = did_you_mean(name, known) or f" It has {', '.join(known)}."
    raise UsageError(f"the plan has no repository or step {printable(name)}.{advice}")


def command_for(verb: str, plan: Plan, step: Step, *rest: str) -> str:
    return command_line(["remit", "plan", verb, str(plan.file), step.name, *rest])


def envelope_of(
    plan: Plan, step: Step, base: str | None, answers: Iterable[tuple[str, str]] = ()
) -> Envelope:
    own = plan.repository(step.repository)
    others = (
        f"{decision}, which {other.name} owns"
        for other in plan.repositories
        if other != own
        for decision in other.owns
    )
    return Envelope(
        change_id=plan.change_id,
        plan_file=str(plan.file),
        plan_commit=plan.commit,
        coordinator=plan.coordinator,
        step=step.name,
        repository=step.repository,
        base=base,
        builds_on=step.builds_on,
        contract_revision=plan.contract_revision,
        merge_after=step.merge_after,
        deploy_after=step.deploy_after,
        remove_after=plan.remove_after.name if step.cleanup and plan.remove_after else None,
        owns=own.owns,
        allow=step.allow,
        closed_contracts={it.path: it.owner for it in plan.contracts_closed_to(step)},
        forbidden=(*plan.forbidden, *own.forbidden, *others),
        invariants=plan.invariants,
        compatibility=dict(plan.compatibility),
        flags=plan.flags,
        accept=step.accept,
        proofs=step.proofs,
        answers=tuple(answers),
        handoff=command_for("handoff", plan, step),
        ask=command_for("ask", plan, step, "QUESTION"),
    )


def lines_of(task: Envelope) -> Iterator[str]:
    yield f"Task: the step {task.step} of {task.change_id}"
    yield ""
    version = f"at {task.plan_commit}" if task.plan_commit else "(an uncommitted draft)"
    earlier = task.builds_on and f"the candidate of {task.builds_on}"
    facts = {
        "Plan": f"{task.plan_file} {version}",
        "Coordinator": task.coordinator,
        "Repository": task.repository,
        "Base": ", ".join(filter(None, [task.base, earlier])) or "the target branch",
        "Contract revision": task.contract_revision,
        "Merges after": ", ".join(task.merge_after),
        "Deploys after": ", ".join(task.deploy_after),
        "Locked until": task.remove_after,
    }
    yield from (f"{label + ':':19}{printable(text)}" for label, text in facts.items() if text)
    for title, items, if_none in _sections(task):
        if listed := list(items) or ([if_none] if if_none else []):
            yield ""
            yield f"{title}:"
            for item in listed:
                # Indented, so that no text of the plan's can pass for a heading.
                first, *rest = map(printable, item.expandtabs(4).split("\n"))
                yield from (f"  - {first}", *(f"    {line}" for line in rest))
    yield ""
    yield "Expected handoff:"
    yield "  Commit on top of the base, within the allowed paths. Do not merge or deploy. Then run"
    yield "  this, and report the base, candidate, changed paths and results that it prints:"
    yield f"    {task.handoff}"
    yield ""
    yield "If the plan is silent or wrong:"
    yield "  Do not choose for yourself. Ask, adding --revision to propose a change, and stop:"
    yield f"    {task.ask}"


def _sections(task: Envelope) -> Iterator[tuple[str, Iterable[str], str]]:
    closed = (f"{path}, which {owner} owns" for path, owner in task.closed_contracts.items())
    budget = (
        f"{dimension.replace('_', ' ')}: {text}"
        for dimension, texts in task.compatibility.items()
        for text in texts
    )
    flags = (
        f"{flag.name}, which {flag.owner} removes after {flag.remove_after.name}"
        for flag in task.flags
    )
    yield "Your decisions", task.owns, ""
    yield "Allowed paths (gitignore patterns)", task.allow, "(none)"
    yield "Contract files that you may not change", closed, ""
    yield "Forbidden decisions", task.forbidden, "(the plan names none)"
    yield "Invariants", task.invariants, "(the plan names none)"
    yield "Compatibility budget", budget, ""
    yield "Flags", flags, ""
    yield "Acceptance commands", task.accept, "(the plan names none)"
    yield "Proofs that follow the handoff", task.proofs, ""
    yield "Answered questions", (f"{asked}\nAnswer: {answer}" for asked, answer in task.answers), ""
