"""Who has each path at this moment: the partition, as loans and holds alter it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from remit.errors import StateError
from remit.identity import Caller, Kind
from remit.ownership.partition import Partition
from remit.repo import Repo
from remit.sessions import authors, holds, loans, presence
from remit.sessions.changes import Changes
from remit.sessions.holds import Hold
from remit.sessions.loans import Loan


@dataclass(frozen=True)
class Tenure:
    repo: Repo

    @cached_property
    def partition(self) -> Partition:
        return Partition.load(self.repo)

    @cached_property
    def changes(self) -> Changes:
        return Changes(self.repo)

    @cached_property
    def loans(self) -> list[Loan]:
        """A loan ends once its borrower has committed, and has left nothing uncommitted in it."""
        authors.catch_up(self.repo)
        current = loans.current(self.repo)
        due = [loan for loan in current if loan.committed]
        scope = holds.pathspecs(self.repo, [loan.path for loan in due])
        changed = [change.path for change in self.repo.main.git.status(*scope)] if due else []
        over = [loan for loan in due if not any(self.is_part_of(loan, path) for path in changed)]
        with suppress(StateError):
            loans.end(self.repo, over)
        return [loan for loan in current if loan not in over]

    @cached_property
    def claims(self) -> dict[str, Hold]:
        """Holds that may or may not be in force. A worktree of one's own needs none."""
        return {} if self.repo.is_linked_worktree else holds.claims(self.repo)

    @cached_property
    def holds(self) -> dict[str, Hold]:
        in_force = holds.in_force(self.repo, self.claims.values())
        return {self.repo.spelling(hold.path): hold for hold in in_force}

    def is_shared(self, path: str) -> bool:
        return self.partition.settings.shared.matches(path)

    def _is_nobodys(self, path: str) -> bool:
        return self.is_shared(path) or self.partition.contract_at(path) is not None

    def owners(self, path: str) -> list[str]:
        """More than one only where a hand edit has made an overlap."""
        if self._is_nobodys(path):
            return []
        loan = self.loan_of(path)
        return [loan.borrower] if loan else self.partition.owners(path)

    def loan_of(self, path: str) -> Loan | None:
        return next((loan for loan in self.loans if self.is_part_of(loan, path)), None)

    def is_part_of(self, loan: Loan, path: str) -> bool:
        if not self.repo.is_within(path, loan.path) or self._is_nobodys(path):
            return False
        return (self.partition.owners(path) or [""]) == [loan.lender]

    def loans_around(self, folder: str) -> list[Loan]:
        within = self.repo.is_within
        return [it for it in self.loans if within(it.path, folder) or within(folder, it.path)]

    def holder(self, path: str, *, other_than: Caller | None = None) -> Caller | None:
        """Git is asked only if a session other than that one has a claim."""
        key = self.repo.spelling(path)
        claim = self.claims.get(key)
        if claim is None or claim.holder == other_than:
            return None
        if claim.path in self.changes.seen:
            return claim.holder if claim.holder in self._heard_from else None
        return claim.holder if key in self.holds else None

    @cached_property
    def _heard_from(self) -> list[Caller]:
        return presence.active(self.repo, unless_silent=True)

    def sessions_with(self, path: str) -> list[Caller]:
        """Its owners, or else its holder."""
        owners = [Caller(Kind.NAMED, name) for name in self.owners(path)]
        return owners or list(filter(None, [self.holder(path)]))
