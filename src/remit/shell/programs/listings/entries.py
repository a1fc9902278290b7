"""What the programs that walk a folder share."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from remit.shell.invocation import Invocation
from remit.shell.listing import Listing
from remit.shell.values import Unknown, Value, each_line, listings_of


class Entry(NamedTuple):
    """A file or folder that a walk comes to."""

    start: str
    """Where the walk began, as typed."""
    folder: str
    """The same, as an absolute path."""
    within: str
    """Its path from there. Empty for the start itself."""

    @property
    def shown(self) -> str:
        return os.path.join(self.start, self.within) if self.within else self.start

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.within) if self.within else self.folder

    @property
    def name(self) -> str:
        return os.path.basename(self.shown.rstrip("/"))

    @property
    def depth(self) -> int:
        return self.within.count("/") + bool(self.within)

    @property
    def is_hidden(self) -> bool:
        return "/." in f"/{self.within}"


Printer = Callable[[Entry], Iterable[str]]


def walk(
    call: Invocation,
    starts: Iterable[Value],
    show: Printer,
    ignored: bool = True,
    *,
    follows: bool = False,
) -> Unknown:
    """The listing of a program that shows some of what lies at and beneath `starts`."""
    return Unknown(
        listings=listings_of(*(_from(call, it, show, ignored, follows) for it in starts))
    )


def _from(call: Invocation, start: Value, show: Printer, ignored: bool, follows: bool) -> Value:
    def from_listed(line: str) -> Iterator[str]:
        if isinstance(path := call.path(line), str):
            for within in _contents(path):
                yield from show(Entry(line, path, within))

    if isinstance(start, Unknown):
        return each_line(start, from_listed)
    if not start or isinstance(folder := call.path(start), Unknown):
        return Unknown()
    steps = (lambda within: show(Entry(start, folder, within)),)
    return Unknown(listings=(Listing(folder, steps, ignored=ignored, follows_links=follows),))


def _contents(folder: str) -> Iterator[str]:
    yield ""
    for parent, folders, files in os.walk(folder):
        yield from (os.path.relpath(os.path.join(parent, it), folder) for it in folders + files)
