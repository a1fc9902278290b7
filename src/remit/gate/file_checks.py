"""The quick check of one file after an edit. What it finds is told, and never blocks."""

import os
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from remit import guard
from remit.effects import Write
from remit.gate.environment import virtualenvs_of, without_git_variables
from remit.gate.process import run_logged
from remit.repo import Repo, resolve
from remit.rules import Context
from remit.text import printable, some_of

SECONDS = 5
"""For all the files of one tool call."""
_MOST_BYTES = 2000
_MOST_FINDINGS = 5
_PLACEHOLDER = re.compile(r"""(["']?)\{path\}\1""")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def findings(context: Context, command: str | None, writes: Sequence[str]) -> Iterator[str]:
    """What the file checks say of the files that a tool call has just changed."""
    deadline, found = time.monotonic() + SECONDS, 0
    wanted = list(_checks(context, command, writes))
    for at, (repo, path, check) in enumerate(wanted):
        try:
            if found == _MOST_FINDINGS:
                raise TimeoutError
            finding = _run(check, repo, path, deadline)
        except TimeoutError:
            rest = some_of(list(dict.fromkeys(path for _, path, _ in wanted[at:])))
            why = "enough was found" if found == _MOST_FINDINGS else f"{SECONDS} s were up"
            yield f"remit: no file-check was finished for {rest}, since {why}."
            return
        if finding:
            found += 1
            yield finding


def _checks(
    context: Context, command: str | None, writes: Sequence[str]
) -> Iterator[tuple[Repo, str, str]]:
    if command is not None:
        writes = [it.path for it in guard.effects_of(command, context) if isinstance(it, Write)]
    for file in dict.fromkeys(resolve(os.path.join(context.directory, it)) for it in writes):
        place = context.place(file) if os.path.isfile(file) else None
        if place and place.innermost == (repo := place.access.repo):
            listed = place.access.partition.settings.file_checks
            checks = [check for pattern, check in listed if pattern.matches(place.path)]
            if checks and not repo.git.ignored([place.path]):
                yield from ((repo, place.path, check) for check in checks)


def _run(check: str, repo: Repo, path: str, deadline: float) -> str | None:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    env = without_git_variables(repo.env)
    # A hook's PATH is the client's, which has seldom been through the project's activation.
    tools = [folder / "bin" for folder in virtualenvs_of(repo).values()]
    tools += [root / "node_modules/.bin" for root in (repo.root, repo.main_root)]
    env["PATH"] = os.pathsep.join([env["PATH"], *map(str, tools)])
    # In a variable, a name is never read as shell text, however the placeholder is quoted.
    env["REMIT_FILE"] = path if path[0].isalnum() else f"./{path}"
    with tempfile.NamedTemporaryFile() as log:
        text = _PLACEHOLDER.sub('"$REMIT_FILE"', check)
        if not (status := run_logged(text, repo.root, env, Path(log.name), seconds=left)):
            return None
        output = log.read(_MOST_BYTES).decode(errors="replace") + "\n…" * bool(log.read(1))
    output = _COLOUR.sub("", output).strip() or f"It exited with status {status}."
    return f"remit: your edit was made, and the file-check of {printable(path)} says:\n{output}"
