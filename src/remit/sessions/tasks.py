"""The task that a plan gave a worktree: the paths that may change there, and how to go on."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from remit import files, records
from remit.ownership.allowlist import Allowlist
from remit.repo import Repo

_VERSION = 1


@dataclass(frozen=True)
class Task:
    plan: str
    """The plan's file."""
    step: str
    allow: list[str]
    contracts: dict[str, str]
    """The patterns of the contract files that are not this step's, each with its owner."""
    commands: dict[str, str]
    """Ready to paste: envelope, start, handoff and ask."""
    folds_case: bool = False

    @classmethod
    def of(cls, tree: Repo) -> "Task | None":
        try:
            with records.reading(_file_of(tree), _VERSION) as stored:
                return cls(**stored["task"])
        except FileNotFoundError:
            return None

    def record(self, tree: Repo) -> None:
        files.replace(_file_of(tree), json.dumps({"version": _VERSION, "task": asdict(self)}))

    def allows(self, path: str) -> bool:
        """A path that ends with a slash stands for some file in that folder."""
        if path.endswith("/"):
            return self._allowed.reaches(path.rstrip("/"))
        return self._allowed.matches(path)

    def contract_owner(self, path: str) -> str | None:
        line = self._closed.deciding_line(path)
        return list(self.contracts.values())[line.number] if line else None

    def covers(self, folder: str) -> bool:
        return self._allowed.covers(folder) and not self._closed.reaches(folder)

    @cached_property
    def _allowed(self) -> Allowlist:
        return Allowlist.of(self.step, self.plan, enumerate(self.allow), folds_case=self.folds_case)

    @cached_property
    def _closed(self) -> Allowlist:
        patterns = enumerate(self.contracts)
        return Allowlist.of(self.step, self.plan, patterns, folds_case=self.folds_case)


def _file_of(tree: Repo) -> Path:
    """In the worktree's own git directory, which no session may write."""
    return tree.git_dir / "remit" / "task.json"
