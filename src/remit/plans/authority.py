"""Who may do what to a plan: whoever writes the code does not judge it, nor the other way round."""

from remit.errors import RemitError
from remit.identity import Caller, Kind
from remit.plans.ledger import HandedOff, Started
from remit.plans.model import Step
from remit.plans.progress import Progress
from remit.sessions import authors
from remit.text import printable


def is_coordinator(progress: Progress, caller: Caller) -> bool:
    """By the plan's name for it, or by its role in any of the plan's repositories."""
    if caller.kind is not Kind.NAMED:
        return False
    if caller.name == progress.plan.coordinator:
        return not any(caller.descent)
    from remit.rules.access import Access  # It is slow to import, and a person needs no role.

    repos = [progress.home]
    for repository in progress.plan.repositories:
        try:
            repos.append(progress.repo(repository.name))
        except RemitError:
            continue  # A handoff in CI has only its own.
    return any(repo.uses_remit and Access(repo, caller).governs for repo in repos)


def governs(progress: Progress, caller: Caller) -> bool:
    return caller.is_person or is_coordinator(progress, caller)


def require_governor(progress: Progress, caller: Caller, verb: str, command: str) -> None:
    if not governs(progress, caller):
        raise RemitError(
            f"only a person or the coordinator ({printable(progress.plan.coordinator)}) may "
            f"{verb}, and you are {caller}.\nAsk one of them to run: {command}"
        )


def implements(progress: Progress, caller: Caller, step: Step) -> bool:
    """Whether the pinned candidate is the caller's work."""
    work: list[HandedOff | Started | None] = [progress.handoff(step), *progress.all(Started, step)]
    return caller.kind is not Kind.UNIDENTIFIED and any(it and it.by == caller.key for it in work)


def refuse_coordinator(progress: Progress, caller: Caller, verb: str) -> None:
    """For the commands that belong to an implementer."""
    if is_coordinator(progress, caller):
        raise RemitError(
            f"{caller} coordinates this plan, and so may not {verb}: it would judge its own code.\n"
            "Give the step to another session."
        )


def coordinators_commits(progress: Progress, step: Step, base: str, candidate: str) -> list[str]:
    """Those of a candidate's commits that the coordinator's session is known to have made."""
    repo, tips = progress.repo(step.repository), progress.target(step.repository).tips
    commits = repo.git.run("rev-list", candidate, "--not", base, *tips, "--").split()
    made = ((commit, authors.author_of(repo, commit)) for commit in commits)
    return [commit for commit, author in made if author and is_coordinator(progress, author)]


def require_others_work(progress: Progress, step: Step) -> None:
    handoff = progress.handoff(step)
    if handoff and (own := coordinators_commits(progress, step, handoff.base, handoff.candidate)):
        raise RemitError(
            f"the coordinator made commit {own[0][:7]} of {step.name}, and may not edit the code "
            "that it judges. Have an implementer make that change, and hand off again."
        )
