"""Recording and resolving findings, and handing out those on older code as one change list."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from remit.contracts import inbox, pending
from remit.contracts.inbox import Inbox
from remit.contracts.ledger import Showing
from remit.errors import RemitError, UsageError
from remit.identity import Caller
from remit.identity import Kind as CallerKind
from remit.ownership.contracts import Contract, Kind
from remit.ownership.partition import Partition, session_names, unknown_session
from remit.ownership.roles import job_of
from remit.repo import Repo
from remit.rules.access import Access
from remit.rules.role_advice import your_role
from remit.sessions import findings, presence, worktrees
from remit.sessions.findings import Finding
from remit.sessions.roles import role_denied
from remit.sessions.tenure import Tenure

_WHY = {
    "drift": "A review found that the code is right and the contract out of date.",
    "pattern": "A review found a pattern that is worth adopting.",
}
_SOURCE = re.compile(r", (?:drift|pattern) finding (\d+)$")


def role_for(role: str, kind: str) -> str:
    return role if kind == "code" else f"{kind}-{role}"


def session_called(repo: Repo, name: str) -> Caller:
    """One with an allowlist or a worktree, or one that is at work."""
    known = [Caller(CallerKind.NAMED, it) for it in session_names(repo)]
    known += [*presence.active(repo), *(it.owner for it in worktrees.linked(repo) if it.owner)]
    for session in known:
        unnamed = session.kind is CallerKind.UNNAMED
        if name in (session.name, str(session)) or (unnamed and name == session.name[-8:]):
            return session
    raise UsageError(unknown_session(repo, name))


def first_owner(repo: Repo, draft: Finding) -> Caller | None:
    """In a worktree, what no allowlist covers is the work of the session that has the worktree."""
    tenure = Tenure(repo.main)
    having = tenure.sessions_with(draft.path) if draft.path else []
    if len(having) == 1 and not draft.path.endswith("/"):
        return having[0]
    tree = worktrees.Worktree.at(repo) if repo.is_linked_worktree else None
    return findings.owner_of(draft, tenure) or (tree.owner if tree else None)


def add(repo: Repo, draft: Finding, then: Callable[[Finding], None] | None = None) -> Finding:
    """The same finding is not recorded twice, nor at all if `then` fails."""
    with findings.editing(repo) as known:
        for it in known.values():
            alike = replace(draft, id=it.id, revision=it.revision, author=it.author, state=it.state)
            if it == alike and (it.is_red if draft.is_red else it.state == draft.state == "older"):
                known[it.id] = replace(it, state=draft.state)
                return known[it.id]
        finding = replace(draft, id=max(known, default=0) + 1)
        known[finding.id] = finding
        if then:
            then(finding)
    return finding


def add_as_entry(box: Inbox, draft: Finding, why: str | None, verify: str | None) -> Finding:
    def propose(finding: Finding) -> None:
        see = f"See `{finding.place}`." if finding.path else "The review names no place."
        inbox.propose(
            box,
            f"{finding.author}, {finding.bucket} finding {finding.id}",
            section=finding.section or "Other",
            text=finding.text,
            why=why or _WHY[finding.bucket],
            verify=verify or see,
        )

    return add(box.repo, replace(draft, state="proposed"), propose)


def outstanding(repo: Repo) -> list[Finding]:
    """Drift and patterns count for as long as their entries are pending."""
    findings.catch_up(repo)
    found = [it for it in findings.every(repo).values() if it.state != "resolved"]
    proposed, waiting = {it.kind for it in found if it.state == "proposed"}, set[int]()
    for contract in Partition.load(repo).contracts.values():
        if contract.kind in proposed:
            entries = pending.entries(inbox.read(repo, contract.pending_path))
            waiting.update(int(at[1]) for it in entries if (at := _SOURCE.search(it.heading)))
    return [it for it in found if it.state != "proposed" or it.id in waiting]


def move(repo: Repo, caller: Caller, numbers: Sequence[int], to: findings.State) -> list[Finding]:
    """Resolve findings, mark them as mended or open them again: all of them, or none."""
    access = Access(repo.main, caller)
    with findings.editing(repo) as known:
        for number in numbers:
            if number not in known:
                raise RemitError(f"there is no finding {number}. To see them: remit review list")
            _require_allowed(known[number], to, access)
            known[number] = replace(known[number], state=to)
        return [known[number] for number in dict.fromkeys(numbers)]


def _require_allowed(finding: Finding, to: findings.State, access: Access) -> None:
    caller, number = access.caller, finding.id
    owner = findings.owner_of(finding, access.tenure)
    owns = owner == caller
    if finding.state == "proposed":
        sync = Contract(finding.kind).command("sync")
        raise RemitError(f"finding {number} became a pending entry. Those are decided by: {sync}")
    if to != "resolved" and finding.state == "older":
        raise RemitError(f"finding {number} is on older code, and has not been handed out yet.")
    if to == "mended" and not finding.is_red:
        raise RemitError(f"finding {number} is resolved already.")
    judges = caller.is_person or access.role == role_for("evaluator", finding.kind)
    if judges and role_denied(caller, access.partition):
        raise RemitError(f"finding {number} is not yours to resolve. {your_role(access)}")
    if judges and to == "resolved" and owner and _overrules_for(owner, caller, finding.author):
        raise RemitError(
            f"finding {number} is from {finding.author}, and you were started by its owner, "
            f"{owner}.\nLeave it to an evaluator from another session, or to the user. "
            f"To tell them that it is mended: remit review resolve {number} --mended"
        )
    # A subagent has its parent's identity, but what it has found is not the parent's to withdraw.
    wrote = (caller, caller.descent) == (finding.author, finding.author.descent)
    if judges or (to == "mended" if owns else wrote):
        return
    if owns:
        raise RemitError(
            f"finding {number} is on your own work, so an evaluator or the user must resolve it.\n"
            f"To tell them that it is mended: remit review resolve {number} --mended"
        )
    raise RemitError(
        f"finding {number} is for an evaluator, its author or the user to resolve, "
        f"and you are {caller}."
    )


def _overrules_for(owner: Caller, judge: Caller, author: Caller) -> bool:
    """An owner may have its work reviewed, but must not get round an outsider's review that way."""
    is_owners = owner.kind is CallerKind.NAMED and judge.parent == owner.name
    return is_owners and author != owner and author.parent != owner.name


@dataclass(frozen=True)
class ChangeList:
    by_owner: dict[Caller, list[Finding]]
    unowned: list[Finding]

    @classmethod
    def of(cls, repo: Repo, kind: Kind, known: dict[int, Finding]) -> "ChangeList":
        tenure, parts = Tenure(repo.main), dict[Caller | None, list[Finding]]()
        for it in sorted(known.values(), key=lambda it: (it.path, it.line or 0)):
            if it.state == "older" and it.kind == kind:
                parts.setdefault(findings.owner_of(it, tenure), []).append(it)
        owners = sorted(filter(None, parts), key=str)
        return cls({owner: parts[owner] for owner in owners}, parts.get(None, []))

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(self.by_owner).encode()).hexdigest()


def show_changes(box: Inbox, caller: Caller) -> ChangeList:
    changes = ChangeList.of(box.repo, box.contract.kind, findings.every(box.repo))
    shown = box.ledger.change_list
    builds = job_of(Access(box.repo, caller).role) == "implementer" and not caller.is_person
    if not builds and (shown is None or shown.yields_to(caller)):
        showing = Showing(changes.digest, "", caller.is_person)
        box.ledger.change_list = showing if changes.by_owner else None
        box.save()
    return changes


def hand_out(box: Inbox) -> ChangeList:
    """Open the findings of the list that was shown. Those that are nobody's go on waiting."""
    shown = box.ledger.change_list
    with findings.editing(box.repo) as known:
        changes = ChangeList.of(box.repo, box.contract.kind, known)
        if changes.by_owner and changes.digest != (shown and shown.digest):
            why = "has changed since it was shown" if shown else "has not been shown yet"
            raise RemitError(
                f"the change list {why}, so nothing was handed out. "
                f"To see it: {box.contract.command('align')}"
            )
        for part in changes.by_owner.values():
            known.update({it.id: replace(it, state="open") for it in part})
    box.ledger.change_list = None
    box.save()
    return changes
