"""Which files a patch would touch."""

import codecs
import os
import re
from collections.abc import Iterator

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_MOVED = re.compile(r"(rename from|rename to|copy to) (.+)")
_DATE = re.compile(r"\t.*| +\d{4}-\d\d-\d\d \d\d:.*")
_HEADER_PAIRS = (("--- ", "+++ "), ("*** ", "--- "))
_CONTEXT_RANGE = re.compile(r"\*\*\* \d+(,\d+)? \*\*\*\*")


def paths_in_diff(text: str, strip: int | None = 1) -> list[str]:
    """Each file that a unified, context or git diff makes, changes, renames or deletes.

    Names lose `strip` leading folders, as with `-p`. With None they lose all, as in plain `patch`.
    """
    names = (_stripped(name, strip, prefixed) for name, prefixed in _names(text))
    return list(dict.fromkeys(filter(None, names)))


def _names(text: str) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it still has git's `a/` or `b/`."""
    lines = [line.removesuffix("\r") for line in text.removeprefix("\ufeff").split("\n")]
    old = new = 0
    copied = False
    for line, following, third in zip(lines, [*lines[1:], ""], [*lines[2:], "", ""], strict=False):
        is_header = (line[:4], following[:4]) in _HEADER_PAIRS and not _CONTEXT_RANGE.match(line)
        # Hunks that were typed by hand are often miscounted, so a whole header ends one too.
        inside = old > 0 or new > 0
        if inside and line[:1] in " +-\\" and not (is_header and third.startswith("@@ ")):
            old, new = old - (line[:1] in " -"), new - (line[:1] in " +")
            continue
        old = new = 0
        if hunk := _HUNK.match(line):
            old, new = (int(size or 1) for size in hunk.groups())
        elif line.startswith("diff --git "):
            copied = False
            yield from ((name, True) for name in _same_names(line.removeprefix("diff --git ")))
        elif moved := _MOVED.match(line):
            copied = moved[1] == "copy to"
            yield _unquoted(moved[2]), False
        elif is_header:
            before, after = (_unquoted(_DATE.sub("", it[4:]).strip()) for it in (line, following))
            # `diff x.orig x` names a file that only held the old text.
            if not copied and not re.fullmatch(
                rf"{re.escape(after)}(\.orig|\.bak|\.old|~)", before
            ):
                yield before, True
            yield after, True


def _same_names(pair: str) -> list[str]:
    """The file of a `diff --git` line. Where the two differ, later lines name them."""
    middle = len(pair) // 2
    before, after = _unquoted(pair[:middle]), _unquoted(pair[middle + 1 :])
    return [after] if before.split("/", 1)[-1] == after.split("/", 1)[-1] else []


def _unquoted(name: str) -> str:
    if not re.fullmatch(_QUOTED, name):
        return name
    try:
        return os.fsdecode(codecs.escape_decode(os.fsencode(name[1:-1]))[0]).replace("\0", "")
    except ValueError:
        return name


def _stripped(name: str, strip: int | None, prefixed: bool) -> str:
    if name == "/dev/null":
        return ""
    parts = re.split("/+", name)
    if strip is None:
        return parts[-1]
    # Git does not strip the only part of a name.
    return "/".join(parts[max(strip - (not prefixed), 0) :] if parts[1:] else parts)
