"""One session's allowlist: gitignore patterns, of which the last that matches decides."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from remit.errors import BrokenFileError
from remit.repo import fold
from remit.text import printable

_LINE_END = re.compile(r"\r\n|\r|\n")
_BLANK = r"[\s\u200b\ufeff]"  # Pasting and joining files bring the invisible ones.
_PADDING = re.compile(rf"^{_BLANK}+|(?<!\\){_BLANK}+$")
_CLASS = re.compile(r"\\.|\[\^/\]|(\[\^?\]?[^]]*\])")
_WILD_END = re.compile(r"/?[^/]*[*?\[\\].*")
_SPECIAL = re.compile(r"[\\*?\[\]]|(?<=\s)#")


@dataclass(frozen=True)
class Line:
    """One pattern, and where it was written."""

    file: str
    number: int
    text: str
    """As the user wrote it."""
    pattern: str
    """As it is matched: without `!`, with `./` as `/`, and folded where case does not count."""
    includes: bool
    expression: str

    @cached_property
    def regex(self) -> re.Pattern[str]:
        """To compile is most of the cost of a line, and a call asks few of them."""
        return re.compile(self.expression)

    def as_json(self) -> dict[str, object]:
        return {"file": self.file, "line": self.number, "pattern": self.text}

    def __str__(self) -> str:
        return f"{self.file}:{self.number}: {printable(self.text)}"

    def matches(self, path: str) -> bool:
        # To a regex a newline ends the text, but in a file's name it is just a character.
        return self.regex.search(path.replace("\n", "\0")) is not None

    def matches_all_in(self, folder: str) -> bool:
        # No pattern can name this file, so only one that takes every name will match it.
        return all(self.matches(f"{folder}/{name}".lstrip("/")) for name in ("\0", "\0" * 300))

    def may_match_in(self, folder: str) -> bool:
        """False only if no path beneath `folder` can match."""
        if "/" not in self.pattern.rstrip("/"):
            return True
        for glob, name in zip(self.pattern.strip("/").split("/"), folder.split("/"), strict=False):
            if glob == "**" or not name:
                break
            if not _segment_matches(glob, name):
                return False
        return True


@dataclass(frozen=True)
class Allowlist:
    """Paths are given from the repository's root, and a folder may end with a slash."""

    name: str
    lines: tuple[Line, ...]
    folds_case: bool = False

    @classmethod
    def parse(cls, name: str, file: str, text: str, *, folds_case: bool = False) -> "Allowlist":
        return cls.of(name, file, enumerate(split_lines(text), 1), folds_case=folds_case)

    @classmethod
    def of(
        cls, name: str, file: str, numbered: Iterable[tuple[int, str]], *, folds_case: bool = False
    ) -> "Allowlist":
        trimmed = ((number, _PADDING.sub("", text)) for number, text in numbered)
        lines = (
            _compile(file, number, text, folds_case)
            for number, text in trimmed
            if text and not text.startswith("#")
        )
        return cls(name, tuple(lines), folds_case)

    @cached_property
    def folders(self) -> frozenset[str]:
        """Paths beneath which lies all that it matches."""
        patterns = (line.pattern.rstrip("/") for line in self.lines if line.includes)
        return frozenset(_WILD_END.sub("", it).lstrip("/") if "/" in it else "" for it in patterns)

    def deciding_line(self, path: str) -> Line | None:
        path = self.spelling(path)
        return next((line for line in reversed(self.lines) if line.matches(path)), None)

    def matches(self, path: str) -> bool:
        line = self.deciding_line(path)
        return line is not None and line.includes

    def covers(self, folder: str) -> bool:
        """Whether every file beneath `folder` is certain to match, now and later."""
        return self._settles(folder, includes=True, default=False)

    def reaches(self, folder: str) -> bool:
        """Whether any file beneath `folder` might match, now or later."""
        return not self._settles(folder, includes=False, default=True)

    def _settles(self, folder: str, *, includes: bool, default: bool) -> bool:
        folder = self.spelling(folder)
        for line in reversed(self.lines):
            if line.includes != includes and line.may_match_in(folder):
                return False
            if line.includes == includes and line.matches_all_in(folder):
                return True
        return default

    def spelling(self, path: str) -> str:
        return fold(path) if self.folds_case else path


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and the like inside a pattern."""
    return _LINE_END.split(text)


def literal_pattern(path: str) -> str:
    """The anchored pattern for exactly this path. `?` stands for what no line can hold."""
    escaped = re.sub("[\r\n\udc80-\udcff]", "?", _SPECIAL.sub(r"\\\g<0>", path))
    # White space at the end of a line would be trimmed.
    return "/" + re.sub(f"{_BLANK}$", r"[\g<0>]", escaped)


def _compile(file: str, number: int, text: str, folds_case: bool) -> Line:
    pattern = re.sub(r"^(\./)+", "/", text.removeprefix("!"))
    pattern = fold(pattern) if folds_case else pattern
    try:
        expression = _expression(pattern)
    except ValueError as error:
        raise BrokenFileError(file, number, f"`{printable(text)}` {error}") from None
    return Line(file, number, text, pattern, not text.startswith("!"), expression)


def _expression(pattern: str) -> str:
    """Refuses the patterns that git would accept and never match, since they hide a mistake."""
    if "\0" in pattern:
        raise ValueError("holds a NUL byte; save the file as UTF-8")
    if re.search(r"\s#", pattern):
        raise ValueError("has a comment; give it its own line, or write \\# for a real #")
    if re.search(r"(?<!\\)(\\\\)*\\(\w|$)", pattern):
        raise ValueError("has a stray backslash; separate folders with /")
    if re.fullmatch(r"""["'`“‘].*["'`”’],?""", pattern):  # noqa: RUF001
        raise ValueError("is in quotes; a pattern needs none, even with a space in it")
    if not pattern.strip("/"):
        raise ValueError("names nothing; write * for every file")
    if {"", ".", ".."} & set(pattern.removeprefix("/").removesuffix("/").split("/")):
        raise ValueError("has `.`, `..` or `//` in it; write the path from the repository's root")
    escaped = f"\\{pattern}" if pattern[0] in "!#" else pattern
    try:
        expression = GitIgnoreSpecPattern.pattern_to_regex(escaped)[0]
        if expression and "[" in pattern:  # Only a character class can fail to compile.
            with warnings.catch_warnings(action="error"):
                re.compile(expression)
    except (ValueError, re.error, FutureWarning):
        expression = None
    if expression is None:
        raise ValueError("is not a valid pattern; write \\[ and \\] for real brackets")
    # In git a character class never matches a slash, and in pathspec it can.
    return _CLASS.sub(lambda m: f"(?!/){m[0]}" if m[1] else m[0], expression)


def _segment_matches(glob: str, name: str) -> bool:
    """May say yes wrongly for a character class, and never says no wrongly."""
    plain = re.sub(r"\\(.)|(\[.*)", lambda m: "*" if m[2] else f"[{m[1]}]", glob)
    return fnmatchcase(name, plain.replace("[!]", "!"))
