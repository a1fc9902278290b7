"""What a role and the contracts leave to a caller in one tree, whoever may own the files."""

import os
from dataclasses import dataclass

from remit.ownership.contracts import Contract
from remit.ownership.partition import Partition
from remit.ownership.roles import Role, is_builder, job_of, keeps_contract, kind_of
from remit.repo import Repo
from remit.rules.obstacles import Why


@dataclass(frozen=True)
class Duties:
    repo: Repo
    partition: Partition
    role: Role

    def forbid(self, path: str, *, recording: bool = False) -> Why | None:
        """`recording` is staging or committing what is there already, as opposed to writing it."""
        settings = self.partition.settings
        if contract := self.partition.contract_at(path):
            passes_on = recording and is_builder(self.role) and self._is_pending(path, contract)
            return None if passes_on or self.keeps(contract) else Why.CONTRACT
        if not is_builder(self.role):
            # With the slash, the folder itself counts while it is yet to be made.
            plans = job_of(self.role) == "planner" and settings.tickets.matches(f"{path}/")
            return None if plans else Why.ROLE
        if self.role == "test-implementer" and not settings.tests.matches(path):
            return Why.ROLE
        gate = self.shut_gate(path)
        return Why.UNAPPROVED if gate and not (recording and self._predates(path, gate)) else None

    def leave_all_in(self, folder: str) -> bool:
        """Whether it is certain that nothing beneath `folder` is forbidden."""
        partition = self.partition
        if not is_builder(self.role):
            return False
        if self.role == "test-implementer" and not partition.settings.tests.covers(folder):
            return False
        return not any(
            contract.approved is None or self.repo.is_within(contract.path, folder)
            for contract in partition.contracts.values()
        )

    def keeps(self, contract: Contract) -> bool:
        return keeps_contract(self.role) and kind_of(self.role) == contract.kind

    def shut_gate(self, path: str) -> Contract | None:
        gate = self.partition.gate_of(path)
        return gate if gate and gate.approved is None else None

    def _is_pending(self, path: str, contract: Contract) -> bool:
        named = self.repo.spelling(path) == self.repo.spelling(contract.pending_path)
        return named and os.path.exists(self.repo.root / path)

    def _predates(self, path: str, contract: Contract) -> bool:
        """Work from before the contract was started must not be stuck. A deletion has no date."""
        try:
            changed = os.lstat(self.repo.root / path).st_ctime_ns
        except OSError:
            return True
        record = self.repo.main_root / contract.approved_file
        return record.exists() and changed <= record.stat().st_mtime_ns
