"""Who owns a path, and by which line."""

import os
from dataclasses import dataclass, field

from remit.ownership.allowlist import Allowlist, Line
from remit.ownership.guard_files import is_guard_file
from remit.repo import Repo, resolve
from remit.sessions.tenure import Tenure


@dataclass(frozen=True)
class Answer:
    path: str
    claims: dict[str, Line] = field(default_factory=dict)
    note: str = ""


def look_up(path: str, home: Repo) -> Answer:
    resolved = resolve(path)
    around = Repo.around(resolved, home.env)
    repo = next((repo for repo in around if repo == home or repo.uses_remit), None)
    if repo is None:
        return Answer(resolved, note="outside the repository")
    relative = repo.relative(resolved)
    shown = (relative or ".") if repo == home else resolved
    if is_guard_file(relative, repo.folds_case):
        return Answer(shown, note="part of the guard: only a person may change it")
    tenure = Tenure(repo)
    partition = tenure.partition
    if os.path.isdir(resolved) or path.endswith("/"):
        inside = [partition.allowlists[name] for name in partition.owners_in(relative)]
        whole = all(allowlist.covers(relative) for allowlist in inside)
        claims = {allowlist.name: _line_reaching(allowlist, relative) for allowlist in inside}
        return Answer(f"{shown}/", claims, "" if whole else "in part")
    owners = [] if tenure.is_shared(relative) else partition.owners(relative)
    lines = {name: partition.allowlists[name].deciding_line(relative) for name in owners}
    claims = {name: line for name, line in lines.items() if line}
    return Answer(shown, claims, _note(relative, len(claims), tenure))


def _note(path: str, claims: int, tenure: Tenure) -> str:
    loan, holder = tenure.loan_of(path), tenure.holder(path)
    contract = tenure.partition.contract_at(path)
    notes = (
        contract and f"for the {contract.kind} contract's architect and reconciler",
        claims > 1 and "an overlap: neither may write",
        tenure.is_shared(path) and "shared",
        loan and f"lent to {loan.borrower}",
        holder and f"held by {holder}",
    )
    return ", ".join(note for note in notes if isinstance(note, str))


def _line_reaching(allowlist: Allowlist, folder: str) -> Line:
    folder = allowlist.spelling(folder)
    return next(
        line for line in reversed(allowlist.lines) if line.includes and line.may_match_in(folder)
    )
