"""Putting users' paths and commands into messages, where they must stay plain text."""

import difflib
import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence

Say = Callable[[str], None]
"""Shows the user a line while work goes on."""


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out so that no terminal obeys them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quote(word: str) -> str:
    """`word` as a shell reads it back, on one line."""
    if word.isprintable():
        return shlex.quote(word)
    escaped = (
        char
        if char.isprintable() and char not in "'\\"
        else "".join(f"\\x{byte:02x}" for byte in os.fsencode(char))
        for char in word
    )
    return f"$'{''.join(escaped)}'"


def command_line(words: Iterable[str]) -> str:
    """A command that is ready to paste."""
    return " ".join(map(quote, words))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some_of(items: Sequence[str], limit: int = 3) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(map(printable, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"


def age(seconds: float) -> str:
    """A duration in its largest whole unit."""
    for unit, size in ("d", 86400), ("h", 3600), ("min", 60):
        if seconds >= size:
            return f"{int(seconds // size)} {unit}"
    return f"{max(int(seconds), 0)} s"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no choice is close."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean {printable(close[0])}?" if close else ""


def pasting_fault(line: str) -> str | None:
    """What a web page or a chat has left in a line of settings, where a parser has failed."""
    if line.startswith("```"):
        return "this is Markdown's code fence; delete the line"
    if re.match(r"[ -]*([\w-]+ ?[:=]? ?)?\xa0", line):
        return "this has a no-break space; type a plain one"
    if re.search(r"[=\[,] *[\u2018\u201c]", line):
        return "this has curly quotes; type straight ones"
    return None
