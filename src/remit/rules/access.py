"""What one caller may change in one working tree."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from remit.identity import Caller, Kind
from remit.ownership.allowlist import Allowlist
from remit.ownership.guard_files import (
    evidence_folders,
    is_evidence,
    is_guard_file,
    is_role_definition,
    link_targets,
    may_lie_in,
)
from remit.ownership.partition import Partition
from remit.ownership.roles import Role, is_builder, job_of
from remit.repo import AGENT_WORK, Repo
from remit.rules.duties import Duties
from remit.rules.obstacles import Obstacle, Why
from remit.sessions import presence, worktrees
from remit.sessions.changes import Changes
from remit.sessions.roles import role_of
from remit.sessions.tasks import Task
from remit.sessions.tenure import Tenure
from remit.sessions.worktrees import Worktree

__all__ = ["Access", "Obstacle", "Why"]


@dataclass
class Aftermath:
    """What is to be remembered of a call, if it is allowed."""

    new_worktrees: list[str] = field(default_factory=list)
    pops_stash: bool = False


@dataclass(frozen=True)
class Access:
    repo: Repo
    caller: Caller
    origin: Repo | None = None
    """The tree that the call came from. Without one, the shared tree is judged by remits alone."""
    aftermath: Aftermath = field(default_factory=Aftermath, compare=False)
    wanted: dict[str, bool] = field(default_factory=dict, compare=False)
    """The files that the call would have to hold, each true if it writes it and not just stages."""

    @cached_property
    def tenure(self) -> Tenure:
        return Tenure(self.repo)

    @property
    def partition(self) -> Partition:
        return self.tenure.partition

    @property
    def changes(self) -> Changes:
        return self.tenure.changes

    @cached_property
    def role(self) -> Role:
        may_have_one = self.caller.kind is Kind.NAMED or any(self.caller.descent)
        return role_of(self.caller, self.partition) if may_have_one else "implementer"

    @cached_property
    def duties(self) -> Duties:
        return Duties(self.repo, self.partition, self.role)

    @property
    def governs(self) -> bool:
        return self.caller.is_person or self.role == "coordinator"

    @cached_property
    def allowlist(self) -> Allowlist | None:
        builds = self.caller.kind is Kind.NAMED and is_builder(self.role)
        return self.partition.allowlists.get(self.caller.name) if builds else None

    @property
    def builds(self) -> bool:
        """Whether the caller may write code in some tree."""
        return self._has_ground or (is_builder(self.role) and self.started_worktree is not None)

    @property
    def _has_ground(self) -> bool:
        unnamed = self.caller.kind is Kind.UNNAMED
        return self.allowlist is not None or (unnamed and is_builder(self.role))

    @property
    def writes_documents(self) -> bool:
        """Whether it is here to write a contract or tickets, which only the shared tree takes."""
        documents = not is_builder(self.role) and job_of(self.role) != "evaluator"
        return documents and not (self.barrier or self.worktree)

    @property
    def has_remit(self) -> bool:
        if self.barrier:
            return False
        return self.builds if self.worktree else self._has_ground

    @cached_property
    def worktrees(self) -> list[Worktree]:
        return worktrees.linked(self.repo)

    @cached_property
    def worktree(self) -> Worktree | None:
        """This tree, unless it is the shared one."""
        return Worktree.at(self.repo) if self.repo.is_linked_worktree else None

    @cached_property
    def task(self) -> Task | None:
        """What a plan asks of whoever works in this tree."""
        return Task.of(self.repo) if self.worktree and self.worktree.started else None

    @property
    def started_worktree(self) -> Worktree | None:
        return next((it for it in self.worktrees if it.started and it.owner == self.caller), None)

    @cached_property
    def workplace(self) -> Worktree | None:
        """The worktree that the caller keeps to: the one that it calls from, if it may have it."""
        origin = self.origin or self.repo
        here = self.worktree if origin == self.repo else None
        here = here or next((it for it in self.worktrees if it.repo == origin), None)
        if here and not self.caller.is_person and here.holder in (None, self.caller):
            return here
        return self.started_worktree

    @cached_property
    def barrier(self) -> Why | None:
        """What keeps the caller out of this whole tree."""
        if self.caller.is_person or not self.repo.has_worktrees:
            return None
        if self.worktree is None:
            away = self.origin and self.workplace and is_builder(self.role)
            return Why.SHARED_TREE if away else None
        if self.workplace and self.workplace.repo == self.repo:
            return None
        # Subagents share a name, but not each other's worktrees.
        own = self.worktree.owner == self.caller and (self.worktree.added or not self.workplace)
        return None if own else Why.OTHER_WORKTREE

    @property
    def is_private(self) -> bool:
        """Whether this is a worktree in which the caller may do as it likes."""
        return self.worktree is not None and self.has_remit

    @cached_property
    def others_anywhere(self) -> list[Caller]:
        return [caller for caller in presence.active(self.repo) if caller != self.caller]

    @cached_property
    def others_at_work(self) -> list[Caller]:
        """Those that may write in this tree."""
        if self.is_private:
            return []
        away = {it.owner for it in self.worktrees if it.started}
        return [
            other
            for other in self.others_anywhere
            if other not in away
            and not (self.worktrees and presence.keeps_to_worktrees(self.repo, other))
        ]

    def is_guard_file(self, path: str) -> bool:
        linked = f"{path}/".startswith(self._linked_guard_files)
        defines_role = is_role_definition(path) and bool(self.partition.contracts)
        return linked or defines_role or is_guard_file(path, self.repo.folds_case)

    @cached_property
    def _linked_guard_files(self) -> tuple[str, ...]:
        return tuple(f"{path}/" for path in link_targets(self.repo))

    def obstacle(
        self, path: str, *, by_hand: bool = False, recording: bool = False
    ) -> Obstacle | None:
        """`recording` is staging or committing what is there already, as opposed to writing it."""
        obstacle = self._obstacle(path, recording)
        if obstacle is None and self.task:
            obstacle = self._obstacle_in_task(self.task, path, undoing=not (by_hand or recording))
        unowned = obstacle is None or obstacle.why is Why.UNASSIGNED
        if by_hand and unowned and self.partition.settings.generated.matches(path):
            return Obstacle(path, Why.GENERATED)
        return obstacle

    def _obstacle(self, path: str, recording: bool) -> Obstacle | None:
        if self.is_guard_file(path):
            return Obstacle(path, Why.GUARD_FILE)
        if self.barrier and not (self.worktree is None and path.startswith(f"{AGENT_WORK}/")):
            holder = self.worktree and self.worktree.holder
            return Obstacle(path, self.barrier, (str(holder),) if holder else ())
        if is_evidence(path) and not self.caller.is_person:
            if not recording:
                return Obstacle(path, Why.EVIDENCE)
            if self.governs:
                return None
        why = self.duties.forbid(path, recording=recording)
        if not is_builder(self.role):
            return self._obstacle_to_document(path, why)
        if self.partition.contract_at(path):
            return Obstacle(path, why) if why else self._obstacle_to_holding(path)
        # An approval would not help with a path that is not the caller's anyway.
        return self._obstacle_to_code(path) or (Obstacle(path, why) if why else None)

    def _obstacle_in_task(self, task: Task, path: str, *, undoing: bool) -> Obstacle | None:
        owner = task.contract_owner(path)
        if task.allows(path) and not owner:
            return None
        # What a formatter or a test has left outside the task can be discarded or deleted.
        if undoing and path in self._uncommitted:
            return None
        return Obstacle(path, Why.OUTSIDE_TASK, (owner,) if owner else ())

    @cached_property
    def _uncommitted(self) -> set[str]:
        return {change.path for change in self.repo.git.status()}

    def _obstacle_to_document(self, path: str, why: Why | None) -> Obstacle | None:
        owners = tuple(name for name in self.tenure.owners(path) if name != self.caller.name)
        if why or not self.writes_documents:
            return Obstacle(path, why or Why.ROLE, owners)
        return Obstacle(path, Why.OWNED, owners) if owners else self._obstacle_to_holding(path)

    def _obstacle_to_holding(self, path: str) -> Obstacle | None:
        holder = self.tenure.holder(path, other_than=self.caller)
        return Obstacle(path, Why.HELD, (str(holder),)) if holder else None

    def _obstacle_to_code(self, path: str) -> Obstacle | None:
        if self.is_private:
            return None
        owners = tuple(self.tenure.owners(path))
        if not (self.builds if self.barrier else self.has_remit):
            return Obstacle(path, Why.NO_REMIT, owners)
        if len(owners) > 1:
            return Obstacle(path, Why.CONTESTED, owners)
        if not owners:
            if held := self._obstacle_to_holding(path):
                return held
            may_hold = not self.allowlist or self.tenure.is_shared(path) or self._has_claimed(path)
            return None if may_hold else Obstacle(path, Why.UNASSIGNED)
        mine = self.allowlist is not None and owners == (self.allowlist.name,)
        return None if mine else Obstacle(path, Why.OWNED, owners)

    def split(
        self, paths: Iterable[str], *, recording: bool = False
    ) -> tuple[list[str], list[Obstacle]]:
        """The paths that are the caller's, and what stands in the way of the rest."""
        judged = {path: self.obstacle(path, recording=recording) for path in paths}
        own = [path for path, obstacle in judged.items() if obstacle is None]
        return own, [obstacle for obstacle in judged.values() if obstacle]

    def needs_hold(self, path: str) -> bool:
        """Whether the caller has this path, if at all, by holding it."""
        if self.repo.is_linked_worktree or path.startswith(".git/"):
            return False
        return not self.tenure.owners(path)

    def may_hold_in(self, folder: str) -> bool:
        if self.worktree:
            return False
        unnamed = self.caller.kind is Kind.UNNAMED
        return unnamed or self.partition.settings.shared.reaches(folder)

    def want(self, path: str, *, writing: bool) -> None:
        """Note a path that the caller may have, and that the call is about to use."""
        passes_on = is_builder(self.role) and self.partition.contract_at(path)
        if self.needs_hold(path) and not passes_on:
            self.wanted[path] = writing or self.wanted.get(path, False)

    def _has_claimed(self, path: str) -> bool:
        """What a session wrote before it joined a name stays its own until it is committed."""
        return self.tenure.holder(path) == self.caller

    def is_own(self, path: str) -> bool:
        """Whether the path is the caller's now, and not merely one that it could take."""
        if self.obstacle(path, recording=True):
            return False
        if contract := self.partition.contract_at(path):
            return self.duties.keeps(contract)
        claim = self.tenure.claims.get(self.repo.spelling(path))
        return not self.needs_hold(path) or (claim is not None and claim.holder == self.caller)

    def own_changes(self) -> list[str]:
        """The caller's files that have uncommitted changes, new and deleted ones too."""
        return list(filter(self.is_own, dict.fromkeys(it.path for it in self.repo.git.status())))

    def peers_in(self, folder: str) -> list[str]:
        own = self.allowlist.name if self.allowlist else None
        borrowers = (loan.borrower for loan in self.tenure.loans_around(folder))
        return sorted({*self.partition.owners_in(folder), *borrowers} - {own or ""})

    def is_common_ground(self, folder: str) -> bool:
        """Whether a peer has a claim in this very folder; its `*.css` reaches into every one."""
        return any(
            line.includes and line.pattern.lstrip("/").startswith(f"{folder}/")
            for peer in self.peers_in(folder)
            if peer in self.partition.allowlists
            for line in self.partition.allowlists[peer].lines
        )

    def covers(self, folder: str) -> bool:
        """Whether the patterns alone show that everything beneath `folder` is the caller's."""
        if is_evidence(folder) or (self.task and not self.task.covers(folder)):
            return False
        if not (self.has_to_itself(folder) and self.duties.leave_all_in(folder)):
            return False
        return not any(it.startswith(f"{folder}/") for it in self._evidence_folders)

    @cached_property
    def _evidence_folders(self) -> list[str]:
        return evidence_folders(self.repo)

    def has_to_itself(self, folder: str) -> bool:
        """The same, leaving aside its role and the contracts."""
        if not folder or self.is_guard_file(folder) or may_lie_in(folder):
            return False
        if self.worktree or self.barrier:
            return self.is_private
        mine = self.allowlist.covers(folder) if self.allowlist else self.has_remit
        return mine and not self.peers_in(folder)
