"""Package managers: changing a project's dependencies, and its scripts that tidy the code.

Other scripts are not followed. A build rewrites what it generates, whoever runs it.
"""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from remit.shell.invocation import Reader
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.changes import Changes, reader
from remit.shell.programs.wrappers import NODE_TOOLS
from remit.shell.values import Value, all_known, known_start
from remit.text import command_line

_TIDIES = re.compile(r"(?<![a-z])(fmt|format|fix|(es|style)?lint|prett(y|ier|ify))(?![a-z])")
_NODE = Syntax(
    "C|dir|cwd|prefix= w|workspace= F|filter= g|global r|recursive registry= cache= loglevel="
    " omit= include= tag= location=",
    abbreviated=False,
)
_PYTHON = Syntax("C|project|directory= package= script=", abbreviated=False)
_ELSEWHERE = ("workspace", "workspaces", "ws", "filter", "recursive", "global", "location")
_ADDS_OR_REMOVES = ("add", "install", "i", "remove", "rm", "uninstall", "un")
_NODE_LOCKS = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
_FINDERS = {"pnpm": ("pnpm", "exec"), "yarn": ("yarn",), "bun": ("bunx",)}


@reader(_NODE)
def _node(arguments: Arguments, changes: Changes) -> None:
    if not arguments.operands or arguments.has(*_ELSEWHERE, "dry-run", "no-save"):
        return
    changes = changes.within(arguments.value("prefix"))
    command, *rest = arguments.operands
    if command == "init":
        changes.forget("package.json")
    elif command in _ADDS_OR_REMOVES:
        if rest:
            _change_dependencies(changes, "package.json", _NODE_LOCKS)
    elif command in ("run", "run-script"):
        for name in rest[:1]:
            _run_scripts(changes, known_start(name), _passed_on(changes, name))
    elif changes.call.program != "npm":
        _run_scripts(changes, known_start(command), _passed_on(changes, command))


@reader(Syntax("max-parallel= npm-path=", abbreviated=False))
def _several_scripts(arguments: Arguments, changes: Changes) -> None:
    for pattern in arguments.operands:
        _run_scripts(changes, known_start(pattern), [])


@reader(_PYTHON)
def _python(arguments: Arguments, changes: Changes) -> None:
    if arguments.operands == ["init"]:
        changes.forget("pyproject.toml")
    is_change = arguments.operands[:1] in (["add"], ["remove"])
    if is_change and not arguments.has("package", "script", "dry-run"):
        lock = f"{changes.call.program}.lock"
        _change_dependencies(changes.within(arguments.value("directory")), "pyproject.toml", [lock])


def _change_dependencies(changes: Changes, manifest: str, locks: Sequence[str]) -> None:
    if folder := nearest(changes, manifest):
        project = changes.within(folder)
        for name in filter(project.exists, [manifest, *locks]):
            project.write(name, project.text_of(name))


def nearest(changes: Changes, *names: str) -> str | None:
    """The closest folder that has such a file, unless the command has made the one it is in."""
    if not isinstance(changes.call.directory, str):
        return None
    here = Path(os.path.normpath(changes.call.directory))
    for folder in (here, *here.parents):
        if any(changes.exists(str(folder / name)) for name in names):
            return str(folder)
        if not os.path.isdir(folder):
            break
    return None


def _passed_on(changes: Changes, script: Value) -> list[str]:
    words = list(changes.call.arguments)
    words = words[words.index(script) + 1 :]
    if changes.call.program == "npm":  # It keeps the options before `--` for itself.
        end = words.index("--") if "--" in words else len(words)
        words = [it for it in words[:end] if not known_start(it).startswith("-")] + words[end:]
    return all_known([word for word in words if word != "--"]) or []


def _run_scripts(changes: Changes, pattern: str, words: list[str]) -> None:
    if not _TIDIES.search(pattern) or not (folder := nearest(changes, "package.json")):
        return
    call, effects = changes.within(folder).call, changes.reading.effects
    start = len(effects)
    for name, text in _scripts(changes.within(folder)).items():
        if fnmatchcase(name, pattern):
            changes.reading.script(f"{text} {command_line(words)}", call, ["sh"])
    finder = _FINDERS.get(call.program, ("npx",))
    for index, effect in enumerate(effects[start:], start):
        instead = effect.instead
        # Only a script has the project's tools on its PATH.
        if instead and instead.before[0] in NODE_TOOLS:
            instead = replace(instead, before=(*finder, *instead.before))
        effects[index] = replace(effect, source=call.source, instead=instead)


def _scripts(project: Changes) -> dict[str, str]:
    try:
        manifest = json.loads(known_start(project.text_of("package.json")).lstrip("\ufeff"))
    except ValueError:
        return {}
    match manifest:
        case {"scripts": dict(scripts)}:
            return {name: text for name, text in scripts.items() if isinstance(text, str)}
    return {}


PACKAGES: dict[str, Reader] = {
    **dict.fromkeys(["npm", "pnpm", "yarn", "bun"], _node),
    **dict.fromkeys(["npm-run-all", "run-s", "run-p"], _several_scripts),
    **dict.fromkeys(["uv", "poetry", "pdm"], _python),
}
