"""Recognising the gate's full check, however it is dressed. A narrower run is not it."""

import os
import re
from collections.abc import Mapping, Sequence

from remit.effects import RunFullCheck
from remit.shell.invocation import Invocation, Outcome, Reader
from remit.shell.locked_runs import LockedRunWalker, Run, runs_in

_MANNER = re.compile(r"-v+|-q+|--|--(verbose|quiet|silent|(no-)?colou?r(=.*)?)")


class FullCheckWalker(LockedRunWalker):
    """A walker that also reports a text that runs every command of the check."""

    def __init__(
        self,
        env: Mapping[str, str],
        readers: Mapping[str, Reader],
        listed: Sequence[str],
        check: str,
    ) -> None:
        super().__init__(env, readers, listed)
        self._parts = runs_in(check) if check else []
        self.full_checks: list[RunFullCheck] = []
        self._seen: dict[str, set[Run]] = {}
        self.watched_programs |= {part.program for part in self._parts}

    def invoke(self, call: Invocation) -> Outcome:
        if self._parts and (run := Run.of(call)).program in self.watched_programs:
            self._note(run, call)
        return super().invoke(call)

    def _note(self, run: Run, call: Invocation) -> None:
        is_known = run.directory and all(isinstance(word, str) for word in call.arguments)
        if not is_known or not (root := self.disk.repository_root(run.directory)):
            return
        seen = self._seen.setdefault(root, set())
        if seen.issuperset(self._parts):
            return
        for part in self._parts:
            folder = os.path.join(root, part.directory.lstrip("/"))
            if _essence(part, folder, root) == _essence(run, run.directory, root):
                seen.add(part)
        if seen.issuperset(self._parts):
            source = call.source if len(seen) == 1 else ""
            self.full_checks.append(RunFullCheck(root, source=source))


def _essence(run: Run, directory: str, root: str) -> tuple[str, str, list[str]]:
    directory = os.path.realpath(directory)
    while run.program == "npm" and directory.startswith(f"{root}/"):
        if os.path.exists(os.path.join(directory, "package.json")):
            break
        directory = os.path.dirname(directory)
    words = (
        word if word.startswith("-") else os.path.normpath(os.path.join(directory, word))
        for word in run.words
        if not _MANNER.fullmatch(word)
    )
    return run.program, directory, sorted(word for word in words if word != directory)
