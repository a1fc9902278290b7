"""Files changing hands: lent by their owner, released by their holder, or left behind."""

from collections.abc import Iterable, Sequence

from remit import checkpoints, state
from remit.errors import RemitError
from remit.identity import Caller, Kind
from remit.ownership.partition import session_names, unknown_session
from remit.repo import Repo
from remit.rules.access import Access
from remit.sessions import holds, loans, notices, stashes, worktrees
from remit.sessions.holds import Hold
from remit.sessions.loans import Loan
from remit.text import command_line, printable, some_of


def take_holds(access: Access) -> bool:
    """Hold what an allowed call is about to write. False if another session got in first."""
    repo, caller = access.repo, access.caller
    if not _take_worktree(access):
        return False
    for folder in access.aftermath.new_worktrees:
        worktrees.expect(repo, caller, folder)
    if access.aftermath.pops_stash:
        stashes.reserve(repo, caller)
    if not access.wanted:
        return True
    seen = access.tenure.claims
    claimed = filter(None, (seen.get(repo.spelling(path)) for path in access.wanted))
    others = [hold for hold in claimed if hold.holder != caller]
    unfinished = holds.uncommitted(repo, [hold.path for hold in others], access.changes.seen)
    left = _by_holder(hold for hold in others if hold.path in unfinished)
    for holder, paths in left.items():
        checkpoints.save(repo, holder, paths, f"before {caller} took it over")
    if not holds.take(repo, caller, access.wanted, seen):
        return False
    for holder, paths in left.items():
        _announce_takeover(repo, holder, caller, paths)
    return True


def _take_worktree(access: Access) -> bool:
    """A worktree that a runtime or a person made goes to the first session that works in it."""
    repo, caller, seen = access.repo, access.caller, access.worktree
    if seen is None or seen.owner == caller or not access.is_private:
        return True
    left = [change.path for change in repo.git.status()] if seen.owner else []
    if seen.owner and left:
        checkpoints.save(repo, seen.owner, left, f"before {caller} took it over")
    if not worktrees.take(seen, caller):
        return False
    if seen.owner and left:
        _announce_takeover(repo, seen.owner, caller, left)
    return True


def lend(access: Access, paths: Sequence[str], borrower: str) -> list[Loan]:
    """All of `paths`, or nothing. A session lends its own; a person or coordinator, anyone's."""
    repo = access.repo
    if borrower not in session_names(repo):
        raise RemitError(unknown_session(repo, borrower))
    if not (taker := Access(repo.main, Caller(Kind.NAMED, borrower))).has_remit:
        raise RemitError(f"{borrower} has the role {taker.role}, which writes no code.")
    made = [loan for path in paths for loan in _loans_of(path, borrower, access)]
    tenure = access.tenure
    ongoing = tenure.loans
    # What the borrower has already is its own work, and no reason not to lend it more.
    changed = [it.path for it in repo.main.git.status() if tenure.owners(it.path) != [borrower]]
    with state.transaction(repo) as database:
        for earlier in loans.current(repo):
            over = earlier.committed and earlier not in ongoing
            if not over and any(_collide(earlier, loan, repo) for loan in made):
                raise RemitError(
                    f"{printable(earlier.path)} is lent to {earlier.borrower} already."
                )
        if edited := [it for it in changed if any(tenure.is_part_of(loan, it) for loan in made)]:
            raise RemitError(
                f"nothing was lent: there are uncommitted edits in {some_of(edited)}.\n"
                "Their owner commits them first: remit commit -m MESSAGE"
            )
        loans.add(database, made)
    _announce_loans(repo, made, access.caller)
    return made


def release(access: Access, paths: Sequence[str]) -> list[str]:
    """End holds and loans: the caller's own, or for a person anyone's. Says what was ended."""
    repo, caller, tenure = access.repo, access.caller, access.tenure

    def is_meant(path: str) -> bool:
        return any(repo.is_within(path, given) for given in paths)

    held = [hold for hold in tenure.claims.values() if is_meant(hold.path)]
    lent = [loan for loan in tenure.loans if is_meant(loan.path)]
    changed = [change.path for change in repo.main.git.status()] if lent else []
    edits = {loan: [it for it in changed if tenure.is_part_of(loan, it)] for loan in lent}
    if not caller.is_person:
        others = [str(hold.holder) for hold in held if hold.holder != caller]
        held = [hold for hold in held if hold.holder == caller]
        lent = [loan for loan in lent if _may_end(loan, edits[loan], access)]
        if others and not held and not lent:
            raise RemitError(f"{others[0]} holds that; only it or a person can release it.")
    if not held and not lent:
        for loan in (loan for path in paths if (loan := tenure.loan_of(path))):
            whole = command_line(["remit", "release", f"/{loan.path}"])
            raise RemitError(
                f"that is lent to {loan.borrower}. It, the lender or a person can end the loan, "
                f"as a whole: {whole}"
            )
        whose = "" if caller.is_person else " by you"
        raise RemitError(f"nothing in {some_of(paths)} is held or borrowed{whose}.")
    for holder, names in _by_holder(held).items():
        checkpoints.save(repo, holder, sorted(holds.uncommitted(repo, names)), "when released")
        if holder != caller:
            notices.post(repo, holder, f"remit: a person released your hold on {some_of(names)}.")
    for loan in lent:
        checkpoints.save(repo.main, Caller(Kind.NAMED, loan.borrower), edits[loan], "when released")
    holds.drop(repo, held)
    loans.end(repo, lent)
    for loan in lent:
        _announce_return(repo, loan, edits[loan], caller)
    return list(dict.fromkeys([*(hold.path for hold in held), *(loan.path for loan in lent)]))


def _may_end(loan: Loan, edits: list[str], access: Access) -> bool:
    """A lender can take back what is not in use, as from a borrower that never came."""
    if access.governs or access.caller == Caller(Kind.NAMED, loan.borrower):
        return True
    is_lender = access.caller == Caller(Kind.NAMED, loan.lender)
    if is_lender and edits:
        raise RemitError(
            f"{loan.borrower} has uncommitted edits in {some_of(edits)}. "
            "The loan ends when it commits them, or a person releases it."
        )
    return is_lender


def _loans_of(path: str, borrower: str, access: Access) -> list[Loan]:
    partition, shown = access.partition, printable(path or ".")
    if access.is_guard_file(path) or access.tenure.is_shared(path):
        raise RemitError(f"{shown} is shared or part of the guard, and cannot be lent.")
    if partition.contract_at(path):
        raise RemitError(f"{shown} is part of a contract, and cannot be lent.")
    if (access.repo.root / path).is_dir():
        lenders = partition.owners_in(path)
        whole = any(partition.allowlists[name].covers(path) for name in lenders)
        lenders += [] if whole else [""]
    else:
        lenders = partition.owners(path) or partition.owners(f"{path}/") or [""]
    if not access.governs:
        if access.allowlist is None or access.allowlist.name not in lenders:
            raise RemitError(f"{shown} is not yours to lend. Ask its owner, or the user.")
        lenders = [access.allowlist.name]
    if lenders == [borrower]:
        raise RemitError(f"{shown} belongs to {borrower} already.")
    return [Loan(path, lender, borrower) for lender in lenders if lender != borrower]


def _collide(earlier: Loan, later: Loan, repo: Repo) -> bool:
    nested = repo.is_within(earlier.path, later.path) or repo.is_within(later.path, earlier.path)
    return nested and earlier.lender == later.lender and earlier.borrower != later.borrower


def _by_holder(held: Iterable[Hold]) -> dict[Caller, list[str]]:
    paths: dict[Caller, list[str]] = {}
    for hold in held:
        paths.setdefault(hold.holder, []).append(hold.path)
    return paths


def _announce_takeover(repo: Repo, former: Caller, caller: Caller, paths: list[str]) -> None:
    in_full = (str(repo.root / path) for path in paths[:3])  # It may be pasted in any folder.
    names, earlier = some_of(paths), command_line(["remit", "restore", "--list", *in_full])
    text = f"remit: you now hold {names}, with uncommitted edits that {former} left behind."
    notices.post(repo, caller, f"{text} They are saved: {earlier}")
    text = f"remit: {caller} took over {names} while you were away."
    notices.post(repo, former, f"{text} Your version is saved: {earlier}")


def _announce_return(repo: Repo, loan: Loan, edits: list[str], caller: Caller) -> None:
    text = f"remit: the loan of {printable(loan.path or '.')} to {loan.borrower} has ended."
    if edits:
        text += f" Its uncommitted edits in {some_of(edits)} go back with the files."
    for name in filter(None, [loan.lender, loan.borrower]):
        if (session := Caller(Kind.NAMED, name)) != caller:
            notices.post(repo, session, text)


def _announce_loans(repo: Repo, made: list[Loan], caller: Caller) -> None:
    borrower = made[0].borrower
    names = some_of(list(dict.fromkeys(loan.path or "." for loan in made)), limit=10)
    text = f"remit: you may change {names} until your next commit."
    notices.post(repo, Caller(Kind.NAMED, borrower), text)
    for lender in {Caller(Kind.NAMED, loan.lender) for loan in made if loan.lender} - {caller}:
        text = f"remit: your files in {names} are lent to {borrower} until its next commit."
        notices.post(repo, lender, text)
