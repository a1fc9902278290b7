"""What words expand to: known text, or something that only running the command would tell."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from remit.shell.listing import Listing, Step

_MOST_LISTINGS = 256
_MOST_STEPS = 64


class Unknown(NamedTuple):
    prefix: str = ""
    """What it is known to start with."""
    file: str | None = None
    """Set when it is exactly this file's content, which is read only if it matters."""
    listings: tuple[Listing, ...] = ()
    """Set when it is any or all of the lines of these."""
    patched: tuple[Listing, ...] = ()
    """Set when it is a patch or an archive of the files in these."""


Value = str | Unknown
UNKNOWN = Unknown()


def known_start(value: Value) -> str:
    return value if isinstance(value, str) else value.prefix


def all_known(values: Iterable[Value]) -> list[str] | None:
    texts = []
    for value in values:
        if isinstance(value, Unknown):
            return None
        texts.append(value)
    return texts


def listings_of(*values: Value) -> tuple[Listing, ...]:
    found = (it for value in values if isinstance(value, Unknown) for it in value.listings)
    return tuple(dict.fromkeys(found))[:_MOST_LISTINGS]


def each_line(value: Value, step: Step) -> Unknown:
    """A listing's lines after `step`. Of any other value nothing is left."""
    listings = listings_of(value)
    return Unknown(listings=tuple(it.then(step) for it in listings if len(it.steps) < _MOST_STEPS))


def printed(outputs: Iterable[Value]) -> Value:
    """One output after another."""
    items = [output for output in outputs if output != ""]
    if len(items) > 1 and (listings := listings_of(*items)):
        plain = (it if isinstance(it, str) else Unknown(it.prefix) for it in items)
        return Unknown(known_start(join(plain)), listings=listings)
    return join(items)


def join(values: Iterable[Value], separator: str = "") -> Value:
    items = [value for value in values if separator or value != ""]
    if len(items) == 1:
        return items[0]
    texts = []
    for value in items:
        texts.append(known_start(value))
        if isinstance(value, Unknown):
            return Unknown(separator.join(texts), listings=_embedded(items, separator))
    return separator.join(texts)


def _embedded(items: list[Value], separator: str) -> tuple[Listing, ...]:
    """The listing that a word makes of one inside it, as `"$name.bak"` does."""
    if separator or not listings_of(*items):
        return listings_of(*items)
    index = next(index for index, item in enumerate(items) if isinstance(item, Unknown))
    before, behind = all_known(items[:index]), all_known(items[index + 1 :])
    if before is None or behind is None:
        return ()
    head, tail = "".join(before).rpartition("\n")[2], "".join(behind).rstrip("\n\0")
    if not head and not tail:
        return listings_of(items[index])
    return each_line(items[index], lambda line: [head + line + tail]).listings


def after(value: Value, length: int) -> Value:
    """`value` without its first characters, which must be known."""
    if isinstance(value, str):
        return value[length:]
    return each_line(value, lambda line: [line[length:]])._replace(prefix=value.prefix[length:])


def either(values: Iterable[Value]) -> Value:
    """What can be said of a value that is one of these."""
    distinct = list(dict.fromkeys(values))
    if len(distinct) == 1:
        return distinct[0]
    starts = [known_start(value) for value in distinct]
    prefix = os.path.commonprefix(starts)  # noqa: RUF071 (text, not paths)
    return Unknown(prefix, listings=listings_of(*distinct))


def absolute(directory: Value, path: Value) -> Value:
    """`path` as seen from `directory`. Dots and symlinks stay as they are."""
    if path == UNKNOWN or known_start(path).startswith("/"):
        return path
    if isinstance(path, Unknown) and path.listings and not path.prefix:
        if isinstance(directory, Unknown):
            return each_line(path, lambda line: [line] if line.startswith("/") else [])
        return each_line(path, lambda line: [os.path.join(directory, line)] if line else [])
    base = directory.rstrip("/") if isinstance(directory, str) else directory
    return join([base, "/", path])
