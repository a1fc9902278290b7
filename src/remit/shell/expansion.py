"""Words become values, by the shell's own steps: braces, `~`, `$…`, splitting and globs."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from enum import Enum, auto

from remit.shell.disk import Disk
from remit.shell.limits import Budget
from remit.shell.listing import with_words
from remit.shell.operators import edited, edited_listing, sliced
from remit.shell.patterns import MAGIC, expand_braces, glob_listing, matching_paths, pattern_of
from remit.shell.state import DEFAULT_IFS, State, Variable
from remit.shell.syntax.nodes import (
    Arithmetic,
    Assignment,
    Node,
    Parameter,
    ProcessSubstitution,
    Substitution,
    Text,
    Word,
)
from remit.shell.values import (
    UNKNOWN,
    Unknown,
    Value,
    absolute,
    all_known,
    each_line,
    join,
    known_start,
    listings_of,
)

_ACTIVE = re.compile(r"[*?\[{~]")
_CHANGED_BY_ARITHMETIC = re.compile(r"\b(\w++) *+(?:[-+*/%]?=(?!=)|\+\+|--)|(?:\+\+|--) *(\w+)")
_INDEX = re.compile(r"-?\d{1,4}")


class _Kind(Enum):
    QUOTED = auto()
    BARE = auto()
    """Typed without quotes, so it may be a glob."""
    EXPANDED = auto()
    """From an expansion without quotes, so it is split as well."""
    BOUNDARY = auto()
    """Between the items of `$@` or an array."""


_Piece = tuple[Value, _Kind]
_Field = list[tuple[Value, bool]]


class Expander:
    """Expands the words of one command. That can assign variables, so read `state` afterwards."""

    def __init__(
        self,
        state: State,
        capture: Callable[[Node, State], tuple[bool | None, Value]],
        disk: Disk,
        budget: Budget,
    ) -> None:
        self.state, self._capture, self._disk, self._budget = state, capture, disk, budget
        self.ok: bool | None = True
        """The status of the last command substitution."""

    def fields(self, words: Iterable[Word], lazily: bool = False) -> list[Value]:
        """With `lazily` a glob becomes a listing, and the disk is not read."""
        values: list[Value] = []
        for word in words:
            match word:
                case [Text(text, quoted)] if quoted or not _ACTIVE.search(text):
                    values.append(text)
                case _:
                    for variant in expand_braces(word, self._budget):
                        for field in self._split(self._pieces(variant)):
                            values += self._globbed(field, lazily)
        self._budget.spend(len(values))
        return values

    def value(self, word: Word) -> Value:
        """A word where it is neither split nor globbed, as after `name=`."""
        value = join(value for value, _ in self._pieces(word))
        self._budget.handle(known_start(value))
        return value

    def pattern(self, word: Word) -> str | None:
        return _pattern([(value, kind is _Kind.QUOTED) for value, kind in self._pieces(word)])

    def evaluate(self, words: Iterable[Word]) -> None:
        """Follow the commands inside words whose values nobody needs."""
        for word in words:
            if not all(isinstance(part, Text) for part in word):
                self._pieces(word)

    def assign(self, assignment: Assignment) -> None:
        name, word, appends, subscript, words = assignment
        items = list(self.state.get(name) or [])
        if words is not None:
            items = items * appends + self.fields(words)
        elif subscript is None or (subscript.isdecimal() and _INDEX.fullmatch(subscript)):
            index, value = int(subscript or 0), self.value(word)
            items[index : index + 1] = [join([*items[index : index + 1] * appends, value])]
        else:
            self.evaluate([word])
            items = [UNKNOWN]
        self._budget.spend((len(items) + len(self.state.variables)) // 32)
        self.state = self.state.set(name, items)

    def _pieces(self, word: Word) -> list[_Piece]:
        pieces: list[_Piece] = []
        for part in word:
            match part:
                case Text(text, False) if not pieces and text.startswith("~"):
                    pieces += self._tilde(text, alone=len(word) == 1)
                case Text(text, quoted):
                    pieces.append((text, _Kind.QUOTED if quoted else _Kind.BARE))
                case Parameter():
                    pieces += self._parameter(part)
                case Substitution(body, quoted):
                    self.ok, output = self._capture(body, self.state)
                    if isinstance(output := self._disk.resolve(output), str):
                        output = output.replace("\0", "").rstrip("\n")
                    pieces.append((output, _Kind.QUOTED if quoted else _Kind.EXPANDED))
                case ProcessSubstitution(body):
                    self._disk.write("/dev/fd/63", self._capture(body, self.state)[1])
                    pieces.append(("/dev/fd/63", _Kind.QUOTED))
                case Arithmetic(expression):
                    self._calculate(expression)
                    pieces.append((UNKNOWN, _Kind.QUOTED))
        self._budget.spend(len(pieces) + sum(len(value) for value, _ in pieces) // 1000)
        return pieces

    def _calculate(self, expression: Word) -> None:
        text = "".join(known_start(value) for value, _ in self._pieces(expression))
        for before, after in _CHANGED_BY_ARITHMETIC.findall(text):
            self._budget.spend(1 + len(self.state.variables) // 32)
            self.state = self.state.set(before or after, [UNKNOWN])

    def _tilde(self, text: str, alone: bool) -> list[_Piece]:
        user, slash, rest = text[1:].partition("/")
        if not slash and not alone:
            return [(text, _Kind.BARE)]
        variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
        home = self.state.text(variable) or UNKNOWN if variable else os.path.expanduser(f"~{user}")
        return [(home, _Kind.QUOTED), (slash + rest, _Kind.BARE)]

    def _parameter(self, part: Parameter) -> list[_Piece]:
        kind = _Kind.QUOTED if part.quoted else _Kind.EXPANDED
        selector = part.name if part.subscript is None else self.value(part.subscript)
        many = selector in ("@", "*")
        items = self._look_up(part, selector)
        if part.sigil:
            items, many = [self._described(part.sigil, items or [], many)], False
        if part.operator[-1:] in ("-", "=", "+", "?"):
            if (fallback := self._fallback(part, items)) is not None:
                return [("", kind), *fallback]
        elif part.operator or part.operand:
            items = self._operate(part, items or [], many)
        if not items:
            return [] if selector == "@" else [("", kind)]
        if selector == "*" and part.quoted:
            return [(join(items, self._separators()[:1]), kind)]
        pieces = [piece for item in items for piece in ((" ", _Kind.BOUNDARY), (item, kind))]
        return pieces[1:]

    def _look_up(self, part: Parameter, selector: Value) -> Variable:
        name, arguments = part.name, self.state.arguments
        if name in ("@", "*"):
            return list(arguments if part.operator == ":" else arguments[1:])
        if name == "#":
            return [UNKNOWN if all_known(arguments) is None else str(len(arguments) - 1)]
        if _INDEX.fullmatch(name):
            return _item(list(arguments), int(name))
        items: Variable = self.state.get(name) if name else [UNKNOWN]
        if items is None or selector in ("@", "*"):
            return items
        if part.subscript is None:
            return items[:1]
        if isinstance(selector, str) and _INDEX.fullmatch(selector):
            return _item(items, int(selector))
        return [Unknown(listings=listings_of(*items))]

    def _described(self, sigil: str, items: list[Value], many: bool) -> Value:
        """`${#name}` and `${!name}`."""
        if (texts := all_known(items)) is None or (many and sigil == "!"):
            return UNKNOWN
        if sigil == "!":
            return self.state.text("".join(texts))
        return str(len(texts if many else "".join(texts)))

    def _fallback(self, part: Parameter, items: Variable) -> list[_Piece] | None:
        """What `${name:-word}` and its relatives give in place of the variable, if anything."""
        if items == [UNKNOWN]:
            self.evaluate([part.operand])
            return None
        missing = not items or (part.operator[0] == ":" and items == [""])
        action = part.operator[-1]
        if missing == (action == "+"):
            return None
        pieces = self._pieces(part.operand)
        if action == "?":
            self.state = self.state._replace(jump=("exit", 1), ok=False)
        if action == "=":
            self.state = self.state.set(part.name, [join(value for value, _ in pieces)])
        return [(value, _Kind.EXPANDED if kind is _Kind.BARE else kind) for value, kind in pieces]

    def _operate(self, part: Parameter, items: list[Value], many: bool) -> list[Value]:
        texts = all_known(items)
        if part.operator == ":":
            bounds = self.value(part.operand)
            if many:
                chosen = sliced(items, bounds)
                return [UNKNOWN] if chosen is None else list(chosen)
            if texts is None:
                return [each_line(items[0], lambda line: ["".join(sliced(line, bounds) or "")])]
            characters = sliced("".join(texts), bounds)
            return [UNKNOWN if characters is None else "".join(characters)]
        pattern, new = self.pattern(part.operand), self.value(part.replacement)
        if pattern is None or isinstance(new, Unknown) or not part.operator:
            return [UNKNOWN]
        if texts is None:
            return [
                edited_listing(Unknown(listings=listings_of(*items)), part.operator, pattern, new)
            ]
        return [edited(text, part.operator, pattern, new, self._budget) for text in texts]

    def _separators(self) -> str:
        items = self.state.get("IFS")
        return items[0] if items and isinstance(items[0], str) else DEFAULT_IFS

    def _split(self, pieces: list[_Piece]) -> list[_Field]:
        fields: list[_Field] = [[]]
        for value, kind in pieces:
            if kind is _Kind.BOUNDARY:
                fields.append([])
            elif kind is _Kind.EXPANDED and listings_of(value):
                fields[-1].append((each_line(value, with_words), False))
            elif kind is not _Kind.EXPANDED or isinstance(value, Unknown):
                fields[-1].append((value, kind is _Kind.QUOTED))
            else:
                for index, text in enumerate(separator_pattern(self._separators()).split(value)):
                    self._budget.spend()
                    if index % 2:
                        # Only a separator that is not white space ends an empty field.
                        fields[-1] += [("", True)] * bool(text.strip(DEFAULT_IFS))
                        fields.append([])
                    elif text:
                        fields[-1].append((text, False))
        return [field for field in fields if field]

    def _globbed(self, field: _Field, lazily: bool) -> list[Value]:
        value = join(value for value, _ in field)
        options, directory = self.state.options, self.state.directory
        magic = any(not quoted and MAGIC.search(known_start(text)) for text, quoted in field)
        if not magic or "noglob" in options:
            return [value]
        pattern = _pattern(field)
        if pattern is None or (isinstance(directory, Unknown) and not pattern.startswith("/")):
            return [self._unknown_glob(value)]
        here = known_start(directory)
        paths = None if lazily else matching_paths(pattern, here, options, self._disk)
        if paths is None:
            return [Unknown(listings=(glob_listing(pattern, here, options),))]
        return [*paths] if paths or "nullglob" in options else [value]

    def _unknown_glob(self, value: Value) -> Value:
        """`"$folder"/*.py` still names files if the folders are a listing."""
        directory = self.state.directory

        def matched(pattern: str) -> list[str]:
            path = absolute(directory, pattern)
            return glob.glob(path) if isinstance(path, str) else []

        return each_line(value, matched)._replace(prefix=MAGIC.split(known_start(value))[0])


def separator_pattern(separators: str) -> re.Pattern[str]:
    """What stands between two fields when `IFS` is `separators`."""
    spaces = re.escape("".join(char for char in separators if char in DEFAULT_IFS))
    others = re.escape("".join(char for char in separators if char not in DEFAULT_IFS))
    space, other = (f"[{chars}]" if chars else r"[^\s\S]" for chars in (spaces, others))
    return re.compile(f"({space}*+{other}{space}*|{space}+)")


def _pattern(field: _Field) -> str | None:
    if all_known(value for value, _ in field) is None:
        return None
    return pattern_of((known_start(value), quoted) for value, quoted in field)


def _item(items: list[Value], index: int) -> Variable:
    if -len(items) <= index < len(items):
        return [items[index]]
    # An unknown item may stand for any number of them.
    return [Unknown(listings=listings_of(*items))] if all_known(items) is None else None
