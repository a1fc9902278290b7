"""Small programs whose output or status later parts of a command depend on."""

import os
import re
from collections.abc import Callable, Iterable

from remit.shell import targets
from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.options import Syntax
from remit.shell.syntax.escapes import unescape
from remit.shell.values import (
    UNKNOWN,
    Unknown,
    Value,
    all_known,
    each_line,
    join,
    known_start,
    printed,
)
from remit.text import quote

_FLAGS = Syntax()
_MKDIR = Syntax("m|mode= p|parents")
_MKTEMP = Syntax("d|directory u|dry-run p= tmpdir=? suffix= t")
_BASENAME = Syntax("a|multiple s|suffix=")
_REALPATH = Syntax("f|canonicalize e|canonicalize-existing m|canonicalize-missing")


def _each(names: Iterable[Value], convert: Callable[[str], str]) -> Outcome:
    lines = [
        f"{convert(name)}\n" if isinstance(name, str) else each_line(name, lambda it: [convert(it)])
        for name in names
    ]
    return Outcome(True if all_known(lines) else None, printed(lines) or UNKNOWN)


def _echo(call: Invocation, reading: Reading) -> Outcome:
    flags, start = "", 0
    for word in call.arguments:
        if isinstance(word, Unknown) or not re.fullmatch("-[neE]+", word):
            break
        flags, start = flags + word, start + 1
    text = join([join(call.arguments[start:], " "), "" if "n" in flags else "\n"])
    return Outcome(True, unescape(text) if "e" in flags and isinstance(text, str) else text)


def _printf(call: Invocation, reading: Reading) -> Outcome:
    words = call.arguments[1:] if call.arguments[:1] == ["--"] else call.arguments
    if not words or isinstance(words[0], Unknown):
        return Outcome()
    pieces, unused = re.split("(%.)", words[0]), list(reversed(words[1:]))
    rounds: list[Value] = []
    while True:
        reading.budget.spend(len(pieces))
        before = len(unused)
        texts: list[Value] = []
        for index, piece in enumerate(pieces):
            if index % 2 == 0 or piece == "%%":
                texts.append("%" if index % 2 else unescape(piece))
            else:
                texts.append(_formatted(piece, unused.pop() if unused else ""))
        rounds.append(join(texts))
        if len(unused) in (0, before):
            return Outcome(True, printed(rounds))


def _formatted(directive: str, value: Value) -> Value:
    if directive == "%s":
        return value
    convert = {"%b": unescape, "%q": quote}.get(directive)
    return convert(value) if convert and isinstance(value, str) else UNKNOWN


def _cat(call: Invocation, reading: Reading) -> Outcome:
    arguments = _FLAGS.parse(call.arguments)
    if arguments.options:
        return Outcome()
    contents = [
        call.stdin if name == "-" else reading.disk.content(call.path(name))
        for name in arguments.operands or ["-"]
    ]
    return Outcome(None, printed(contents))


def _pwd(call: Invocation, reading: Reading) -> Outcome:
    directory = call.directory
    if isinstance(directory, str) and "-P" in call.arguments:
        directory = os.path.realpath(directory)
    return Outcome(True, join([directory, "\n"]))


def _dirname(call: Invocation, reading: Reading) -> Outcome:
    paths = _FLAGS.parse(call.arguments).operands
    return _each(paths, lambda path: os.path.dirname(path.rstrip("/") or path[:1]) or ".")


def _basename(call: Invocation, reading: Reading) -> Outcome:
    arguments = _BASENAME.parse(call.arguments)
    paths, suffix = arguments.operands, arguments.value("suffix") or ""
    if not arguments.options and len(paths) == 2:
        suffix = paths.pop()
    if isinstance(suffix, Unknown):
        return Outcome()

    def name_of(path: str) -> str:
        name = os.path.basename(path.rstrip("/")) or path[:1]
        return name.removesuffix(suffix) or name

    return _each(paths, name_of)


def _realpath(call: Invocation, reading: Reading) -> Outcome:
    arguments = _REALPATH.parse(call.arguments)
    resolves = [name.startswith("canonicalize") for name, _ in arguments.options]
    if not all(resolves) or (call.program == "readlink" and not resolves):
        return Outcome()
    return _each(map(call.path, arguments.operands), os.path.realpath)


def _mkdir(call: Invocation, reading: Reading) -> Outcome:
    arguments = _MKDIR.parse(call.arguments)
    paths = [call.path(operand) for operand in arguments.operands]
    for path in paths:
        if isinstance(path, str):
            reading.disk.make_folder(path)
    reading.disk.disturbed = True
    return Outcome(True if arguments.has("parents") else None, "")


def _mktemp(call: Invocation, reading: Reading) -> Outcome:
    """The new name is not known, but its folder is, so a name of the same shape stands in."""
    arguments = _MKTEMP.parse(call.arguments)
    name = join([next(iter(arguments.operands), "tmp.XXXXXXXXXX"), arguments.value("suffix") or ""])
    if not arguments.operands or arguments.has("p", "tmpdir", "t"):
        folder = arguments.value("p", "tmpdir") or call.variable("TMPDIR", reading.env) or "/tmp"
        name = join([folder, "/", name])
    if isinstance(path := call.path(name), str) and arguments.has("directory"):
        reading.disk.make_folder(path)
    elif arguments.has("p", "tmpdir") or arguments.operands:
        targets.write(call, reading, "" if arguments.has("dry-run") else path)
    reading.disk.disturbed = True
    return Outcome(True, join([name, "\n"]))


def _which(call: Invocation, reading: Reading) -> Outcome:
    """Programs are told apart by name alone, so the name serves as well as the path."""
    names = call.arguments
    return Outcome(None, f"{known_start(names[0])}\n" if len(names) == 1 else UNKNOWN)


UTILITIES: dict[str, Reader] = {
    **dict.fromkeys(["true", ":"], lambda call, reading: Outcome(True, "")),
    "false": lambda call, reading: Outcome(False, ""),
    "echo": _echo,
    "printf": _printf,
    "cat": _cat,
    "pwd": _pwd,
    "dirname": _dirname,
    "basename": _basename,
    "realpath": _realpath,
    "readlink": _realpath,
    "mkdir": _mkdir,
    "mktemp": _mktemp,
    "which": _which,
}
