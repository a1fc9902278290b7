"""Running the seam proofs, and approving what they have passed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Literal

from remit.commits import locks
from remit.errors import BusyError, RemitError
from remit.identity import Caller
from remit.plans import authority, order, targets
from remit.plans.evidence import Combination
from remit.plans.ledger import Approved, Proved, Run
from remit.plans.model import Proof, Step
from remit.plans.progress import Progress, State
from remit.plans.running import ENVIRONMENT_VARIABLE
from remit.text import Say, some_of


@dataclass(frozen=True)
class Outcome:
    """What a command did about one step."""

    step: str
    ok: bool
    text: str


@dataclass(frozen=True)
class Work:
    """Who is advancing which plan, and where progress is told."""

    progress: Progress
    caller: Caller
    say: Say

    def require_governor(self, verb: str, steps: Sequence[Step]) -> None:
        command = order.command(self.progress, verb, *(step.name for step in steps))
        authority.require_governor(self.progress, self.caller, verb, command)

    @contextmanager
    def turn(self, verb: str) -> Iterator[None]:
        """One such command at a time, so that each builds on what the last one did."""
        progress = self.progress
        file = locks.folder_of(progress.home.main) / f"plan-{progress.key}"
        activity, deadline = f"`remit plan {verb}`", locks.deadline_of(progress.home)
        with ExitStack() as turn:
            try:
                turn.enter_context(locks.held(file, activity, time.monotonic()))
            except BusyError:
                self.say(f"remit: waiting for {locks.activity_in(file)}")
                turn.enter_context(locks.held(file, activity, deadline))
            progress.refresh()
            progress.require_sound()
            yield

    def failure(self, what: str, run: Run) -> str:
        log = self.progress.ledger.folder / run.log
        return f"{what} failed with status {run.status}. Its log is {log}"

    def prove(
        self, step: Step, combination: Combination, during: Literal["verify", "merge", "deploy"]
    ) -> list[str]:
        """Run those of a step's proofs that have not passed on these inputs. Gives the failures."""
        progress, failures = self.progress, []
        proofs = [progress.plan.proof(name) for name in step.proofs]
        if not progress.plan.proofs:
            failures.append("the plan has no proof. Add `proof: [{name: NAME, run: COMMAND}]`")
        for proof in proofs:
            if not proof.run:
                failures.append(
                    f"proof {proof.name} has no command. In the plan, write it as "
                    f"`{{name: {proof.name}, run: COMMAND}}`"
                )
            elif not (run := self._run(step, proof, combination, during)).passed:
                failures.append(self.failure(f"proof {proof.name}", run))
        return failures

    def _run(
        self,
        step: Step,
        proof: Proof,
        combination: Combination,
        during: Literal["verify", "merge", "deploy"],
    ) -> Run:
        progress = self.progress
        inputs = progress.dependencies.of_proof(proof, combination)
        place = progress.env.get(ENVIRONMENT_VARIABLE)
        same = [
            record.run
            for record in progress.all(Proved, step)
            if (record.proof, record.inputs) == (proof.name, inputs)
        ]
        there = [run for run in same if not place or run.environment.name == place]
        if there and there[-1].passed and same[-1].passed:
            self.say(f"remit: {step.name}: proof {proof.name} has passed on these inputs already")
            return there[-1]
        candidate = progress.candidate(step) or ""
        commits = {name: self._joined(name, combination[name]) for name in proof.repositories}
        self.say(f"remit: {step.name}: proof {proof.name}")
        runner = progress.runner(self.say)
        run = runner.in_plan_folder(proof.run or "", step, commits, REMIT_PROOF=proof.name)
        record = Proved(
            step=step.name,
            proof=proof.name,
            during=during,
            candidate=candidate,
            inputs=inputs,
            run=run,
        )
        return progress.add(record, self.caller).run

    def _joined(self, repository: str, commits: Sequence[str]) -> str:
        joined, target = commits[0], self.progress.target(repository)
        for commit in commits[1:]:
            if target.contains(commit, joined):
                joined = commit
            elif not target.contains(joined, commit):
                joined = targets.trial_merge(target.repo, joined, commit)
        self.progress.pin(repository, joined)
        return joined


def verify(work: Work, only: Step | None) -> Iterator[Outcome]:
    """One step, or each that has been handed off and is yet to be deployed."""
    progress, steps = work.progress, [only] if only else work.progress.plan.steps
    own = [step for step in steps if authority.implements(progress, work.caller, step)]
    if not own:
        work.require_governor("verify", [only] if only else [])
    with work.turn("verify"):
        if not only:
            allowed = steps if authority.governs(progress, work.caller) else own
            steps = [step for step in allowed if progress.handoff(step)]
        if not steps:
            raise RemitError(
                "nothing has been handed off yet. See what is next: "
                + order.command(progress, "next")
            )
        for step in steps:
            yield _verify(work, step)


def _verify(work: Work, step: Step) -> Outcome:
    progress = work.progress
    if progress.deployment(step):
        return Outcome(step.name, True, "is deployed already")
    if unready := progress.unready_for(step):
        return Outcome(step.name, False, f"waits for a green handoff of {some_of(unready)}")
    try:
        failures = work.prove(step, progress.combination(step), "verify")
    except BusyError:
        raise
    except RemitError as error:
        failures = [str(error)]
    if failures:
        return Outcome(step.name, False, "is not verified: " + "\n".join(failures))
    return Outcome(step.name, True, f"passed its proofs, and is {progress.state(step)}")


def approve(work: Work, step: Step, reviewed: str | None) -> Outcome:
    """`reviewed` is the commit that the caller means, in case another has been handed off since."""
    progress = work.progress
    work.require_governor("approve", [step])
    progress.require_sound()
    if progress.state(step) >= State.MERGED:
        return Outcome(step.name, True, "is merged already")
    if waits := order.evidence_waits(progress, step):
        return Outcome(step.name, False, order.refusal("approved", waits))
    authority.require_others_work(progress, step)
    inputs = progress.approval_inputs(step)
    candidate, git = inputs["candidate"], progress.repo(step.repository).git
    if reviewed is not None and git.resolve(f"{reviewed}^{{commit}}") != candidate:
        why = f"its candidate is {candidate[:7]}, not {reviewed}"
        return Outcome(step.name, False, f"is not approved: {why}")
    if not progress.approval(step).stands:
        progress.add(Approved(step=step.name, inputs=inputs), work.caller)
    return Outcome(step.name, True, f"is approved at {candidate[:7]}")
