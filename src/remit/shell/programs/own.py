"""Remit's own commands, and the variables by which it knows who is calling."""

from collections.abc import Mapping
from itertools import takewhile

from remit.effects import RunRemit, SetVariable
from remit.identity import IDENTITY_VARIABLES
from remit.shell.invocation import CLEARED, Invocation, Outcome, Reading
from remit.shell.programs.wrappers import WRAPPERS
from remit.shell.values import Unknown, Value, known_start

_ASKING_WHO_CALLS = ("git", "remit")
_HOMES = ("HOME", "XDG_STATE_HOME")


def read_remit(call: Invocation, reading: Reading) -> Outcome:
    known = takewhile(lambda word: isinstance(word, str), call.arguments)
    given = ((name, call.assignments[name]) for name in _HOMES if name in call.assignments)
    homes = tuple((name, "/…" if isinstance(it, Unknown) else it or "") for name, it in given)
    if isinstance(call.directory, str) and (arguments := tuple(map(known_start, known))):
        reading.effects.append(RunRemit(call.directory, arguments, homes, source=call.source))
    return WRAPPERS["remit"](call, reading)


def identity_changes(
    assignments: Mapping[str, Value | None], program: str, source: str, env: Mapping[str, str]
) -> list[SetVariable]:
    """An emptied environment counts only for a program that would ask who is calling."""
    incidental = CLEARED in assignments and program not in _ASKING_WHO_CALLS
    changes = []
    for name in sorted(IDENTITY_VARIABLES.intersection(assignments)):
        value = assignments[name]
        if value != env.get(name) and not (value is None and incidental):
            shown = f"{value.prefix}…" if isinstance(value, Unknown) else value
            changes.append(SetVariable(name, shown, source=source))
    return changes
