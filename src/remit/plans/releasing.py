"""Deploying and observing, by the user's own commands."""

from collections.abc import Iterator

from remit.plans import evidence, order
from remit.plans.evidence import Combination
from remit.plans.ledger import Deployed, Observed, RemovalChecked
from remit.plans.model import Step
from remit.plans.progress import Progress, State
from remit.plans.running import variable_for
from remit.plans.verifying import Outcome, Work


def deploy(work: Work, only: Step | None) -> Iterator[Outcome]:
    """One step, even for a second time, or else each that is due."""
    progress = work.progress
    work.require_governor("deploy", [only] if only else [])
    with work.turn("deploy"):
        left = [only] if only else [it for it in progress.plan.steps if not progress.deployment(it)]
        if not left:
            work.say("remit: every step is deployed already")
        tried = False
        while step := next((it for it in left if not order.deploy_waits(progress, it)), None):
            left.remove(step)
            tried = True
            yield _deploy(work, step)
        for step in left:
            if not tried or (progress.landing(step) and not step.deploy):
                waits = order.deploy_waits(progress, step)
                yield Outcome(step.name, False, order.refusal("deployed", waits))


def _deploy(work: Work, step: Step) -> Outcome:
    progress = work.progress
    commit, candidate = progress.landing(step) or "", progress.candidate(step) or ""
    # Steps with no order between them meet here for the first time, and a forge runs no proof.
    coming = {**_running(progress), step.repository: (commit,)}
    if failures := work.prove(step, coming, "deploy"):
        return Outcome(step.name, False, "is not deployed: " + "\n".join(failures))
    progress.refresh()
    if waits := order.deploy_waits(progress, step):
        return Outcome(step.name, False, order.refusal("deployed", waits))
    progress.pin(step.repository, commit)
    run, release = progress.runner(work.say).for_last_line(step.deploy or "", step, commit)
    record = Deployed(
        step=step.name,
        candidate=candidate,
        commit=commit,
        release=release if run.passed else "",
        run=run,
    )
    if progress.add(record, work.caller).passed:
        return Outcome(step.name, True, f"is deployed as {release}")
    silent = "its command printed no release identifier. Have it print one as its last line."
    why = silent if run.passed else work.failure("its command", run)
    return Outcome(step.name, False, f"is not deployed: {why}")


def _live(progress: Progress) -> dict[str, Deployed]:
    """Each repository's last release."""
    repositories = {step.name: step.repository for step in progress.plan.steps}
    releases = (it for it in progress.all(Deployed) if it.passed and it.step in repositories)
    return {repositories[release.step]: release for release in releases}


def _running(progress: Progress) -> Combination:
    live = {name: (release.commit,) for name, release in _live(progress).items()}
    return {**evidence.combine([], {}, progress.bases()), **live}


def observe(work: Work, only: Step | None) -> Iterator[Outcome]:
    """One step, or else each that is deployed and not yet observed, and then `remove_after`."""
    progress = work.progress
    work.require_governor("observe", [only] if only else [])
    with work.turn("observe"):
        due = [it for it in progress.plan.steps if progress.state(it) is State.DEPLOYED]
        for step in [only] if only else due:
            yield _observe(work, step)
        condition = progress.plan.remove_after
        if only:
            return
        early = [it.name for it in progress.before_cleanup() if not progress.deployment(it)]
        if condition and progress.removal_is_open() and not early:
            yield _check_removal(work, condition.name, condition.run)
        elif not due and early:
            waits = [f"the deployment of {name}" for name in early]
            name = condition.name if condition else progress.plan.change_id
            yield Outcome(name, False, order.refusal("observed", waits))
        elif not due:
            work.say("remit: all that is deployed has been observed already")


def _observe(work: Work, step: Step) -> Outcome:
    progress, deployed = work.progress, work.progress.deployment(step)
    if (waits := order.observe_waits(progress, step)) or not deployed:
        return Outcome(step.name, False, order.refusal("observed", waits))
    inputs, runner = progress.observation_inputs(step), progress.runner(work.say)
    run = runner.in_repository(
        step.observe or "", step, deployed.commit, REMIT_RELEASE=deployed.release
    )
    progress.add(Observed(step=step.name, inputs=inputs, run=run), work.caller)
    if run.passed:
        return Outcome(step.name, True, "is observed")
    return Outcome(step.name, False, f"is not observed: {work.failure('its command', run)}")


def _check_removal(work: Work, name: str, command: str | None) -> Outcome:
    """It is run anew each time: what it looks at changes without any commit."""
    progress = work.progress
    if not command:
        return Outcome(name, False, f"has no command. In the plan, {progress.removal().why}")
    inputs = progress.removal_inputs(command)
    commits = {repository: commit for repository, (commit,) in _running(progress).items()}
    releases = {variable_for("RELEASE", it): live.release for it, live in _live(progress).items()}
    run = progress.runner(work.say).in_plan_folder(command, None, commits, **releases)
    progress.add(RemovalChecked(inputs=inputs, run=run), work.caller)
    if run.passed:
        return Outcome(name, True, "holds, so clean-up is unlocked")
    return Outcome(name, False, f"does not hold: {work.failure('its command', run)}")
