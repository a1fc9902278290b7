"""A shell's state at one point of a command. Where a command may go two ways, there are two."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from remit.shell.syntax.nodes import Node
from remit.shell.values import UNKNOWN, Value, either

Variable = list[Value] | None
"""An array's items; plain text is an array of one. None means unset."""

DEFAULT_IFS = " \t\n"
_MAX_STATES = 16
_SET_BY_THE_SHELL = frozenset(
    ["$", "!", "-", "?", "_", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "EPOCHREALTIME"]
) | {"BASHPID", "PPID", "UID", "EUID", "HOSTNAME", "OSTYPE", "LINENO", "PIPESTATUS", "OLDPWD"}
_SET_BY_THE_SHELL |= {"BASH_REMATCH", "BASH_VERSION", "ZSH_VERSION", "OPTARG", "OPTIND"}


class State(NamedTuple):
    directory: Value
    inherited: Mapping[str, str]
    """The environment that the whole command was given."""
    variables: Mapping[str, Variable] = {}
    exported: frozenset[str] = frozenset()
    arguments: tuple[Value, ...] = ("bash",)
    """`$0`, `$1` and so on."""
    functions: Mapping[str, Node] = {}
    shadowed: Mapping[str, Variable] = {}
    """What the running function's local variables hide."""
    pushed: tuple[Value, ...] = ()
    options: frozenset[str] = frozenset()
    traps: tuple[str, ...] = ()
    sourced: bool = False
    """Unseen code ran in this shell, so a variable that seems unset may not be."""
    stdin: Value = UNKNOWN
    output: Value | None = None
    """What was printed so far, or None if nothing reads it."""
    jump: tuple[str, int] | None = None
    """An `exit`, `return`, `break` or `continue` under way, and the levels it has to go."""
    ok: bool | None = True
    """Whether the last command succeeded. None means that it may have."""

    def get(self, name: str) -> Variable:
        if name in self.variables:
            return self.variables[name]
        if name == "PWD":
            return [self.directory]
        if name == "IFS":
            return [DEFAULT_IFS]
        if name in _SET_BY_THE_SHELL:
            return [UNKNOWN]
        if name in self.inherited:
            return [self.inherited[name]]
        return [UNKNOWN] if self.sourced else None

    def text(self, name: str) -> Value:
        items = self.get(name)
        return items[0] if items else ""

    def set(self, name: str, value: Variable) -> "State":
        return self._replace(variables={**self.variables, name: value})

    def with_status(self, ok: bool | None) -> "State":
        return self if self.ok is ok else self._replace(ok=ok)

    def environment_changes(self) -> dict[str, Value | None]:
        return {
            name: items[0] if items else None
            for name, items in self.variables.items()
            if name in self.exported or name in self.inherited
        }


def distinct(states: list[State]) -> list[State]:
    """`states` without repeats. Too many are merged, forgetting the variables that differ."""
    if len(states) < 2:
        return states
    kept: list[State] = []
    for state in states:
        for index, other in enumerate(kept):
            if state[:-1] == other[:-1]:
                kept[index] = other.with_status(common_status([state, other]))
                break
        else:
            kept.append(state)
    if len(kept) <= _MAX_STATES:
        return kept
    groups: dict[object, list[State]] = {}
    for state in kept:
        groups.setdefault((state.directory, state.jump), []).append(state)
    return [_merged(group) for group in groups.values()]


def common_status(states: Iterable[State]) -> bool | None:
    statuses = {state.ok for state in states}
    return statuses.pop() if len(statuses) == 1 else None


def _merged(states: list[State]) -> State:
    first = states[0]
    variables: dict[str, Variable] = {
        name: first.get(name) if all(s.get(name) == first.get(name) for s in states) else [UNKNOWN]
        for name in {name for state in states for name in state.variables}
    }
    output = None if first.output is None else either(state.output or "" for state in states)
    return first._replace(variables=variables, output=output, ok=common_status(states))
