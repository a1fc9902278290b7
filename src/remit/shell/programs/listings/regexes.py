"""The regular expressions of grep, sed, awk and find as Python's, where they mean the same."""

import re
from functools import lru_cache
from typing import Literal

Dialect = Literal["fixed", "basic", "emacs", "extended", "perl"]

_TOKEN = re.compile(r"\[\^?+\]?+(?:\[:\w+:\]|[^\]])*+\]|\\.|.", re.DOTALL)
_SWAPPED = {"basic": "(){}|+?", "emacs": "(){}|"}
_CLASSES = {"alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "digit": "0-9", "lower": "a-z"}
_CLASSES |= {"upper": "A-Z", "space": r"\s", "blank": r" \t", "xdigit": "0-9a-fA-F"}
_EDGES = {r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}
# Python backtracks where these programs do not, so a repeated group could take for ever.
_SLOW = re.compile(r"(?<!\\)\)[*+{]|(\.[*+].*){4}")


@lru_cache(maxsize=256)
def translated(pattern: str, dialect: Dialect, ignore_case: bool = False) -> re.Pattern[str] | None:
    if dialect == "fixed":
        text = re.escape(pattern)
    elif len(pattern) > 1000:
        return None
    else:
        tokens = [_token(token, dialect) for token in _TOKEN.findall(pattern)]
        text = "".join(filter(None, tokens))
        if None in tokens or _SLOW.search(text):
            return None
    try:
        return re.compile(text, re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
    except (re.error, OverflowError, RecursionError):
        return None


def _token(token: str, dialect: Dialect) -> str | None:
    if token[0] == "[" and token[1:]:
        members = token[1:-1] if dialect == "perl" else token[1:-1].replace("\\", "\\\\")
        members = re.sub(r"\[:(\w+):\]", lambda it: _CLASSES.get(it[1], "["), members)
        return None if re.search(r"\[|--|&&|~~|\|\|", members) else f"[{members}]"
    if token[-1] in _SWAPPED.get(dialect, ""):
        return token[1:] or f"\\{token}"
    if token[1:].isalpha() and token[1] not in "wWsSbB" + "dDtn" * (dialect == "perl"):
        return None
    return _EDGES.get(token, token)
