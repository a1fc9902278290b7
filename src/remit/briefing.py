"""What an agent is told when it starts."""

from collections.abc import Iterator

from remit.errors import RemitError
from remit.identity import FENCE_VARIABLE, Kind
from remit.ownership.partition import file_of, has_contract
from remit.ownership.roles import is_builder, kind_of
from remit.repo import Repo
from remit.rules import Context
from remit.rules.access import Access
from remit.rules.refusal import how_to_land, where_to_work, your_remit, your_task
from remit.rules.role_advice import pointer_to, propose_command, your_role
from remit.sessions import editions
from remit.sessions.tasks import Task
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
            return _in_worktree(access, access.workplace) + _about_duties(access)
        standing = _standing(access) + _about_duties(access)
    except RemitError as error:
        standing = f"Writes are refused until the user mends this: {error}"
    if context.env.get(FENCE_VARIABLE):
        standing += _FENCE
    return f"remit: you share this working tree with other agents. {standing}\n{_HOUSE_RULES}"


def about_contracts(context: Context, home: Repo, reader: str, *, starting: bool) -> Iterator[str]:
    """Each contract at the start of a conversation, and later once for each new approved text."""
    if not has_contract(home):
        return
    access = context.access(home)
    contracts = access.partition.contracts.values()
    news = editions.catch_up(home, reader, contracts)
    for contract in contracts if starting else news:
        if not is_builder(access.role):
            if starting and contract.kind == kind_of(access.role):
                yield f"remit: {pointer_to(contract, access)}"
            continue
        changed = contract.approved and not starting and news[contract] is not None
        headline = f"a new text of the {contract.kind} contract is approved. " if changed else ""
        yield f"remit: {headline}{pointer_to(contract, access)}"
        if contract.approved:
            yield f"Where it is silent or wrong, do not edit it: {propose_command(contract)}"


def _in_worktree(access: Access, worktree: Worktree) -> str:
    if task := Task.of(worktree.repo):
        return (
            f"remit: you are {access.caller}, and carry out one step of a plan in this worktree: "
            f"{worktree.repo.root}\nRead your task first: {task.commands['envelope']}\n"
            f"{your_task(task, limit=20)} (gitignore patterns). Writes elsewhere are refused.\n"
            f"Where the plan is silent or wrong, ask and stop: {task.commands['ask']}\n"
            f"{how_to_land(access)}"
        )
    text = (
        f"remit: you are {access.caller}, and have a worktree of your own: {worktree.repo.root}\n"
        "Change, stage and commit anything there but ownership/ and the hook settings. The shared "
        "tree and other worktrees are only for reading, and the stash is shared with them.\n"
        f"{how_to_land(access)}"
    )
    if worktree.started and access.allowlist:
        text += f"\n{your_remit(access, limit=20)}; landing other paths takes the user."
    return text


def _about_duties(access: Access) -> str:
    text = f"\n{your_role(access)}" if access.role == "test-implementer" else ""
    if (check := access.partition.settings.options.gate.check) and access.builds:
        text += f"\nDo not run `{check}` yourself. Run: remit gate"
    return text


def _standing(access: Access) -> str:
    caller = access.caller
    if access.barrier and access.builds:
        return f"This worktree is another session's, so only read here. {where_to_work(access)}"
    if access.allowlist:
        return (
            f"You are the session {caller}.\n{your_remit(access, limit=20)} "
            f"(gitignore patterns, from {file_of(caller.name)}). Writes elsewhere are refused."
        )
    if not is_builder(access.role):
        return f"You are {caller}. {your_role(access)}"
    if access.role == "coordinator":
        return f"You are {caller}, and your role is {access.role}. You write no code."
    if caller.kind is Kind.NAMED and caller.parent == caller.name:
        return "You have no allowlist until you take the one that your task names: remit join NAME"
    if caller.kind is Kind.NAMED:
        return f"You are {caller}, but there is no {file_of(caller.name)}: you may write nothing."
    peers = some_of(list(access.partition.allowlists), limit=10)
    holding = " You hold each from your first write until it is committed or reverted."
    named = f" The rest belong to {peers}; if the user says that you are one: remit join NAME"
    return your_remit(access) + holding + named * bool(peers)
