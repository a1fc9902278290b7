"""Who owns a path, and by which line."""

import os
from dataclasses import dataclass, field

from remit.ownership.allowlist import Allowlist, Line
from remit.ownership.guard_files import is_guard_file
from remit.ownership.partition import Partition
from remit.repo import Repo, resolve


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
    allowlists = Partition.load(repo).allowlists.values()
    if os.path.isdir(resolved) or path.endswith("/"):
        inside = [allowlist for allowlist in allowlists if allowlist.reaches(relative)]
        whole = all(allowlist.covers(relative) for allowlist in inside)
        claims = {allowlist.name: _line_reaching(allowlist, relative) for allowlist in inside}
        return Answer(f"{shown}/", claims, "" if whole else "in part")
    lines = {allowlist.name: allowlist.deciding_line(relative) for allowlist in allowlists}
    claims = {name: line for name, line in lines.items() if line and line.includes}
    return Answer(shown, claims, "an overlap: neither may write" if len(claims) > 1 else "")


def _line_reaching(allowlist: Allowlist, folder: str) -> Line:
    folder = allowlist.spelling(folder)
    return next(
        line for line in reversed(allowlist.lines) if line.includes and line.may_match_in(folder)
    )
