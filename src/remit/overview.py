"""The state of a shared tree at a glance."""

import os
import time
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from remit import lock, rooms, wiring
from remit.contracts import approval, inbox, pending
from remit.errors import RemitError
from remit.identity import Caller, Kind
from remit.ownership.contracts import Contract
from remit.ownership.guard_files import is_guard_file
from remit.repo import Repo
from remit.sessions import findings, halts, presence, refusals
from remit.sessions.tenure import Tenure
from remit.text import count

_MOST_REFUSALS = 5


@dataclass(frozen=True)
class RedGates:
    count: int
    halted: bool
    seconds_ago: int
    log: str
    resume: str | None
    """The command that ends the halt."""


@dataclass(frozen=True)
class Session:
    name: str
    is_caller: bool
    active: bool
    patterns: list[str]
    holds: list[str]
    borrowed: list[str]
    uncommitted: list[str]
    oldest_edit_seconds: int | None
    """How long ago the least recently changed of those files was changed."""
    red_gates: RedGates | None
    """Those since its last green one."""


@dataclass(frozen=True)
class ContractState:
    kind: str
    path: str
    state: approval.State
    pending: int
    older_findings: int
    next_steps: list[str]


@dataclass(frozen=True)
class Overview:
    installed: bool
    unwired: list[str]
    """What `init` wired that would not run now."""
    sessions: list[Session]
    unowned: list[str]
    """Uncommitted files that are no session's."""
    run_locks: list[lock.Holder]
    run_lock_error: str | None
    """Why the holders are not known, as when the lock server is down."""
    refusals: list[refusals.Entry]
    contracts: list[ContractState]
    findings: list[dict[str, object]]
    """Those that keep a gate red, or would if they had an owner."""
    rooms: list[rooms.Summary]
    """Those in which a session of this repository sits, or has heard what awaits approval."""
    rooms_error: str | None

    def as_json(self) -> dict[str, object]:
        optional = ("contracts", "findings", "rooms", "rooms_error")
        unused = [name for name in optional if not getattr(self, name)]
        facts = {name: value for name, value in asdict(self).items() if name not in unused}
        return {**facts, "run_locks": [holder.as_json() for holder in self.run_locks]}


def survey(repo: Repo, caller: Caller) -> Overview:
    tenure, active, reds = Tenure(repo), presence.active(repo), halts.reds(repo)
    changed: dict[Caller | None, list[str]] = defaultdict(list)
    for path in dict.fromkeys(change.path for change in repo.git.status()):
        theirs = [] if is_guard_file(path, repo.folds_case) else tenure.sessions_with(path)
        for session in theirs:
            changed[session].append(path)
        if not theirs:
            changed[None].append(path)
    allowlists = {Caller(Kind.NAMED, name): it for name, it in tenure.partition.allowlists.items()}
    sessions = [
        Session(
            str(session),
            session == caller,
            session in active,
            [line.text for line in allowlists[session].lines] if session in allowlists else [],
            [hold.path for hold in tenure.holds.values() if hold.holder == session],
            sorted({loan.path for loan in tenure.loans if loan.borrower == str(session)}),
            changed[session],
            max((_age(repo.root / path) for path in changed[session]), default=None),
            _red_gates(repo, session, reds[session]) if session in reds else None,
        )
        for session in dict.fromkeys(
            [*allowlists, *active, *(it for it in reds if reds[it].halted)]
        )
    ]
    installed = repo.install_record.exists()
    lately = time.time() - presence.SILENCE_SECONDS
    refused = [entry for entry in refusals.recent(repo, _MOST_REFUSALS) if entry.time > lately]
    findings.catch_up(repo)
    found, shared = list(findings.every(repo).values()), Tenure(repo.main)
    return Overview(
        installed,
        wiring.gaps(repo),
        sessions,
        changed[None],
        *_run_locks(repo),
        refused,
        [_contract(repo, it, found) for it in tenure.partition.contracts.values()],
        [findings.as_json(it, shared) for it in found if it.is_red],
        *_rooms(repo),
    )


def _rooms(repo: Repo) -> tuple[list[rooms.Summary], str | None]:
    try:
        return [it for it in rooms.overview(repo.env) if _concerns(it, repo)], None
    except (RemitError, OSError) as error:  # The damage may be in another repository's room.
        return [], str(error)


def _concerns(room: rooms.Summary, repo: Repo) -> bool:
    sessions = [*(seat.holder for seat in room.seats), *room.awaiting_approval]
    return any(session.endswith(f" in {repo.main_root}") for session in sessions)


def _contract(repo: Repo, contract: Contract, found: list[findings.Finding]) -> ContractState:
    state, steps, waiting = approval.state_of(repo, contract), [], 0
    if state == "deleted":
        steps.append(f"{contract.path} is gone: {contract.command('init')}")
    elif state != "approved":
        steps.append(f"{contract.path} awaits approval: {contract.command('approve')}")
    try:
        waiting = len(pending.entries(inbox.read(repo, contract.pending_path)))
    except (RemitError, OSError) as error:
        steps.append(str(error))
    if waiting:
        entries = "1 entry" if waiting == 1 else f"{waiting} entries"
        steps.append(f"{contract.pending_path} has {entries}: {contract.command('sync')}")
    if older := sum(it.state == "older" and it.kind == contract.kind for it in found):
        steps.append(f"Older code has {count(older, 'finding')}: {contract.command('align')}")
    return ContractState(contract.kind, contract.path, state, waiting, older, steps)


def _red_gates(repo: Repo, session: Caller, reds: halts.Reds) -> RedGates:
    resume = halts.resume_command(session) if reds.halted else None
    log = str(halts.log_of(repo, reds))
    return RedGates(reds.count, reds.halted, int(time.time() - reds.time), log, resume)


def _run_locks(repo: Repo) -> tuple[list[lock.Holder], str | None]:
    try:
        return lock.held(repo), None
    except RemitError as error:
        return [], str(error).splitlines()[0].removesuffix(" Nothing ran.")


def _age(file: Path) -> int:
    """A deleted file is as old as the last change to its folder."""
    nearest = next(path for path in (file, *file.parents) if os.path.lexists(path))
    return max(int(time.time() - nearest.lstat().st_mtime), 0)
