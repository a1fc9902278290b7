"""The `*** Begin Patch` format, which several clients take as a tool's input and as a command."""

import re
from collections.abc import Iterator

_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to):(.+)")


def changes_in(text: str) -> Iterator[tuple[str, bool]]:
    """Each path that a patch names, and whether the patch deletes it."""
    for line in text.split("\n"):
        # Clients trim a line before they look for a header.
        if header := _HEADER.fullmatch(line.strip()):
            yield header[2].strip(), header[1] == "Delete File"


def paths_in(text: str) -> tuple[str, ...]:
    """Every path that a patch changes, with both ends of a move."""
    return tuple(dict.fromkeys(path for path, _ in changes_in(text)))
