"""What a result depends on, and whether it still stands. Stale means that an input has changed."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import pathspec

from remit.plans.ledger import Approved, HandedOff, Inputs, Observed, Proved, RemovalChecked, Run
from remit.plans.manifest import repo_of
from remit.plans.model import Plan, Proof, Step
from remit.plans.scripts import Scripts
from remit.repo import Repo
from remit.text import some_of

Combination = Mapping[str, tuple[str, ...]]
"""Each repository's commit. Steps that do not build on each other give it several, to be merged."""
Judged = HandedOff | Proved | Approved | Observed | RemovalChecked


@dataclass(frozen=True)
class Piece:
    """One piece of the evidence that a step needs."""

    name: str
    verdict: Literal["stands", "stale", "failed", "missing"]
    why: str
    record: str | None = None
    log: str | None = None

    @property
    def stands(self) -> bool:
        return self.verdict == "stands"

    def __str__(self) -> str:
        state = {"stands": "stands", "failed": "failed"}.get(self.verdict, f"is {self.verdict}")
        return f"{self.name} {state}: {self.why}"


def judge(name: str, records: Sequence[Judged], inputs: Inputs, missing: str) -> Piece:
    """The last record with these very inputs decides. `missing` is the reason if there is none."""
    same = next((record for record in reversed(records) if record.inputs == inputs), None)
    if same is None and not records:
        return Piece(name, "missing", missing)
    if same is None:
        return Piece(name, "stale", changes(records[-1].inputs, inputs), records[-1].id)
    run = _last_run(same)
    log = run.log if run else None
    if failure := failure_of(same):
        return Piece(name, "failed", failure, same.id, log)
    return Piece(name, "stands", f"unchanged: {_listed(inputs)}", same.id, log)


def failure_of(record: Judged) -> str:
    if isinstance(record, HandedOff) and record.undeclared:
        return f"it changes undeclared paths: {some_of(record.undeclared)}"
    if isinstance(record, HandedOff) and record.problems:
        return record.problems[0]
    run = _last_run(record)
    return f"`{run.command}` ended with status {run.status}" if run and not run.passed else ""


def changes(old: Inputs, new: Inputs) -> str:
    def change(name: str) -> str:
        before, now = _brief(old.get(name)), _brief(new.get(name))
        return f"{name} changed" + (f" from {before} to {now}" if before and now else "")

    return "; ".join(change(name) for name in new | old if old.get(name) != new.get(name))


def _last_run(record: Judged) -> Run | None:
    if isinstance(record, HandedOff):
        return record.runs[-1] if record.runs else None
    return None if isinstance(record, Approved) else record.run


def _listed(inputs: Inputs) -> str:
    files = ("script", "contract file")
    named = [f"{it} {_brief(inputs[it])}".strip() for it in inputs if not it.startswith(files)]
    kinds = [f"{kind}s" for kind in files if any(it.startswith(kind) for it in inputs)]
    return ", ".join(named + kinds)


def _brief(value: str | None) -> str:
    """An identifier, cut short. A command is too long to repeat."""
    text = re.sub(r"\b([0-9a-f]{7})[0-9a-f]{33,}\b", r"\1", value or "")
    return text if re.fullmatch(r"[\w.+/-]*\d[\w.+/-]*", text) else ""


@dataclass(frozen=True)
class Dependencies:
    """The inputs of the commands that run from the plan's folder."""

    plan: Plan
    home: Repo
    commit: str
    _contracts: dict[tuple[str, str, str], str] = field(default_factory=dict)

    def of_proof(self, proof: Proof, combination: Combination) -> Inputs:
        inputs = {f"commit of {it}": "+".join(combination[it]) for it in proof.repositories}
        for contract in self.plan.contracts:
            name, path = contract.repository, contract.path
            digests = (self._contract(name, commit, path) for commit in combination[name])
            inputs[f"contract file {name}:{path}"] = "+".join(digests)
        return inputs | self.of_command(proof.run or "")

    def of_command(self, command: str) -> Inputs:
        inputs = {"contract revision": self.plan.contract_revision, "command": command}
        return inputs | self._scripts.inputs(command)

    @cached_property
    def _scripts(self) -> Scripts:
        plan, folder = self.plan, self.home.relative(str(self.plan.file.parent))
        conditions = filter(None, [plan.remove_after, *(flag.remove_after for flag in plan.flags)])
        commands = [
            *(proof.run for proof in plan.proofs),
            *(condition.run for condition in conditions),
            *(command for step in plan.steps for command in (step.deploy, step.observe)),
        ]
        changed = {repo_of(plan, it.repository, self.home.env).common_dir for it in plan.steps}
        among_code = not folder and self.home.common_dir in changed
        return Scripts(self.home.git, self.commit, folder, (*filter(None, commands),), among_code)

    def _contract(self, repository: str, commit: str, pattern: str) -> str:
        if (key := (repository, commit, pattern)) not in self._contracts:
            git = repo_of(self.plan, repository, self.home.env).git
            spec = pathspec.GitIgnoreSpec.from_lines([pattern])
            listing = git.records("ls-tree", "-r", "-z", "--full-tree", commit, ok=(0, 128))
            matched = [line for line in listing if spec.match_file(line.partition("\t")[2])]
            self._contracts[key] = hashlib.sha256(ascii(matched).encode()).hexdigest()
        return self._contracts[key]


def combine(
    steps: Sequence[Step], commits: Mapping[str, str], bases: Mapping[str, str]
) -> Combination:
    """The repositories with just these steps done, each at its commit."""
    built_on = {step.builds_on for step in steps}
    tops = [step for step in steps if step.name not in built_on]
    return {
        name: tuple(commits[it.name] for it in tops if it.repository == name) or (base,)
        for name, base in bases.items()
    }
