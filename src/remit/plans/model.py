"""A plan that has passed its checks, with every default filled in."""

from dataclasses import dataclass
from pathlib import Path

from remit.errors import UsageError
from remit.text import did_you_mean, printable

EVERYTHING = ("*",)


@dataclass(frozen=True)
class Repository:
    name: str
    base: str | None
    """Without one, work starts from the target."""
    owns: tuple[str, ...]
    path: str | None
    target: str | None
    """Without one, it is the branch that is checked out there."""
    forbidden: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    name: str
    repository: str
    base: str | None
    """Its own or its repository's. None if it builds on another step, or if the plan has none."""
    builds_on: str | None
    """The step before it in the same repository, unless it has a base of its own."""
    merge_after: tuple[str, ...]
    deploy_after: tuple[str, ...]
    allow: tuple[str, ...]
    accept: tuple[str, ...]
    deploy: str | None
    observe: str | None
    proofs: tuple[str, ...]
    cleanup: bool


@dataclass(frozen=True)
class Proof:
    name: str
    run: str | None
    """Without a command it can never be evidence."""
    repositories: tuple[str, ...]


@dataclass(frozen=True)
class Condition:
    """What must be seen before something old is removed."""

    name: str
    run: str | None
    owner: str | None


@dataclass(frozen=True)
class ContractFile:
    repository: str
    path: str
    """A gitignore pattern, anchored at the repository's root."""
    owner: str
    """A repository or a step."""

    def is_owned_by(self, step: Step) -> bool:
        return self.owner in (step.name, step.repository)


@dataclass(frozen=True)
class Flag:
    name: str
    owner: str
    remove_after: Condition


@dataclass(frozen=True)
class Plan:
    file: Path
    """Absolute."""
    change_id: str
    contract_revision: str
    coordinator: str
    max_under_way: int | None
    repositories: tuple[Repository, ...]
    steps: tuple[Step, ...]
    """In an order in which they can be merged."""
    remove_after: Condition | None
    proofs: tuple[Proof, ...]
    invariants: tuple[str, ...]
    forbidden: tuple[str, ...]
    contracts: tuple[ContractFile, ...]
    flags: tuple[Flag, ...]
    compatibility: tuple[tuple[str, tuple[str, ...]], ...]
    """Each dimension of the budget that the plan gives, with its statements."""
    commit: str | None = None
    """The last commit that changed the file. None for a draft."""
    edited: bool = False
    """The file on disk differs from the committed text, which is what this holds."""
    paths: tuple[tuple[str, Path], ...] = ()
    """Where the command line says that repositories are."""

    def repository(self, name: str) -> Repository:
        for repository in self.repositories:
            if repository.name == name:
                return repository
        close = did_you_mean(name, (it.name for it in self.repositories))
        raise UsageError(f"the plan has no repository {printable(name)}.{close}")

    def step(self, name: str) -> Step:
        for step in self.steps:
            if step.name == name:
                return step
        close = did_you_mean(name, (it.name for it in self.steps))
        raise UsageError(f"the plan has no step {printable(name)}.{close}")

    def steps_of(self, repository: str) -> list[Step]:
        return [step for step in self.steps if step.repository == repository]

    def proof(self, name: str) -> Proof:
        return next(proof for proof in self.proofs if proof.name == name)

    def contracts_closed_to(self, step: Step) -> list[ContractFile]:
        here = (it for it in self.contracts if it.repository == step.repository)
        return [it for it in here if not it.is_owned_by(step)]
