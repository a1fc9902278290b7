"""How far each step of a plan is. That is never stored: it follows from records and from git."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from typing import Any, TypeVar, cast

import msgspec

from remit.errors import RemitError
from remit.identity import Caller
from remit.ownership.guard_files import note_evidence
from remit.plans import evidence
from remit.plans.evidence import Combination, Dependencies, Piece, judge
from remit.plans.ledger import (
    Answer,
    Approved,
    Deployed,
    HandedOff,
    Inputs,
    Ledger,
    Observed,
    Proved,
    Question,
    R,
    Record,
    RemovalChecked,
    Started,
)
from remit.plans.manifest import repo_of
from remit.plans.model import Plan, Step
from remit.plans.running import Runner
from remit.plans.targets import Target, default_branch
from remit.repo import Repo
from remit.text import Say, printable, some_of

_Method = TypeVar("_Method", bound=Callable[..., Any])


class State(IntEnum):
    PLANNED = 0
    IMPLEMENTING = 1
    LOCALLY_VERIFIED = 2
    INTEGRATION_VERIFIED = 3
    MERGEABLE = 4
    MERGED = 5
    DEPLOYED = 6
    OBSERVED = 7

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


def _remembered(method: _Method) -> _Method:
    """Until the next `Progress.refresh`."""

    @functools.wraps(method)
    def ask(self: "Progress", *arguments: object) -> object:
        if (key := (method.__name__, *arguments)) not in self._answers:
            self._answers[key] = method(self, *arguments)
        return self._answers[key]

    return cast("_Method", ask)


class Progress:
    def __init__(self, plan: Plan, env: Mapping[str, str], file_name: str = "") -> None:
        """`file_name` is what commands to paste call the plan."""
        self.plan, self.env, self.file_name = plan, env, file_name or str(plan.file)
        self.key = hashlib.sha256(plan.change_id.encode()).hexdigest()[:12]
        self.ledger = Ledger.beside(plan.file, plan.change_id)
        self.home = Repo.find(plan.file.parent, env)
        # The plan reads the same here as at its own last commit, and its scripts may be newer.
        self.plan_commit = self.home.git.resolve("HEAD") or ""
        self.dependencies = Dependencies(plan, self.home, self.plan_commit)
        self._answers: dict[tuple[object, ...], Any] = {}
        self.refresh()

    def refresh(self) -> None:
        """Read the records and the repositories again."""
        self.records, self.problems = self.ledger.read()
        self._index: dict[tuple[type, str | None], list[Any]] = defaultdict(list)
        for record in self.records:
            for step in record.step, None:
                self._index[type(record), step].append(record)
        self._answers.clear()

    def require_sound(self) -> None:
        """A record that cannot be read may be the one that says no."""
        if self.problems:
            raise RemitError("\n".join(["some evidence cannot be read:", *self.problems]))

    def all(self, kind: type[R], step: Step | None = None) -> list[R]:
        """Oldest first."""
        return self._index.get((kind, step.name if step else None), [])

    def add(self, record: R, caller: Caller) -> R:
        """Store a record. A handoff's candidate is pinned, so that git never collects it."""
        known = {"contract_revision": self.plan.contract_revision, "plan_commit": self.plan_commit}
        if isinstance(record, Started | HandedOff):
            step = self.plan.step(record.step)
            candidate = record.candidate if isinstance(record, HandedOff) else None
            known["target"] = record.target or self.target(step.repository, candidate).name
            self.pin(step.repository, candidate or record.base)
        note_evidence(self.home, self.ledger.folder)
        stored = self.ledger.add(msgspec.structs.replace(record, by=caller.key, **known))
        self.refresh()
        return stored

    def pin(self, repository: str, commit: str) -> None:
        git = self.repo(repository).git.without_hooks()
        git.run("update-ref", f"refs/remit/plans/{self.key}/{commit}", commit)

    def runner(self, say: Say) -> Runner:
        return Runner(self.plan, self.env, say, self.plan_commit)

    @_remembered
    def repo(self, repository: str) -> Repo:
        return repo_of(self.plan, repository, self.env)

    @_remembered
    def target(self, repository: str, candidate: str | None = None) -> Target:
        """If the plan names none, it stays the one that the repository's first work was for."""
        repo, names = self.repo(repository), {it.name for it in self.plan.steps_of(repository)}
        work = (it for it in self.records if isinstance(it, Started) or _is_green(it))
        first = (it.target for it in work if it.step in names and isinstance(it, _Work))
        name = self.plan.repository(repository).target or next(filter(None, first), None)
        return Target(repo, name or default_branch(repo, candidate))

    @_remembered
    def base(self, step: Step) -> str | None:
        """What the step must build on. None while the step before it has no candidate."""
        if step.builds_on:
            return self.candidate(self.plan.step(step.builds_on))
        # A branch's name, or no base at all, means what it did when the work began.
        for handoff in self.all(HandedOff, step):
            if handoff.passed and handoff.inputs.get("base") == (step.base or ""):
                return handoff.base
        if not step.base and (starts := self.all(Started, step)):
            return starts[-1].base
        return self._resolve(step.repository, step.base)

    def _resolve(self, repository: str, base: str | None) -> str:
        if not base:
            return self.target(repository).tips[0]
        if commit := self.repo(repository).git.resolve(f"{base}^{{commit}}"):
            return commit
        raise RemitError(
            f"{repository} has no commit {printable(base)}. Fetch it, or correct the plan's `base`."
        )

    @_remembered
    def bases(self) -> dict[str, str]:
        """Each repository as it is before its own steps."""
        found = {}
        for repository in self.plan.repositories:
            first = (it for it in self.plan.steps_of(repository.name) if not it.builds_on)
            base = next(map(self.base, first), None)
            found[repository.name] = base or self._resolve(repository.name, repository.base)
        return found

    def local_inputs(self, step: Step) -> Inputs:
        closed = (contract.path for contract in self.plan.contracts_closed_to(step))
        return {
            "base": (self.base(step) if step.builds_on else step.base) or "",
            "contract revision": self.plan.contract_revision,
            "allowed paths": "\n".join([*step.allow, *(f"!{path}" for path in closed)]),
            "accept commands": "\n".join(step.accept),
        }

    @_remembered
    def handoff(self, step: Step) -> HandedOff | None:
        """The last one, unless that was refused and the one before it has been merged."""
        handoffs = self.all(HandedOff, step)
        green = next((it for it in reversed(handoffs) if it.passed), None)
        if green and self._landing(step, green.candidate, green.base):
            return green
        return handoffs[-1] if handoffs else None

    def candidate(self, step: Step) -> str | None:
        """The pinned commit, even if its evidence has gone stale."""
        handoff = self.handoff(step)
        return handoff.candidate if handoff and handoff.passed else None

    def landing(self, step: Step) -> str | None:
        """The commit with which the candidate reached its target."""
        handoff = self.handoff(step)
        if handoff is None or not handoff.passed:
            return None
        return self._landing(step, handoff.candidate, handoff.base)

    @_remembered
    def _landing(self, step: Step, candidate: str, base: str) -> str | None:
        return self.target(step.repository).landing_of(candidate, base)

    def deployment(self, step: Step) -> Deployed | None:
        """After one that failed, nobody knows what is running."""
        last = next(reversed(self.all(Deployed, step)), None)
        return last if last and last.passed and last.candidate == self.candidate(step) else None

    def open_questions(self, step: Step | None = None) -> list[Question]:
        """A new text of the plan answers what was asked about the old one."""
        answered = {answer.question for answer in self.all(Answer)}
        unanswered = (it for it in self.all(Question, step) if it.id not in answered)
        return [it for it in unanswered if it.about in ("", self.plan_text())]

    @_remembered
    def plan_text(self) -> str:
        """The id of the plan's blob, which a shallow clone can compare too."""
        name = self.home.relative(str(self.plan.file))
        return self.home.git.resolve(f"{self.plan_commit}:{name}") or ""

    def with_earlier(self, steps: Iterable[Step], order: str = "deploy_after") -> list[Step]:
        """These steps, and all that come before them in one of the two orders."""
        names, new = set[str](), {step.name for step in steps}
        while new:
            names |= new
            new = {it for name in new for it in getattr(self.plan.step(name), order)} - names
        return [step for step in self.plan.steps if step.name in names]

    def unready_for(self, step: Step) -> list[str]:
        """The steps that must pass a handoff before this one's proofs can run."""
        return [it.name for it in self.with_earlier([step]) if not self.local(it).stands]

    def combination(self, step: Step) -> Combination:
        """The pinned commits that will run together once this step is deployed."""
        steps = self.with_earlier([step])
        commits = {it.name: self.candidate(it) or "" for it in steps}
        return evidence.combine(steps, commits, self.bases())

    @_remembered
    def local(self, step: Step) -> Piece:
        handoff = self.handoff(step)
        if handoff and self.landing(step):
            return Piece("handoff", "stands", f"{handoff.candidate[:7]} is merged", handoff.id)
        found = [handoff] if handoff else []
        return judge("handoff", found, self.local_inputs(step), "nothing has been handed off")

    @_remembered
    def proofs(self, step: Step) -> list[Piece]:
        if not self.plan.proofs:
            return [Piece("proof", "missing", "add `proof: [{name: NAME, run: COMMAND}]`")]
        return [self._proof(step, name) for name in step.proofs]

    def _proof(self, step: Step, name: str) -> Piece:
        proof, label = self.plan.proof(name), f"proof {name}"
        records = [it for it in self.all(Proved, step) if it.proof == name]
        if (deployed := self.deployment(step)) and (
            before := [it for it in records if it.run.passed and it.order < deployed.order]
        ):
            why = "it passed, and the step has been deployed since"
            return Piece(label, "stands", why, before[-1].id, before[-1].run.log)
        if not proof.run:
            return Piece(label, "missing", f"write it as `{{name: {name}, run: COMMAND}}`")
        if absent := [it.name for it in self.with_earlier([step]) if not self.candidate(it)]:
            why = f"it needs a green handoff of {some_of(absent)}"
            return Piece(label, "stale" if records else "missing", why)
        inputs = self.dependencies.of_proof(proof, self.combination(step))
        records = [it for it in records if it.during == "verify" or it.inputs == inputs]
        return judge(label, records, inputs, "it has not been run")

    def approval_inputs(self, step: Step) -> Inputs:
        revision = self.plan.contract_revision
        return {"candidate": self.candidate(step) or "", "contract revision": revision}

    def approval(self, step: Step) -> Piece:
        records = self.all(Approved, step)
        return judge("approval", records, self.approval_inputs(step), "nobody has given it")

    def observation_inputs(self, step: Step) -> Inputs:
        deployed = self.deployment(step)
        return {"deployment": deployed.id if deployed else "", "command": step.observe or ""}

    def observation(self, step: Step) -> Piece:
        records = self.all(Observed, step)
        return judge("observation", records, self.observation_inputs(step), "it has not been run")

    def before_cleanup(self) -> list[Step]:
        """The steps whose deployments `remove_after` is about."""
        steps = self.plan.steps
        return [it for it in steps if not any(way.cleanup for way in self.with_earlier([it]))]

    def removal_inputs(self, command: str) -> Inputs:
        """They name each deployment, so evidence from before one of them cannot count."""
        deployments = ((it.name, self.deployment(it)) for it in self.before_cleanup())
        inputs = {f"deployment of {name}": it.id if it else "" for name, it in deployments}
        return inputs | self.dependencies.of_command(command)

    @_remembered
    def removal(self) -> Piece:
        """The evidence that unlocks clean-up."""
        condition = self.plan.remove_after
        label = f"remove_after {condition.name}" if condition else "remove_after"
        if not (condition and condition.run):
            name = condition.name if condition else "NAME"
            return Piece(label, "missing", f"write it as `{{name: {name}, run: COMMAND}}`")
        early = [it.name for it in self.before_cleanup() if not self.deployment(it)]
        why = f"it needs the deployment of {some_of(early)}" if early else "it has not been run"
        return judge(label, self.all(RemovalChecked), self.removal_inputs(condition.run), why)

    def removal_is_open(self) -> bool:
        """Once clean-up is deployed, `remove_after` has done its job."""
        cleanup = [step for step in self.plan.steps if step.cleanup]
        return not (cleanup and all(map(self.deployment, cleanup)))

    def blocks(self, step: Step) -> list[str]:
        """What keeps a step from starting, merging and being deployed alike."""
        blocks = [f"an answer to question {it.id}" for it in self.open_questions(step)]
        if step.cleanup and not self.removal().stands:
            blocks.append(f"clean-up to be unlocked ({self.removal()})")
        return blocks

    def start_waits(self, step: Step) -> list[str]:
        """What a step waits for before it may start. Each ends the words "it waits for"."""
        waits = self.blocks(step)
        if step.builds_on and not self.local(self.plan.step(step.builds_on)).stands:
            waits.append(f"a green handoff of {step.builds_on}, which it builds on")
        if limit := self.plan.max_under_way:
            busy = [it for it in self.plan.steps if State.PLANNED < self.state(it) < State.MERGED]
            # To hold back a step that those under way wait for would stop the plan for good.
            needed = self.with_earlier(busy) + self.with_earlier(busy, "merge_after")
            if len(busy) >= limit and step not in needed:
                names = some_of([it.name for it in busy])
                waits.append(f"room: max_under_way is {limit}, and under way are {names}")
        return waits

    @_remembered
    def state(self, step: Step) -> State:
        if self.deployment(step):
            return State.OBSERVED if self.observation(step).stands else State.DEPLOYED
        if self.landing(step):
            return State.MERGED
        if not (self.handoff(step) and self.local(step).stands):
            begun = self.handoff(step) or self.all(Started, step)
            return State.IMPLEMENTING if begun else State.PLANNED
        if self.unready_for(step) or not all(piece.stands for piece in self.proofs(step)):
            return State.LOCALLY_VERIFIED
        ahead = (self.state(self.plan.step(name)) >= State.MERGEABLE for name in step.merge_after)
        if self.approval(step).stands and not self.blocks(step) and all(ahead):
            return State.MERGEABLE
        return State.INTEGRATION_VERIFIED


_Work = Started | HandedOff


def _is_green(record: Record) -> bool:
    return isinstance(record, HandedOff) and record.passed
