"""Switching the guard off: skipping hooks, taking another name, or doing a person's job."""

from remit.effects import BypassHooks, RunRemit, SetVariable
from remit.identity import Caller, Kind
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.text import command_line

_FOR_A_PERSON = (("assign",), ("unassign",), ("uninstall",))


def judge_bypass(bypass: BypassHooks, context: Context) -> Refusal | None:
    if context.guarded_tree(bypass.directory) is None:
        return None
    remedy = "Let the hooks run, and mend what they report. If one is wrong, tell the user."
    if bypass.instead:
        remedy = (
            f"Let the hooks run, and mend what they report: {command_line(bypass.instead.before)}"
        )
    return Refusal("would skip or redirect git's hooks, which guard every commit.", remedy, bypass)


def judge_variable(change: SetVariable, context: Context) -> Refusal | None:
    if change.value == context.env.get(change.name):
        return None
    problem = f"would change {change.name}, by which remit knows that you are {context.caller}."
    return Refusal(problem, "Run it as yourself, with your environment as it is.", change)


def judge_remit_command(run: RunRemit, context: Context) -> Refusal | None:
    if {"-h", "--help"} & set(run.arguments[:3]) or not _needs_person(run, context.caller):
        return None
    if context.guarded_tree(run.directory) is None:
        return None
    command = command_line(["remit", *run.arguments])
    remedy = f"Ask the user to run it in another terminal: {command}"
    return Refusal("is for a person to run.", remedy, run)


def _needs_person(run: RunRemit, caller: Caller) -> bool:
    words = tuple(word for word in run.arguments if not word.startswith("-"))
    if words[:1] == ("run",) and len(words) > 1:
        return Caller(Kind.NAMED, words[1]) != caller
    return any(words[: len(command)] == command for command in _FOR_A_PERSON)
