"""What the operators of `${name…}` do to known text."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from remit.shell.limits import Budget, LimitError
from remit.shell.patterns import MAGIC
from remit.shell.values import UNKNOWN, Value, all_known, each_line

_Item = TypeVar("_Item")
_BOUNDS = re.compile(r" *\(?(-?\d{1,9})\)? *(?:: *(-?\d{1,9}) *)?")
_LONGEST_SEARCHED = 500


def sliced(items: Sequence[_Item], bounds: Value) -> Sequence[_Item] | None:
    """`${name:offset:length}`, if the bounds are plain numbers."""
    if not isinstance(bounds, str) or not (match := _BOUNDS.fullmatch(bounds)):
        return None
    offset = int(match[1])
    rest = items[offset:] if offset >= -len(items) else items[:0]
    return rest[: int(match[2])] if match[2] else rest


def edited(text: str, operator: str, pattern: str, replacement: str, budget: Budget) -> Value:
    if operator[0] in "^,":
        length = len(text) if len(operator) == 2 else 1
        head = text[:length].upper() if operator[0] == "^" else text[:length].lower()
        return UNKNOWN if pattern else head + text[length:]
    if len(text) > _LONGEST_SEARCHED:
        return UNKNOWN
    budget.spend(len(text) // 16)
    if operator in ("/", "//"):
        return _replaced(text, pattern, replacement, operator == "//", budget)
    cuts = range(len(text) + 1)
    if operator in ("#", "##", "/#"):
        ends = [cut for cut in cuts if fnmatchcase(text[:cut], pattern)]
        return replacement + text[ends[0 if operator == "#" else -1] :] if ends else text
    starts = [cut for cut in cuts if fnmatchcase(text[cut:], pattern)]
    return text[: starts[-1 if operator == "%" else 0]] + replacement if starts else text


def edited_listing(value: Value, operator: str, pattern: str, replacement: str) -> Value:
    def step(line: str) -> list[str]:
        try:
            return all_known([edited(line, operator, pattern, replacement, Budget())]) or [line]
        except LimitError:
            return [line]

    return each_line(value, step)


def _replaced(text: str, pattern: str, replacement: str, every: bool, budget: Budget) -> str:
    budget.spend(len(text) * len(replacement) // 1000)
    if not MAGIC.search(pattern):
        return text.replace(pattern, replacement, -1 if every else 1) if pattern else text
    if not text:
        return replacement if fnmatchcase("", pattern) else ""
    result, start = "", 0
    while start < len(text):
        budget.spend(len(text) // 16)
        ends = range(len(text), start, -1)
        end = next((end for end in ends if fnmatchcase(text[start:end], pattern)), None)
        if end and not every:
            return result + replacement + text[end:]
        result += replacement if end else text[start]
        start = end or start + 1
    return result
