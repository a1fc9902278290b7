"""The stash, which all worktrees share. In the shared tree an entry's files say whose it is."""

from remit.effects import PushStash, UseStash
from remit.identity import Kind
from remit.rules.access import Access
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.sessions import stashes
from remit.sessions.stashes import Entry
from remit.sessions.worktrees import Worktree
from remit.text import command_line, printable


def judge_push(push: PushStash, context: Context) -> Refusal | None:
    access = context.guarded_tree(push.directory)
    if access is None or not access.worktrees:
        return None
    if waiting := stashes.awaited_by(access.repo, other_than=access.caller):
        problem = f"would go on top of a stash that a running command of {waiting} is about to pop."
        return Refusal(problem, "All worktrees share one stash. Try again in a moment.", push)
    return None


def judge_use(use: UseStash, context: Context) -> Refusal | None:
    access = context.guarded_tree(use.directory)
    if access is None or not access.worktrees:
        return None
    if use.entry is None:
        access.aftermath.pops_stash = True
        return None
    entries = stashes.entries(access.repo)
    entry = next((it for it in entries if it.oid == use.entry), None)
    if entry is None or _may_use(entry, access):
        return None
    maker = _maker(entry, access)
    whose = (
        f"{maker.owner}'s" if maker and maker.owner not in (None, access.caller) else "not yours"
    )
    problem = (
        f"would take {entry.name}, which is {printable(whose)}: all worktrees share one stash."
    )
    own = next((it for it in entries if _is_own(it, access)), None)
    if own is None:
        return Refusal(problem, "No entry there is yours.", use)
    command = command_line(["git", "stash", use.verb, own.name])
    return Refusal(problem, f"Name your own: {command}", use)


def _may_use(entry: Entry, access: Access) -> bool:
    maker = _maker(entry, access)
    if maker is None and not access.repo.is_linked_worktree:
        return True
    alone = access.caller.kind is Kind.UNNAMED and not access.others_anywhere
    if alone and (maker is None or maker.owner in (None, access.caller)):
        return True
    return _is_own(entry, access)


def _is_own(entry: Entry, access: Access) -> bool:
    if maker := _maker(entry, access):
        return maker.owner == access.caller and entry.time >= int(maker.since)
    shared = Access(access.repo.main, access.caller)
    options = ["--include-untracked", "--name-only", "-z", "--no-renames"]
    return all(map(shared.is_own, shared.repo.git.records("stash", "show", *options, entry.oid)))


def _maker(entry: Entry, access: Access) -> Worktree | None:
    """Where several detached worktrees fit, the entry is not taken for the caller's."""
    fitting = [it for it in access.worktrees if entry.was_made_in(it.repo)]
    return min(fitting, key=lambda it: it.owner == access.caller, default=None)
