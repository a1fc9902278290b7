"""With `fix = true` in a project's settings, a plain `ruff check` rewrites files."""

import tomllib

from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.programs.changes import Changes
from remit.shell.programs.packages import nearest
from remit.shell.programs.table import TABLE, arguments_of
from remit.shell.values import known_start

_SETTINGS = (".ruff.toml", "ruff.toml", "pyproject.toml")


def read_ruff(call: Invocation, reading: Reading) -> Outcome:
    if list(call.arguments[:1]) == ["check"]:
        decided = arguments_of(call).has("fix", "no-fix", "isolated", "config")
        if not decided and _fixes(Changes(call, reading)):
            call = call._replace(words=[*call.words[:2], "--fix", *call.words[2:]])
    return TABLE["ruff"](call, reading)


def _fixes(changes: Changes) -> bool:
    if not (folder := nearest(changes, *_SETTINGS)):
        return False
    project = changes.within(folder)
    text = known_start(project.text_of(next(filter(project.exists, _SETTINGS))))
    try:
        settings = tomllib.loads(text.lstrip("\ufeff")) if "fix" in text else {}
    except ValueError:
        return False
    match settings:
        case {"fix": True} | {"tool": {"ruff": {"fix": True}}}:
            return True
    return False
