"""The wording of refusals: each names the path, its owner and what to do instead."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from remit.effects import Effect
from remit.identity import SESSION_VARIABLE, Caller, Kind
from remit.ownership.partition import file_of
from remit.repo import Repo
from remit.rules.access import Access, Obstacle, Why
from remit.rules.role_advice import instead_of_editing, wait_for, your_role
from remit.sessions.tasks import Task
from remit.text import command_line, count, printable, some_of

_LONGEST_QUOTE = 80
_COMMAND_NAME = re.compile(
    r"(?:\w+=\S*\s+)*((?:git|remit|npx|npm run|uv run) [a-z:-]+|[\w./-]+)(?=\s|$)"
)
_STATES = {
    Why.GUARD_FILE: "part of the guard or of git itself",
    Why.GENERATED: "generated",
    Why.SHARED_TREE: "in the shared tree, while you work in a worktree",
    Why.EVIDENCE: "part of a plan's evidence",
}


class Abroad(NamedTuple):
    """A file in another repository, whose owner could be asked."""

    repo: Repo
    path: str
    owners: tuple[str, ...]


def abroad(obstacle: Obstacle, access: Access) -> Abroad | None:
    foreign = access.origin and access.origin.common_dir != access.repo.common_dir
    askable = foreign and obstacle.why is not Why.GUARD_FILE
    return Abroad(access.repo, obstacle.path, obstacle.owners) if askable else None


@dataclass(frozen=True)
class Refusal:
    problem: str
    """A sentence, or the rest of one whose subject is the command that has `effect`."""
    remedy: str = ""
    effect: Effect | None = None
    abroad: Abroad | None = None

    def __str__(self) -> str:
        return f"remit: {self._sentence(_start_of(self._source))}\n{self.remedy}".rstrip()

    @property
    def summary(self) -> str:
        """The problem without the command's arguments, which may be a file's contents."""
        found = _COMMAND_NAME.match(self._source)
        return self._sentence(found[1] if found else "")

    @property
    def _source(self) -> str:
        return self.effect.source if self.effect else ""

    def _sentence(self, command: str) -> str:
        subject = f"`{printable(command)}`" if command else "this"
        return f"{subject} {self.problem}" if self.effect else self.problem


def _start_of(command: str) -> str:
    start = command.partition("\n")[0][:_LONGEST_QUOTE]
    return start if start == command else f"{start}…"


def files_in_the_way(obstacles: Sequence[Obstacle]) -> str:
    """Such as: 2 files that belong to orders (src/orders/api.py, src/orders/draft.py)."""
    groups: dict[tuple[Why, tuple[str, ...]], list[Obstacle]] = {}
    for obstacle in sorted(obstacles, key=lambda obstacle: obstacle.why.value):
        groups.setdefault((obstacle.why, obstacle.owners), []).append(obstacle)
    phrases = [
        f"{count(len(group), 'file')} that {predicate(group[0], plural=len(group) > 1)} "
        f"({some_of([obstacle.path for obstacle in group])})"
        for group in groups.values()
    ]
    if len(phrases) > 3:
        rest = sum(map(len, list(groups.values())[3:]))
        phrases[3:] = [count(rest, "other file")]
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def predicate(obstacle: Obstacle, *, plural: bool = False) -> str:
    """The rest of a sentence about the path, such as: belongs to orders."""
    are, owners = "are" if plural else "is", printable(" and ".join(obstacle.owners))
    if obstacle.why in _STATES:
        return f"{are} {_STATES[obstacle.why]}"
    if obstacle.why is Why.OUTSIDE_TASK:
        contract = f"part of a contract that only {owners} may change"
        return f"{are} {contract if owners else 'outside the paths that the plan allows'}"
    if obstacle.why is Why.OTHER_WORKTREE:
        return f"{are} in {whose_worktree(obstacle.owners)}"
    if obstacle.why is Why.CONTESTED:
        return f"{are} claimed by both {owners}"
    if obstacle.why is Why.HELD:
        return f"{are} held by {owners}"
    if obstacle.why is Why.CONTRACT:
        return f"{are} part of a contract"
    if obstacle.why is Why.UNAPPROVED:
        return f"{'wait' if plural else 'waits'} for a contract to be approved"
    if obstacle.why is Why.ROLE and not owners:
        return f"{are} outside your role"
    if owners:
        return f"{'belong' if plural else 'belongs'} to {owners}"
    return f"{are} outside your remit"


def way_forward(obstacle: Obstacle, access: Access) -> str:
    """What to do about a path that cannot be had."""
    caller = access.caller
    if obstacle.why is Why.GUARD_FILE:
        return "No session may change it. Tell the user what you need."
    if obstacle.why is Why.GENERATED:
        return "An edit by hand would be lost. Change what it is made from, and run its generator."
    if obstacle.why in (Why.SHARED_TREE, Why.OTHER_WORKTREE):
        return where_to_work(access, obstacle.path)
    if obstacle.why is Why.CONTESTED:
        return "Neither may write there until a person removes the overlap: remit check"
    if obstacle.why is Why.HELD:
        release = command_line(["remit", "release", f"/{obstacle.path}"])
        return (
            "It is free once that session has committed or reverted it, so do other work first. "
            f"Its holder or the user can give it up: {release}"
        )
    if caller.kind is Kind.UNIDENTIFIED:
        return (
            f"No session can be identified, so nothing may be written. Ask the user to set "
            f"{SESSION_VARIABLE}, or to start you with: remit run NAME -- COMMAND"
        )
    if advice := _by_role(obstacle, access):
        return advice
    assign = command_line(["remit", "assign", caller.name, f"/{obstacle.path}"])
    if obstacle.why is Why.NO_REMIT:
        return (
            f"There is no {printable(file_of(caller.name))}, so you may write nothing here. "
            f"Ask the user for an allowlist{'.' if obstacle.owners else f': {assign}'}"
        )
    # This may search git, and a mended line would not win a path that has an owner.
    if access.allowlist and not obstacle.owners:
        from remit.ownership.stale import explanation

        if stale := explanation(access.repo, access.allowlist, obstacle.path):
            return stale
    if obstacle.why is Why.UNASSIGNED:
        is_new = not os.path.lexists(access.repo.root / obstacle.path)
        return (
            f"Nobody owns it. {'Scratch files can go in /tmp. ' * is_new}"
            f"If you need it, ask the user to run in another terminal: {assign}"
        )
    owner = printable(obstacle.owners[0])
    if access.tenure.loan_of(obstacle.path):
        return f"It is lent to {owner}, and comes back when {owner} commits. Do other work first."
    if access.allowlist is None:
        return f"Leave it to {owner}: say what change you need. {your_remit(access)}"
    lend = command_line(["remit", "lend", f"/{obstacle.path}", "--to", caller.name])
    return f"{your_remit(access)}\nLeave this to {owner}, or ask it or the user to run: {lend}"


def _by_role(obstacle: Obstacle, access: Access) -> str | None:
    if obstacle.why is Why.EVIDENCE:
        return "Only `remit plan` commands write there. Run the one that makes this evidence."
    if obstacle.why is Why.OUTSIDE_TASK and (task := access.task):
        return (
            f"{your_task(task)}\nIf it cannot be done within that, ask and stop: "
            f"{task.commands['ask']}\n"
            f"Once a revised plan is committed, take it up: {task.commands['start']}"
        )
    if obstacle.why is Why.ROLE:
        return your_role(access)
    if obstacle.why is Why.CONTRACT and (contract := access.partition.contract_at(obstacle.path)):
        return instead_of_editing(contract, access)
    if obstacle.why is Why.UNAPPROVED and (gate := access.duties.shut_gate(obstacle.path)):
        return wait_for(gate)
    if obstacle.why is Why.NO_REMIT and access.caller.parent == access.caller.name:
        return "You have no allowlist yet. Take the one that your task names: remit join NAME"
    if obstacle.why is Why.OWNED and access.writes_documents:
        tickets = access.partition.settings.options.contract.tickets
        unassign = command_line(
            ["remit", "unassign", obstacle.owners[0], f"/{tickets.lstrip('/')}"]
        )
        return f"An allowlist takes in the tickets. Ask the user to free them: {unassign}"
    return None


def whose_worktree(holders: Sequence[str]) -> str:
    return f"the worktree of {printable(holders[0])}" if holders else "a worktree that is not yours"


def where_to_work(access: Access, path: str = "") -> str:
    """For a caller that is kept out of this tree."""
    if access.workplace:
        own = command_line([str(access.workplace.repo.root / path)])
        return f"Do it in your own worktree: {own}"
    if not access.builds:
        return "You may read it. Say what change is needed."
    start = worktree_command("start", access.caller)
    return f"Work in the shared tree, or in a worktree of your own: {start}"


def your_task(task: Task, limit: int = 8) -> str:
    but = f", but not {some_of(list(task.contracts), limit)}" if task.contracts else ""
    return f"The step {task.step} may change {some_of(task.allow, limit) or 'nothing'}{but}"


def how_to_land(access: Access) -> str:
    if access.started_worktree and (task := Task.of(access.started_worktree.repo)):
        return f"Commit your work, and hand it off: {task.commands['handoff']}"
    if access.started_worktree or not access.workplace:
        return f"To land your work: {worktree_command('finish', access.caller)}"
    return "Commit on your worktree's branch, and leave the merge to the user."


def worktree_command(verb: str, caller: Caller, *options: str) -> str:
    name = [caller.name] if caller.kind is Kind.NAMED else []
    return command_line(["remit", "worktree", verb, *name, *options])


def your_remit(access: Access, limit: int = 8) -> str:
    if access.allowlist is None:
        return "You may change the files that no allowlist covers."
    patterns = [line.text for line in access.allowlist.lines]
    return f"Your remit is {some_of(patterns, limit) or 'empty'}"


def user_setting_refusal(path: str) -> Refusal:
    problem = f"{printable(path)} can switch the guard off, so no session may change it."
    return Refusal(problem, "Tell the user what you need.")
