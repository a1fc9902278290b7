"""The seam between the walker, which knows the shell, and the readers, which know programs."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from remit.effects import Effect
from remit.shell.disk import Disk
from remit.shell.limits import Budget
from remit.shell.values import UNKNOWN, Value, absolute

CLEARED = "="
"""No variable's name. It is among the assignments once the environment has been emptied."""


class Invocation(NamedTuple):
    """One run of a program, with every word expanded."""

    words: Sequence[Value]
    directory: Value
    assignments: Mapping[str, Value | None]
    """How its environment differs from the whole command's. None means unset."""
    stdin: Value
    source: str
    launcher: Sequence[Value] = ()
    """The words that found the program, such as `uv run`, for a suggestion to repeat."""

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    @property
    def arguments(self) -> Sequence[Value]:
        return self.words[1:]

    def path(self, value: Value) -> Value:
        return absolute(self.directory, value)

    def variable(self, name: str, env: Mapping[str, str]) -> Value | None:
        return self.assignments.get(name, env.get(name))


class Outcome(NamedTuple):
    ok: bool | None = None
    """Whether the program succeeds. None means that it may."""
    output: Value = UNKNOWN


class Reading(Protocol):
    """What a program's reader may use."""

    env: Mapping[str, str]
    effects: list[Effect]
    disk: Disk
    budget: Budget

    def invoke(self, call: Invocation) -> Outcome:
        """Follow a program that this one runs."""

    def script(
        self, text: Value, call: Invocation, arguments: Sequence[Value], options: Sequence[str] = ()
    ) -> Outcome:
        """Follow shell text in a new shell. `arguments` start with `$0`."""


Reader = Callable[[Invocation, Reading], Outcome]


def program_name(word: Value) -> str:
    return os.path.basename(word) if isinstance(word, str) else ""
