"""Names that a program lists, known by the rule that picks them and not one by one.

Making a listing reads nothing. Its functions run only when the rules ask about a real file.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from remit.effects import Matching

Step = Callable[[str], Iterable[str]]
"""What may become of one line: nothing if it is dropped, and several if that is uncertain."""


@dataclass(frozen=True)
class Listing:
    folder: str
    """Everything listed is this or lies beneath it. For git's listings, the repository's root."""
    steps: tuple[Step, ...]
    """The first is given a file's or a folder's path from `folder`, and prints it."""
    known_to_git: Matching | None = None
    """The files that are candidates. Without it, all on disk are, and folders too."""
    ignored: bool = True
    """Whether ignored files on disk are candidates."""

    def then(self, step: Step) -> "Listing":
        return replace(self, steps=(*self.steps, step))

    def lines(self, entry: str) -> set[str]:
        lines = {entry}
        for step in self.steps:
            lines = {after for line in lines for after in step(line)}
        return lines

    def path(self, entry: str) -> str:
        return os.path.normpath(os.path.join(self.folder, entry))


def lineage(path: str) -> list[str]:
    """`a/b/c`, `a/b`, `a` and the empty path."""
    names = path.split("/") if path else []
    return ["/".join(names[:depth]) for depth in range(len(names), -1, -1)]


def with_words(line: str) -> list[str]:
    """A line, and each word that splitting may make of it."""
    return [line, *line.split()]
