"""Programs that run a command in a way of their own: shells, `env`, `xargs` and `python -m`."""

import re
import shlex
from collections.abc import Sequence

from remit.shell.builtins import SHELL_OPTIONS
from remit.shell.invocation import CLEARED, Invocation, Outcome, Reader, Reading
from remit.shell.listing import with_words
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.changes import Changes
from remit.shell.programs.listings.running import run_filled, run_listed, with_parts
from remit.shell.programs.wrappers import with_leading_assignments
from remit.shell.syntax.escapes import unescape
from remit.shell.values import (
    UNKNOWN,
    Unknown,
    Value,
    each_line,
    join,
    known_start,
    listings_of,
    printed,
)
from remit.text import quote

_SHELL = Syntax("o= O= rcfile= init-file=", in_order=True, abbreviated=False)
_ENV = Syntax("i|ignore-environment u|unset= C|chdir= S|split-string= P= a|argv0=", in_order=True)
_XARGS = Syntax(
    "0|null a|arg-file= d|delimiter= E= e|eof=? I= J= i|replace=? L= l|max-lines=? n|max-args="
    " P|max-procs= s|max-chars= r|no-run-if-empty R= S=",
    in_order=True,
)
_PARALLEL = Syntax(
    "0|null a|arg-file= d|delimiter= j|P|jobs= n|N|L|max-args= halt= joblog= timeout= delay=",
    in_order=True,
    abbreviated=False,
)
_PYTHON_CODE = re.compile(r"-[bBdEIOPqsSuv]*c(.*)", re.DOTALL)
_PYTHON_MODULE = re.compile(r"-[bBdEIOPqsSuv]*m(.*)")


def _shell(call: Invocation, reading: Reading) -> Outcome:
    # `+x` turns an option off, and none that matters here starts on.
    words = list(call.arguments)
    while words and known_start(words[0]).startswith("+"):
        del words[: 2 if words[0] in ("+o", "+O") else 1]
    arguments = _SHELL.parse(words)
    if arguments.has("n", "help", "version"):
        return Outcome()
    operands = arguments.operands
    options = [name for letter, name in SHELL_OPTIONS.items() if arguments.has(letter)]
    options += map(known_start, arguments.values("o", "O"))
    options += ["globstar"] * (call.program == "zsh")
    if arguments.has("c"):
        text, positional = next(iter(operands), ""), operands[1:] or [call.program]
    elif operands and operands[0] not in ("-", "/dev/stdin") and not arguments.has("s"):
        text, positional = reading.disk.written(call.path(operands[0])), operands
    else:
        text, call = call.stdin, call._replace(stdin=UNKNOWN)
        positional = [call.program, *(operands if arguments.has("s") else operands[1:])]
    for listing in listings_of(text):
        run_listed(call, reading, listing)
    outcome = reading.script(text, call, positional, options)
    return outcome if isinstance(text, str) else reading.invoke(call._replace(words=()))


def _split(text: str) -> list[Value]:
    try:
        return [*shlex.split(text)]
    except ValueError:
        return [UNKNOWN]


def _env(call: Invocation, reading: Reading) -> Outcome:
    arguments = _ENV.parse(call.arguments)
    words, assignments = arguments.operands, dict(call.assignments)
    if arguments.has("ignore-environment") or words[:1] == ["-"]:
        assignments = dict.fromkeys([*reading.env, CLEARED])
        words = words[words[:1] == ["-"] :]
    assignments |= dict.fromkeys(map(known_start, arguments.values("unset")))
    if (folder := arguments.value("chdir")) is not None:
        call = call._replace(directory=call.path(folder))
    if isinstance(text := arguments.value("split-string"), str):
        words = ["env", *_split(text), *words]
    call = call._replace(words=words, assignments=assignments)
    return reading.invoke(with_leading_assignments(call))


def _xargs(call: Invocation, reading: Reading) -> Outcome:
    arguments = _XARGS.parse(call.arguments)
    command = arguments.operands or ["echo"]
    marker = arguments.value("I", "J", "replace")
    items = _items(_input(call, reading, arguments), arguments, whole_lines=marker is not None)
    runs: list[Sequence[Value]]
    if marker is not None:
        fillings = ({known_start(marker) or "{}": item} for item in items)
        return Outcome(
            None, printed(run_filled(call, reading, command, it).output for it in fillings)
        )
    if items:
        size = known_start(arguments.value("max-args") or "")
        step = int(size) if re.fullmatch(r"[1-9][0-9]{0,8}", size) else len(items)
        runs = [[*command, *items[start : start + step]] for start in range(0, len(items), step)]
    else:
        runs = [] if arguments.has("no-run-if-empty") else [command]
    outcomes = [reading.invoke(call._replace(words=words, stdin="")) for words in runs]
    return Outcome(None, printed(outcome.output for outcome in outcomes))


def _input(call: Invocation, reading: Reading, arguments: Arguments) -> Value:
    file = arguments.value("arg-file")
    return reading.disk.resolve(reading.disk.content(call.path(file)) if file else call.stdin)


def _items(text: Value, arguments: Arguments, whole_lines: bool) -> list[Value]:
    delimiter = "\0" if arguments.has("null") else arguments.value("delimiter")
    if isinstance(text, Unknown) or isinstance(delimiter, Unknown):
        return [
            each_line(
                text, (lambda line: [line.lstrip()]) if delimiter or whole_lines else with_words
            )
        ]
    if delimiter:
        return [item for item in text.split(unescape(delimiter)) if item]
    return [line.lstrip() for line in text.splitlines() if line] if whole_lines else _split(text)


def _parallel(call: Invocation, reading: Reading) -> Outcome:
    arguments = _PARALLEL.parse(call.arguments)
    command, items = arguments.operands, None
    if arguments.has("dry-run", "pipe") or "::::" in command or command.count(":::") > 1:
        return Outcome()
    if ":::" in command:
        command, items = command[: command.index(":::")], command[command.index(":::") + 1 :]
    outputs = []
    for item in items or _items(_input(call, reading, arguments), arguments, whole_lines=True):
        # Its command is shell text, in which it quotes each name.
        words, fillings = with_parts(command, item)
        quoted = {key: quote(it) if isinstance(it, str) else it for key, it in fillings.items()}
        script = join(words, " ") if command else item
        outputs.append(run_filled(call, reading, ["sh", "-c", script], quoted).output)
    return Outcome(None, printed(outputs))


def _python(call: Invocation, reading: Reading) -> Outcome:
    arguments = iter(call.arguments)
    text, argv = call.stdin, list[Value]()
    for argument in arguments:
        word = known_start(argument)
        if module := _PYTHON_MODULE.fullmatch(word):
            words = [module[1] or next(arguments, ""), *arguments]
            launcher = [*call.launcher, call.words[0], "-m"]
            return reading.invoke(call._replace(words=words, launcher=launcher))
        if word in ("-W", "-X"):
            next(arguments, "")
        elif code := _PYTHON_CODE.fullmatch(word):
            text, argv = code[1] or next(arguments, ""), ["-c", *arguments]
        elif word == "-" or not word.startswith("-"):
            argv = [argument, *arguments]
            if word not in ("-", "/dev/stdin"):
                text = reading.disk.written(call.path(argument))
    if isinstance(text, str):
        from remit.shell.programs.inline_python import read_python

        read_python(text, argv, Changes(call, reading))
    return reading.invoke(call._replace(words=()))


LAUNCHERS: dict[str, Reader] = {
    **dict.fromkeys(["sh", "bash", "zsh", "dash", "ksh", "ash"], _shell),
    **dict.fromkeys(["python", "python3", *(f"python3.{n}" for n in range(8, 20))], _python),
    "env": _env,
    "xargs": _xargs,
    "parallel": _parallel,
}
