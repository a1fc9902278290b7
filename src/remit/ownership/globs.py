"""Patterns for one file or folder name, and a search for names that tell them apart."""

import re
import string
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache

from remit.repo import fold

MAX_STEPS = 5_000

_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+[^]]*\]|\*+|.", re.DOTALL)
_FILLERS = "x" + string.ascii_lowercase + string.digits + "_-" + string.ascii_uppercase
_GAP = re.compile(r"(?<![^\W_])(?![^\W_])")


class TooIntricateError(Exception):
    """A search took more than MAX_STEPS."""


class Glob:
    """An automaton whose state is a bit set: bit N says that N characters' tokens are behind it."""

    def __init__(self, text: str) -> None:
        self.text = text
        tokens = _TOKEN.findall(text)
        self._steps = [token for token in tokens if token[0] != "*"]
        self.end = 1 << len(self._steps)
        stars = [index for index, token in enumerate(tokens) if token[0] == "*"]
        self._loops = sum(1 << (index - earlier) for earlier, index in enumerate(stars))
        plain = [token[-1] if token[0] not in "*?[" else "\0" for token in tokens]
        pieces = "".join(plain).split("\0")
        self.prefix, self.suffix = pieces[0], pieces[-1]
        self.literal = pieces[0] if len(pieces) == 1 else None
        self._takers: dict[str, int] = {}
        # What stands at a fixed distance from each end. NUL is a character that may vary.
        self._head = plain[: stars[0]] if stars else plain
        self._tail = plain[: stars[-1] : -1] if stars else plain[::-1]

    @cached_property
    def characters(self) -> set[str]:
        """Enough characters to meet both sides of every boundary that this glob draws."""
        ranges = "".join(token for token in self._steps if token[0] == "[")
        neighbours = (ord(char) + offset for char in ranges for offset in (-2, -1, 1, 2))
        return {*self.text, *(chr(code) for code in neighbours if 0 < code < 0x110000)}

    def takers(self, char: str) -> int:
        """The states from which `char` leads forward."""
        if char not in self._takers:
            self._takers[char] = sum(
                1 << index for index, token in enumerate(self._steps) if _takes(token, char)
            )
        return self._takers[char]

    def advance(self, state: int, char: str) -> int:
        return (state & self.takers(char)) << 1 | state & self._loops

    def matches(self, name: str) -> bool:
        if self.literal is not None:
            return name == self.literal
        if not (name.startswith(self.prefix) and name.endswith(self.suffix)):
            return False
        state = 1
        for char in name:
            state = self.advance(state, char)
        return state >= self.end

    def may_meet(self, other: "Glob") -> bool:
        """False only if no name matches both."""
        if not (self.suffix.endswith(other.suffix) or other.suffix.endswith(self.suffix)):
            return False
        if self.literal is not None:
            return other.matches(self.literal)
        if other.literal is not None:
            return self.matches(other.literal)
        return _agree(self._head, other._head) and _agree(self._tail, other._tail)


glob = lru_cache(maxsize=1 << 14)(Glob)
ANY_NAME = Glob("*")
_NO_NAMES = (Glob("."), Glob(".."))


@lru_cache(maxsize=1 << 12)
def names(first: Glob, second: Glob, others: frozenset[Glob], folds_case: bool) -> Sequence[str]:
    """Names that match both globs: a short one for each least set of `others` that also match."""
    for literal in first.literal, second.literal:
        if literal is not None:
            valid = literal not in (".", "..")
            return [literal] if valid and first.matches(literal) and second.matches(literal) else []
    globs = (first, second, *_NO_NAMES, *(others - {ANY_NAME}))
    alphabet = _alphabet(globs, folds_case)
    found: dict[frozenset[Glob], str] = {}
    queue, seen = deque([("", (1,) * len(globs))]), set()
    for _ in range(MAX_STEPS):
        if not queue or frozenset() in found:
            return [_natural(name, globs) for name in found.values()]
        name, states = queue.popleft()
        ended = [state >= each.end for each, state in zip(globs, states, strict=True)]
        if name and ended[:4] == [True, True, False, False]:
            also = frozenset(each for each, hit in zip(globs[4:], ended[4:], strict=True) if hit)
            if not any(earlier <= also for earlier in found):
                found[also] = name
        for char in alphabet:
            if first.advance(states[0], char) and second.advance(states[1], char):
                after = tuple(map(Glob.advance, globs, states, char * len(globs)))
                if after not in seen:
                    seen.add(after)
                    queue.append((name + char, after))
    raise TooIntricateError


def outline(text: str) -> str:
    """The glob with `?` for each class, so that a dot in a class is not taken for an extension."""
    return _TOKEN.sub(lambda m: "?" if m[0][0] == "[" else m[0], text) if "[" in text else text


def _alphabet(globs: Sequence[Glob], folds_case: bool) -> Iterable[str]:
    """One character of each kind that the globs tell apart, the plainest first."""
    mentioned = set().union(*(each.characters for each in globs))
    unmentioned = next(char for char in map(chr, range(0x4E00, 0xD800)) if char not in mentioned)
    kinds: dict[tuple[int, ...], str] = {}
    rest = sorted(mentioned | {unmentioned}, key=lambda char: (not char.isprintable(), char))
    for char in (*_FILLERS, *rest):
        if char != "/" and not (folds_case and fold(char) != char):
            kinds.setdefault(tuple(each.takers(char) for each in globs), char)
    return kinds.values()


def _natural(name: str, globs: Sequence[Glob]) -> str:
    """`x.css` for `.css` and `test_x.py` for `test_.py`, where no glob can tell the difference."""
    for gap in reversed(list(_GAP.finditer(name))):
        filled = f"{name[: gap.start()]}x{name[gap.start() :]}"
        if all(each.matches(filled) == each.matches(name) for each in globs):
            name = filled
    return name


def _agree(first: Sequence[str], second: Sequence[str]) -> bool:
    return all(a == b or "\0" in (a, b) for a, b in zip(first, second, strict=False))


def _takes(token: str, char: str) -> bool:
    if token[0] == "[":
        return _character_class(token).match(char) is not None
    return token == "?" or token[-1] == char


@cache
def _character_class(token: str) -> re.Pattern[str]:
    """As pathspec reads a class: a backslash in it is an ordinary character."""
    return re.compile(re.sub(r"^\[!", "[^", token).replace("\\", "\\\\"))
