"""Names that a program lists, known by the rule that picks them and not one by one.

Making a listing reads nothing. Its functions run only when the rules ask about a real file.
"""

import os
from collections.abc import Callable, Iterable, Iterator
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
    follows_links: bool = False
    """Whether the walk goes on through symlinks to folders."""

    def with_linked(self) -> list["Listing"]:
        """This, and the same for each folder that it enters by a symlink. It reads the disk."""

        def through(link: str) -> Listing:
            way = os.path.relpath(link, self.folder)
            return replace(self, folder=link, steps=(lambda it: [f"{way}/{it}"], *self.steps))

        return [self, *map(through, linked_folders(self.folder) if self.follows_links else ())]

    def then(self, step: Step) -> "Listing":
        return replace(self, steps=(*self.steps, step))

    def lines(self, entry: str) -> set[str]:
        lines = {entry}
        for step in self.steps:
            lines = {after for line in lines for after in step(line)}
        return lines

    def path(self, entry: str) -> str:
        return os.path.normpath(os.path.join(self.folder, entry))


def linked_folders(top: str) -> Iterator[str]:
    """Symlinks to folders beneath `top`, outside hidden folders and installed packages."""
    for folder, inner, files in os.walk(top):
        kept = (name for name in inner if name[0] != "." and name != "node_modules")
        inner[:] = [] if "pyvenv.cfg" in files else [*kept]
        yield from filter(os.path.islink, (os.path.join(folder, name) for name in inner))


def lineage(path: str) -> list[str]:
    """`a/b/c`, `a/b`, `a` and the empty path."""
    names = path.split("/") if path else []
    return ["/".join(names[:depth]) for depth in range(len(names), -1, -1)]


def with_words(line: str) -> list[str]:
    """A line, and each word that splitting may make of it."""
    return [line, *line.split()]
