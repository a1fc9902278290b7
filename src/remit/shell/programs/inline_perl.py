"""What a Perl or Ruby script that is part of the command writes, where it spells out the target."""

import re

from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.programs.changes import Changes
from remit.shell.programs.table import TABLE, arguments_of
from remit.shell.values import UNKNOWN, Value, known_start

_TOKEN = (
    r"(?<![\w$])s(?P<mark>[/|#!])(?:(?:(?!(?P=mark))[^\\\n]|\\.){0,999}+(?P=mark)){2}|"
    r"""(?<![^\s;])#[^\n]*|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|\$?\w+|=[=~>]|\S|\n"""
)
_ENDS = (";", "\n", "{", "}", ")", "or", "and", "do", "if", "unless", "|", "&")
_LIKE = {
    **dict.fromkeys(["unlink", "delete", "rm", "rm_f"], "rm"),
    **dict.fromkeys(["rmtree", "remove_tree", "rm_r", "rm_rf"], "rm -r"),
    **dict.fromkeys(["rename", "move", "mv"], "mv"),
    **dict.fromkeys(["copy", "cp"], "cp"),
    "cp_r": "cp -r",
    "touch": "touch",
}
_FILE_CLASSES = ("File", "FileUtils", "IO", "Dir")
_LONGEST_CALL = 64


def read_perl_or_ruby(call: Invocation, reading: Reading) -> Outcome:
    arguments = arguments_of(call)
    scripts = arguments.values("e")
    if not scripts:
        file = next(iter(arguments.operands), "-")
        scripts = [call.stdin if file == "-" else reading.disk.written(call.path(file))]
    if not arguments.has("c"):
        _read_script("\n".join(map(known_start, scripts)), Changes(call, reading))
    return TABLE[call.program](call, reading)


def _read_script(text: str, changes: Changes) -> None:
    reading = changes.reading
    reading.budget.handle(text)
    tokens = [token[0] for token in re.finditer(_TOKEN, text) if token[0][0] != "#"]
    variables: dict[str, Value] = {}
    for index, name in enumerate(tokens[:-1]):
        is_method = index > 1 and tokens[index - 1] == "."
        # In `/rm "a"/` and `list.delete "a"` the name has nothing to do with files.
        if tokens[index - 1] == "/" or (is_method and tokens[index - 2] not in _FILE_CLASSES):
            continue
        reading.budget.spend()
        rest = tokens[index + 1 : index + _LONGEST_CALL]
        if rest[0] == "=":
            variables[name] = _values(rest[1:], variables)[0]
        elif name in ("open", "new"):
            changes.write(_opened(_values(rest, variables)), by_hand=True)
        elif name == "truncate" or (is_method and name in ("write", "binwrite")):
            changes.write(_values(rest, variables)[0], by_hand=True)
        elif name in _LIKE:
            words = [*_LIKE[name].split(), "--", *_values(rest, variables)]
            reading.invoke(changes.call._replace(words=words))
        elif name in ("system", "exec"):
            words = _values(rest, variables)
            words = words if words[1:] else ["sh", "-c", *words]
            reading.invoke(changes.call._replace(words=words, stdin=UNKNOWN))
        elif name == "chdir":
            changes = changes.within(_values(rest, variables)[0])


def _opened(values: list[Value]) -> Value:
    """The file that a call of `open` may write, or the empty name."""
    mode = known_start(values[1]) if values[1:] else ""
    if perl := re.fullmatch(r"\s*(?:\+?>>?|\+<)(?::\S+)?\s*(?!&)(.*?)\s*", mode[:4096]):
        return values[2] if values[2:] else perl[1] if isinstance(values[1], str) else UNKNOWN
    return values[0] if re.fullmatch(r"(?:[wa][b+]*|rb?\+b?)(?::\S+)?", mode) else ""


def _values(tokens: list[str], variables: dict[str, Value]) -> list[Value]:
    """A call's arguments, with or without brackets. A literal or a variable is known."""
    groups: list[list[str]] = [[]]
    for token in tokens[tokens[:1] == ["("] :]:
        if token in _ENDS:
            break
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [_value(group[0], variables) if len(group) == 1 else UNKNOWN for group in groups]


def _value(token: str, variables: dict[str, Value]) -> Value:
    if re.fullmatch(r"""'[^\\]*'|"(?:(?!#\{)[^\\$@])*\"""", token):
        return token[1:-1]
    return variables.get(token, UNKNOWN)
