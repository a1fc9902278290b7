"""Switching the guard off: skipping hooks, taking another name, or doing a person's job."""

from itertools import takewhile

from remit.effects import BypassHooks, RunRemit, SetVariable
from remit.identity import Caller, Kind
from remit.ownership import contracts
from remit.ownership.roles import job_of, kind_of
from remit.rules.access import Access
from remit.rules.agreeing import judge_room_command
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.sessions.roles import role_of
from remit.text import command_line, printable

_FOR_A_PERSON = ("assign", "unassign", "uninstall", "free", "resume")
_FOR_A_COORDINATOR = ("assign", "unassign")
_WORKTREE_OPTIONS_WITH_A_VALUE = ("--from", "--branch", "-m", "--message", "--wait")


def judge_bypass(bypass: BypassHooks, context: Context) -> Refusal | None:
    if not (context.guarded_tree(bypass.directory) if bypass.directory else context.home):
        return None
    remedy = "Let the hooks run, and mend what they report. If one is wrong, tell the user."
    if bypass.instead:
        remedy = (
            f"Let the hooks run, and mend what they report: {command_line(bypass.instead.before)}"
        )
    return Refusal("would skip or redirect git's hooks, which guard every commit.", remedy, bypass)


def judge_variable(change: SetVariable, context: Context) -> Refusal | None:
    if (change.value or None) == (context.env.get(change.name) or None):
        return None
    problem = f"would change {change.name}, by which remit knows that you are {context.caller}."
    return Refusal(problem, "Run it as yourself, with your environment as it is.", change)


def judge_remit_command(run: RunRemit, context: Context) -> Refusal | None:
    if run.arguments[0] == "worktree":
        return _judge_worktree_command(run, context)
    if not _needs_person(run, context.caller):
        return judge_room_command(run, context) if run.room_verb and run.homes else None
    if run.arguments[0] == "room":  # Rooms belong to no repository.
        return _for_a_person(run)
    access = context.guarded_tree(run.directory)
    if access is None or (run.arguments[0] in _FOR_A_COORDINATOR and access.governs):
        return None
    if run.arguments[:2] == ("contract", "init"):
        kind: contracts.Kind = "test" if {"test", "--kind=test"} & {*run.arguments} else "code"
        if may_start_contract(access, kind):
            return None
    return _for_a_person(run)


def _for_a_person(run: RunRemit) -> Refusal:
    command = command_line(["remit", *run.arguments])
    remedy = f"Ask the user to run it in another terminal: {command}"
    return Refusal("is for a person to run.", remedy, run)


def may_start_contract(access: Access, kind: contracts.Kind) -> bool:
    role = role_of(access.caller, access.partition, starting=kind)
    return access.governs or (job_of(role) == "architect" and kind_of(role) == kind)


def _judge_worktree_command(run: RunRemit, context: Context) -> Refusal | None:
    words, operands = iter(run.arguments[1:]), []
    for word in words:
        if word in ("-h", "--help"):
            return None
        if word in _WORKTREE_OPTIONS_WITH_A_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            operands.append(word)
    verb, name, *_ = [*operands, "", ""]
    access = context.guarded_tree(run.directory)
    if verb not in ("start", "finish", "drop") or access is None or access.governs:
        return None
    started = access.started_worktree
    if name and name not in (access.caller.name, started and started.repo.root.name):
        problem = f"is for {printable(name)} itself, a person or the coordinator to run."
    elif verb == "start" and not access.builds:
        problem = "is for a person to run, since you have no remit here."
    else:
        return None
    command = command_line(["remit", *run.arguments])
    return Refusal(problem, f"Ask the user to run it in another terminal: {command}", run)


def _needs_person(run: RunRemit, caller: Caller) -> bool:
    own = list(takewhile(lambda word: word != "--", run.arguments))
    command, *operands = [word for word in own if not word.startswith("-")] or [""]
    if command == "run" and operands:
        own = own[: own.index(operands[0], 1)]  # The rest is the command that it starts.
    if "-h" in own or "--help" in own:
        return False
    if command == "run" or (command == "join" and caller.kind is Kind.NAMED):
        return bool(operands) and Caller(Kind.NAMED, operands[0]) != caller
    if command == "room":
        return operands[:1] in (["say"], ["approve"])
    if command == "contract" and operands:
        approving = operands[0] in ("sync", "align") and "--approve" in own
        return approving or operands[0] in ("approve", "init")
    return command in _FOR_A_PERSON or (command == "check" and "--fix" in own)
