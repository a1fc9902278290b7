"""The commands that change the shell's own state. Each gives the states that may follow."""

import os
import re
from collections.abc import Callable, Sequence

from remit.shell.conditions import holds
from remit.shell.disk import Disk
from remit.shell.expansion import separator_pattern
from remit.shell.options import Syntax
from remit.shell.state import DEFAULT_IFS, State
from remit.shell.syntax.scanner import DECLARATIONS
from remit.shell.values import (
    UNKNOWN,
    Unknown,
    Value,
    absolute,
    after,
    all_known,
    each_line,
    known_start,
    listings_of,
)

Builtin = Callable[[Sequence[Value], State, Disk], list[State]]

SHELL_OPTIONS = {"e": "errexit", "f": "noglob", "a": "allexport"}
_FLAGS = Syntax(in_order=True)
_READ = Syntax("a= d= i= n= N= p= t= u=", in_order=True)
_MAPFILE = Syntax("d= n= O= s= u= C= c=", in_order=True)


def _enter(target: Value, state: State, disk: Disk, physical: bool = False) -> list[State]:
    path = absolute(state.directory, target)
    exists = None
    if isinstance(path, str):
        path = os.path.realpath(path) if physical else os.path.normpath(path)
        exists = disk.is_folder(path)
    moved = state.set("OLDPWD", [state.directory]).set("PWD", [path])._replace(directory=path)
    return [moved] * (exists is not False) + [state.with_status(False)] * (exists is not True)


def _cd(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    arguments = _FLAGS.parse(words[1:])
    match arguments.operands:
        case []:
            return _enter(state.text("HOME"), state, disk)
        case ["-"]:
            return _enter(state.text("OLDPWD"), state, disk)
        case [target]:
            return _enter(target, state, disk, physical=arguments.has("P"))
    return [state.with_status(False)]


def _pushd(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    operands, pushed = _FLAGS.parse(words[1:]).operands, state.pushed
    if not operands and not pushed:
        return [state.with_status(False)]
    target, below = (operands[0], pushed) if operands else (pushed[-1], pushed[:-1])
    ends = _enter(target, state, disk)
    return [end._replace(pushed=(*below, state.directory)) if end.ok else end for end in ends]


def _popd(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    if not state.pushed:
        return [state.with_status(False)]
    return _enter(state.pushed[-1], state._replace(pushed=state.pushed[:-1]), disk)[:1]


def declare(words: Sequence[Value], names: Sequence[str], state: State) -> State:
    """Make `names` exported or local, as the command `words` asks."""
    flags = _FLAGS.parse(words[1:])
    if words[0] == "export" or flags.has("x"):
        exported = state.exported - {*names} if flags.has("n") else state.exported | {*names}
        state = state._replace(exported=exported)
    if words[0] in ("local", "declare", "typeset") and not flags.has("g", "p", "f"):
        hidden = {name: state.get(name) for name in names}
        state = state._replace(shadowed={**hidden, **state.shadowed})
    return state


def _declaration(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    for operand in _FLAGS.parse(words[1:]).operands:
        name, equals, _ = known_start(operand).partition("=")
        state = declare(words, [name], state)
        if equals:
            state = state.set(name, [after(operand, len(name) + 1)])
        elif isinstance(operand, Unknown):
            state = state._replace(sourced=True)
        elif words[0] == "local":
            state = state.set(name, None)
    return [state]


def _unset(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    arguments = _FLAGS.parse(words[1:])
    names = [known_start(operand) for operand in arguments.operands]
    if arguments.has("f"):
        kept = {name: body for name, body in state.functions.items() if name not in names}
        return [state._replace(functions=kept)]
    return [state._replace(variables={**state.variables, **dict.fromkeys(names)})]


def _switched(state: State, names: Sequence[str], on: bool) -> State:
    return state._replace(options=state.options | {*names} if on else state.options - {*names})


def _set(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    rest = iter(words[1:])
    for word in rest:
        if word == "--" or isinstance(word, Unknown) or not word.startswith(("-", "+")):
            first = [] if word == "--" else [word]
            return [state._replace(arguments=(state.arguments[0], *first, *rest))]
        names = [SHELL_OPTIONS[letter] for letter in word if letter in SHELL_OPTIONS]
        if "o" in word:
            names.append(known_start(next(rest, "")))
        state = _switched(state, names, on=word[0] == "-")
    return [state]


def _shopt(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    arguments = _FLAGS.parse(words[1:])
    if not arguments.has("s", "u"):
        return [state.with_status(None)]
    return [_switched(state, all_known(arguments.operands) or [], on=arguments.has("s"))]


def _number(words: Sequence[Value]) -> int | None:
    match words:
        case [_, str(text)] if re.fullmatch("[0-9]{1,9}", text):
            return int(text)
    return None


def _shift(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    name, *arguments = state.arguments
    count = _number(words) if words[1:] else 1
    if count is None or all_known(arguments[:count]) is None:
        return [
            state._replace(arguments=(name, Unknown(listings=listings_of(*arguments))), ok=None)
        ]
    if count > len(arguments):
        return [state.with_status(False)]
    return [state._replace(arguments=(name, *arguments[count:]))]


def _jump(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    kind, number = known_start(words[0]), _number(words)
    if kind in ("break", "continue"):
        return [state._replace(jump=(kind, number or 1))]
    return [state._replace(jump=(kind, 1), ok=None if number is None else number == 0)]


def _read(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    arguments = _READ.parse(words[1:])
    array = arguments.value("a")
    names = [known_start(name) for name in ([array] if array else arguments.operands or ["REPLY"])]
    text, delimiter = state.stdin, arguments.value("d")
    separators = known_start(state.text("IFS"))
    if isinstance(text, Unknown) or isinstance(delimiter, Unknown) or arguments.has("n", "N", "u"):
        text = UNKNOWN if arguments.has("n", "N", "u") else text
        unknown: dict[str, list[Value]] = {
            name: [_listed_field(text, separators, index, len(names))]
            for index, name in enumerate(names)
        }
        return [state._replace(variables={**state.variables, **unknown}, ok=None)]
    line, ended, rest = text.partition("\n" if delimiter is None else delimiter[:1] or "\0")
    if not arguments.has("r"):
        line = re.sub(r"\\(.)", r"\1", line)
    state = state._replace(stdin=rest, ok=bool(ended))
    if array:
        return [state.set(names[0], [*_fields(line, separators, 0)] if line.strip() else [])]
    fields = _fields(line, separators, len(names))
    for index, name in enumerate(names):
        state = state.set(name, [fields[index] if index < len(fields) else ""])
    return [state]


def _fields(line: str, separators: str, most: int) -> list[str]:
    """A line as `read` splits it. With `most` of zero there is no limit."""
    line = line.strip("".join(char for char in separators if char in DEFAULT_IFS))
    if most == 1:
        return [line]
    return separator_pattern(separators).split(line, maxsplit=max(most - 1, 0))[::2]


def _listed_field(text: Value, separators: str, index: int, count: int) -> Value:
    return each_line(text, lambda line: _fields(line, separators, count)[index : index + 1])


def _mapfile(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    arguments = _MAPFILE.parse(words[1:])
    name = known_start(next(iter(arguments.operands), "MAPFILE"))
    if isinstance(state.stdin, Unknown) or arguments.options != [("t", "")]:
        return [state.set(name, [Unknown(listings=listings_of(state.stdin))])]
    return [state.set(name, [*state.stdin.splitlines()])._replace(stdin="")]


def _forget(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    """`let` and `getopts` set variables to values that are not worked out."""
    for word in words[2:3] if words[0] == "getopts" else words[1:]:
        if name := re.search(r"\w+", known_start(word)):
            state = state.set(name[0], [UNKNOWN])
    return [state.with_status(None)]


def _trap(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    match _FLAGS.parse(words[1:]).operands:
        case [str(action), _, *_] if action != "-":
            return [state._replace(traps=(*state.traps, action))]
    return [state]


def _test(words: Sequence[Value], state: State, disk: Disk) -> list[State]:
    operands = words[1:-1] if words[0] == "[" else words[1:]
    return [state.with_status(holds(operands, state.directory, disk))]


BUILTINS: dict[Value, Builtin] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "unset": _unset,
    "set": _set,
    "shopt": _shopt,
    "shift": _shift,
    "read": _read,
    "trap": _trap,
    **dict.fromkeys(DECLARATIONS, _declaration),
    **dict.fromkeys(["exit", "return", "break", "continue"], _jump),
    **dict.fromkeys(["mapfile", "readarray"], _mapfile),
    **dict.fromkeys(["let", "getopts"], _forget),
    **dict.fromkeys(["test", "["], _test),
}
