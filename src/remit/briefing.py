"""What an agent is told when it starts."""

from remit.errors import RemitError
from remit.identity import FENCE_VARIABLE, Kind
from remit.ownership.partition import file_of
from remit.rules import Context
from remit.rules.access import Access
from remit.rules.refusal import how_to_land, where_to_work, your_remit
from remit.sessions.worktrees import Worktree
from remit.text import some_of

_HOUSE_RULES = (
    "Other people's changes in `git status` are expected: do not stage, revert or fix them.\n"
    "Stage your own files by name, never with `git add -A` or `git commit -a`, and commit early.\n"
    "Read anything. `remit who PATH` shows an owner."
)
_FENCE = (
    " Other sessions' files and git's configuration are read-only here, also to scripts:"
    " limit formatters and generators to your own paths."
)


def briefing(context: Context) -> str:
    if context.home is None:
        return ""
    try:
        access = context.access(context.home)
        if access.builds and access.workplace:
            return _in_worktree(access, access.workplace) + _about_gate(access)
        standing = _standing(access) + _about_gate(access)
    except RemitError as error:
        standing = f"Writes are refused until the user mends this: {error}"
    if context.env.get(FENCE_VARIABLE):
        standing += _FENCE
    return f"remit: you share this working tree with other agents. {standing}\n{_HOUSE_RULES}"


def _in_worktree(access: Access, worktree: Worktree) -> str:
    text = (
        f"remit: you are {access.caller}, and have a worktree of your own: {worktree.repo.root}\n"
        "Change, stage and commit anything there but ownership/ and the hook settings. The shared "
        "tree and other worktrees are only for reading, and the stash is shared with them.\n"
        f"{how_to_land(access)}"
    )
    if worktree.started and access.allowlist:
        text += f"\n{your_remit(access, limit=20)}; landing other paths takes the user."
    return text


def _about_gate(access: Access) -> str:
    check = access.partition.settings.options.gate.check
    return f"\nDo not run `{check}` yourself. Run: remit gate" if check and access.builds else ""


def _standing(access: Access) -> str:
    caller = access.caller
    if access.barrier and access.builds:
        return f"This worktree is another session's, so only read here. {where_to_work(access)}"
    if access.allowlist:
        return (
            f"You are the session {caller}.\n{your_remit(access, limit=20)} "
            f"(gitignore patterns, from {file_of(caller.name)}). Writes elsewhere are refused."
        )
    if access.role != "implementer":
        return f"You are {caller}, and your role is {access.role}. You write no code."
    if caller.kind is Kind.NAMED:
        return f"You are {caller}, but there is no {file_of(caller.name)}: you may write nothing."
    peers = some_of(list(access.partition.allowlists), limit=10)
    holding = " You hold each from your first write until it is committed or reverted."
    named = f" The rest belong to {peers}; if the user says that you are one: remit join NAME"
    return your_remit(access) + holding + named * bool(peers)
