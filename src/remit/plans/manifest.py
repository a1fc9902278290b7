"""Reading a plan, as a draft or as it was committed, and finding its repositories."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from remit import files
from remit.errors import BrokenFileError, RemitError, UsageError
from remit.git import literal
from remit.plans import check, document, sequence
from remit.plans.document import Problem
from remit.plans.model import (
    EVERYTHING,
    Condition,
    ContractFile,
    Flag,
    Plan,
    Proof,
    Repository,
    Step,
)
from remit.plans.schema import PLAN
from remit.plans.shapes import Entry
from remit.repo import Repo
from remit.text import command_line, printable

__all__ = [
    *("Condition", "InvalidPlanError", "Plan", "Proof", "Repository", "Step"),
    *("UncommittedPlanError", "parse", "read_committed", "read_draft", "repo_of"),
]

MOST_BYTES = 256 * 1024


class InvalidPlanError(RemitError):
    def __init__(self, name: str, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line)
        lines = (f"{printable(name)}:{line}: {text}" for line, text in self.problems)
        super().__init__("\n".join(lines))


class UncommittedPlanError(RemitError):
    """The plan is only a draft."""


def read_draft(file: Path | str) -> Plan:
    """The plan as it is on disk."""
    return parse(_on_disk(file), Path(file).resolve(), str(file))


def read_committed(file: Path | str, env: Mapping[str, str]) -> Plan:
    """The plan at its last commit. A worktree's copy stands for that of the main working tree."""
    path = Path(file).resolve()
    home = next(Repo.around(path.parent, env), None)
    if home is None:
        _on_disk(file)
        raise UncommittedPlanError(
            f"{printable(str(file))} is in no git repository, and work reads a plan at its last "
            "commit. Put it in one, and commit it."
        )
    name = home.relative(str(path))
    # Or an agent could widen its own task, and each worktree would have its own evidence.
    for tree in dict.fromkeys([home.main, home]):
        if (content := tree.git.read_objects([f"HEAD:{name}"])[0]) is not None:
            commit = tree.git.run("rev-list", "-1", "HEAD", "--", literal(name))
            edited = home.git.run("diff", "--name-only", "HEAD", "--", literal(name))
            plan = parse(content, tree.root / name, f"{file} (as committed)")
            return replace(plan, commit=commit, edited=bool(edited))
    _on_disk(file)
    git = ["git", "-C", str(path.parent)]
    add = command_line([*git, "add", "--", path.name])
    record = command_line([*git, "commit", "-m", "Add the plan", "--", path.name])
    raise UncommittedPlanError(
        f"{printable(str(file))} has never been committed, and work reads a plan at its last "
        f"commit.\nCommit it: {add} && {record}"
    )


def parse(content: bytes, file: Path, name: str) -> Plan:
    """`name` is what a problem calls the file."""
    problems: list[Problem] = []
    try:
        if len(content) > MOST_BYTES:
            raise document.UnreadableError(1, f"a plan is {MOST_BYTES // 1024} KiB at the most")
        text = files.decode(content, name)
        entry = PLAN.read(document.parse(text, problems), "plan", problems)
    except document.UnreadableError as error:
        raise InvalidPlanError(name, [*problems, error.problem]) from None
    except BrokenFileError as error:
        raise InvalidPlanError(name, [Problem(error.line or 1, error.problem)]) from None
    problems.extend(check.problems_of(entry) if entry else ())
    if problems or entry is None:
        raise InvalidPlanError(name, problems)
    return _plan(entry, file)


def repo_of(plan: Plan, name: str, env: Mapping[str, str]) -> Repo:
    """The working tree of one of the plan's repositories."""
    repository, folder = plan.repository(name), plan.file.parent
    if given := dict(plan.paths).get(name):
        return Repo.find(given, env)
    if repository.path:
        places = [folder / os.path.expanduser(repository.path)]
    else:
        home = next(Repo.around(folder, env), None)
        root = home.main_root if home else folder
        places = [root.parent / name, folder / name, root / name]
    resolved = list(dict.fromkeys(place.resolve() for place in places))
    for place in resolved:
        if (repo := next(Repo.around(place, env), None)) and repo.root == place:
            return repo
    tried = " or ".join(printable(str(place)) for place in resolved)
    raise RemitError(
        f"there is no git repository {name} at {tried}. Give its `path` in the plan, or for a "
        "handoff, --repository."
    )


def _on_disk(file: Path | str) -> bytes:
    try:
        with open(file, "rb") as stream:
            return stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {printable(str(file))}: {error.strerror}") from None


def _plan(entry: Entry, file: Path) -> Plan:
    repositories = sequence.named(entry["repositories"])
    proofs = tuple(
        Proof(str(it["name"]), _text(it, "run"), _texts(it.get("repositories", repositories)))
        for it in entry.get("proof", ())
    )
    links = sequence.in_merge_order(sequence.links(entry))
    budget = entry.get("compatibility", {})
    return Plan(
        file=file,
        change_id=str(entry["change_id"]),
        contract_revision=str(entry["contract_revision"]),
        coordinator=str(entry["coordinator"]),
        max_under_way=entry.get("max_under_way"),
        repositories=tuple(map(_repository, repositories.values())),
        steps=tuple(_step(it, repositories[it.repository or ""], proofs) for it in links),
        remove_after=_condition(entry["remove_after"]) if "remove_after" in entry else None,
        proofs=proofs,
        invariants=_texts(entry.get("invariants", ())),
        forbidden=_texts(entry.get("forbidden", ())),
        contracts=tuple(
            ContractFile(str(it["repository"]), check.anchored(it["path"]), str(it["owner"]))
            for it in entry.get("contracts", ())
        ),
        flags=tuple(
            Flag(str(it["name"]), str(it["owner"]), _condition(it["remove_after"]))
            for it in entry.get("flags", ())
        ),
        compatibility=tuple((key, _texts(texts)) for key, texts in budget.items()),
    )


def _repository(entry: Entry) -> Repository:
    return Repository(
        name=str(entry["name"]),
        base=_text(entry, "base"),
        owns=_texts(entry.get("owns", ())),
        path=_text(entry, "path"),
        target=_text(entry, "target"),
        forbidden=_texts(entry.get("forbidden", ())),
    )


def _step(link: sequence.Link, repository: Entry, proofs: Iterable[Proof]) -> Step:
    entry = Entry(link.entry.line)
    entry.update(repository | link.entry)
    return Step(
        name=str(entry["name"]),
        repository=str(link.repository),
        base=None if link.builds_on else _text(entry, "base"),
        builds_on=str(link.builds_on) if link.builds_on else None,
        merge_after=_texts(link.after["merge_after"]),
        deploy_after=_texts(link.after["deploy_after"]),
        allow=_texts(entry.get("allow", EVERYTHING)),
        accept=_texts(entry.get("accept", ())),
        deploy=_text(entry, "deploy"),
        observe=_text(entry, "observe"),
        proofs=_texts(dict.fromkeys(entry.get("proof", (proof.name for proof in proofs)))),
        cleanup=entry.get("cleanup", False),
    )


def _condition(entry: Entry) -> Condition:
    return Condition(str(entry["name"]), _text(entry, "run"), _text(entry, "owner"))


def _text(entry: Entry, key: str) -> str | None:
    return str(entry[key]) if key in entry else None


def _texts(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(str, words))
