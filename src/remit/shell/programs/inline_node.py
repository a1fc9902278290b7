"""What a Node script that is part of the command writes, where it spells out the target."""

import os
import re

from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.options import Syntax
from remit.shell.programs.changes import Changes
from remit.shell.values import UNKNOWN, Value, all_known, known_start

_NODE = Syntax("e|eval= p|print r|require= import= input-type=", in_order=True, abbreviated=False)
_TOKEN = (
    r"(?s)//[^\n]*|/\*.*?(?:\*/|$)|"
    r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\]|\\.)*`|[\w$]+|=[=>]+|\S"""
)
_WRITERS = ("writeFile", "appendFile", "createWriteStream", "truncate")
_LIKE = {"rename": "mv", "copyFile": "cp", "cp": "cp -rT", "unlink": "rm", "rm": "rm -r"}
_LONGEST_EXPRESSION = 64


def _node(call: Invocation, reading: Reading) -> Outcome:
    arguments = _NODE.parse(call.arguments)
    text, file = arguments.value("eval"), next(iter(arguments.operands), "-")
    if text is None and file != "-":
        text = file if arguments.has("print") else reading.disk.written(call.path(file))
    if not arguments.has("c", "check"):
        _read_script(known_start(call.stdin if text is None else text), Changes(call, reading))
    reading.disk.disturbed = True
    return Outcome()


def _read_script(text: str, changes: Changes) -> None:
    changes.reading.budget.handle(text)
    tokens = [token for token in re.findall(_TOKEN, text) if token[:2] not in ("//", "/*")]
    variables: dict[str, Value] = {}
    for index, token in enumerate(tokens[:-1]):
        if tokens[index + 1] not in ("=", "("):
            continue
        changes.reading.budget.spend(4)
        values = _values(tokens[index + 2 : index + _LONGEST_EXPRESSION], variables)
        name, reading = token.removesuffix("Sync"), changes.reading
        if tokens[index + 1] == "=":
            variables[token] = values[0]
        elif name in _WRITERS or (
            name == "open" and values[1:] and set(known_start(values[1])) & set("wa+")
        ):
            changes.write(values[0], by_hand=True)
        elif name in _LIKE:
            paths = values[: 1 if _LIKE[name].startswith("rm") else 2]
            reading.invoke(changes.call._replace(words=[*_LIKE[name].split(), "--", *paths]))
        elif token == "execSync":
            reading.script(values[0], changes.call._replace(stdin=UNKNOWN), ["sh"])
        elif name in ("spawn", "execFile") and tokens[index + 3 : index + 5] == [",", "["]:
            rest = _values(tokens[index + 5 : index + _LONGEST_EXPRESSION], variables)
            reading.invoke(changes.call._replace(words=[values[0], *rest], stdin=UNKNOWN))
        elif token == "chdir":
            changes = changes.within(values[0])


def _values(tokens: list[str], variables: dict[str, Value]) -> list[Value]:
    """The comma-separated expressions that `tokens` start with."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in "([{") - (token in ")]}")
        if depth < 0 or (depth == 0 and token == ";"):
            break
        last = groups[-1][-1] if groups[-1] else "+"
        if depth == 0 and token.isidentifier() and last[-1] in "'\"`)":
            break  # A new statement, on a line of its own.
        if depth == 0 and token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [_value(group, variables) for group in groups]


def _value(tokens: list[str], variables: dict[str, Value]) -> Value:
    if tokens[:4] in (["path", ".", "join", "("], ["path", ".", "resolve", "("]):
        parts = all_known(_values(tokens[4:], variables))
        return os.path.join(*parts) if parts and tokens[-1] == ")" else UNKNOWN
    if not tokens or set(tokens[1::2]) - {"+"}:
        return UNKNOWN
    parts = all_known(
        token[1:-1]
        if token[0] in "'\"`" and "${" not in token and "\\" not in token
        else variables.get(token, UNKNOWN)
        for token in tokens[::2]
    )
    return "".join(parts)[:4096] if parts else UNKNOWN


NODE: dict[str, Reader] = dict.fromkeys(["node", "nodejs", "bun", "tsx"], _node)
