"""Which files beneath a folder a program picks."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_MAGIC = re.compile(r"[*?]|\{.*,.*\}")
_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_PATTERNS = 256


class Selection(NamedTuple):
    kinds: Sequence[str] = ("*",)
    deep: bool = True
    hidden: bool = True
    folder: str = ""
    """As it was typed, since exclusions are written from where the program runs."""
    excluded: Sequence[str] = ()
    patterns: tuple[str, ...] | None = None

    def takes(self, path: str) -> bool:
        *folders, name = parts = path.split("/")
        if (folders and not self.deep) or (not self.hidden and any(it[:1] == "." for it in parts)):
            return False
        if self.patterns is not None and not self._matches(parts):
            return False
        return any(fnmatchcase(name, kind) for kind in self.kinds) and not self.excludes(path)

    def holds(self, path: str) -> bool:
        """Whether the patterns match this file, or a folder around it."""
        parts = path.split("/")
        return any(self._matches(parts[:end]) for end in range(1, len(parts) + 1))

    def excludes(self, path: str) -> bool:
        whole = f"/{os.path.normpath(os.path.join(self.folder, path))}/"
        # Programs take lists of globs or simple regular expressions; both come down to names.
        names = (name for text in self.excluded for name in re.split("[,|]", text))
        cleaned = (name.strip("^$()").removeprefix("./").removeprefix("**/") for name in names)
        globs = (name.replace("\\", "").strip("/") for name in cleaned)
        return any(fnmatchcase(whole, f"*/{glob}/*") for glob in globs if glob)

    def _matches(self, parts: list[str]) -> bool:
        return any(_fits(parts, pattern.split("/")) for pattern in self.patterns or ())


def split_glob(text: str) -> tuple[str, tuple[str, ...]] | None:
    """The folder that a quoted glob starts from, and its patterns from there."""
    if not (magic := _MAGIC.search(text)):
        return None
    cut = text.rfind("/", 0, magic.start()) + 1
    patterns = [text[cut:]]
    while len(patterns) < _MOST_PATTERNS and (group := _BRACES.search(first := patterns[0])):
        choices = group[1].split(",")
        patterns = patterns[1:] + [
            first[: group.start()] + it + first[group.end() :] for it in choices
        ]
    return text[:cut] or ".", tuple(patterns)


def _fits(parts: list[str], pattern: list[str]) -> bool:
    matched = {0}
    for piece in pattern:
        if piece == "**":
            matched = set(range(min(matched, default=len(parts) + 1), len(parts) + 1))
        else:
            matched = {
                at + 1 for at in matched if at < len(parts) and fnmatchcase(parts[at], piece)
            }
    return len(parts) in matched
