"""What words expand to: known text, or something that only running the command would tell."""

import os
from collections.abc import Iterable
from typing import NamedTuple


class Unknown(NamedTuple):
    prefix: str = ""
    """What it is known to start with."""
    file: str | None = None
    """Set when it is exactly this file's content, which is read only if it matters."""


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


def join(values: Iterable[Value], separator: str = "") -> Value:
    items = [value for value in values if separator or value != ""]
    if len(items) == 1:
        return items[0]
    texts = []
    for value in items:
        texts.append(known_start(value))
        if isinstance(value, Unknown):
            return Unknown(separator.join(texts))
    return separator.join(texts)


def after(value: Value, length: int) -> Value:
    """`value` without its first characters, which must be known."""
    return value[length:] if isinstance(value, str) else Unknown(value.prefix[length:])


def either(values: Iterable[Value]) -> Value:
    """What can be said of a value that is one of these."""
    distinct = set(values)
    if len(distinct) == 1:
        return distinct.pop()
    starts = [known_start(value) for value in distinct]
    return Unknown(os.path.commonprefix(starts))  # noqa: RUF071 (text, not paths)


def absolute(directory: Value, path: Value) -> Value:
    """`path` as seen from `directory`. Dots and symlinks stay as they are."""
    if path == UNKNOWN or known_start(path).startswith("/"):
        return path
    base = directory.rstrip("/") if isinstance(directory, str) else directory
    return join([base, "/", path])
