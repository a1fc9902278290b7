"""The one parser for programs' options."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from remit.shell.values import Value, after, known_start


class Arguments(NamedTuple):
    options: list[tuple[str, Value]]
    """In order, each under its last spelling in the syntax. A flag's value is empty."""
    operands: list[Value]
    before_dashes: int | None = None
    """How many operands came before `--`, if there was one."""

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[Value]:
        return [value for name, value in self.options if name in names]

    def value(self, *names: str) -> Value | None:
        values = self.values(*names)
        return values[-1] if values else None


class Syntax:
    """A program's options, written like `"v|verbose m|message= S|gpg-sign=?"`.

    `=` marks an option that takes a value, and `=?` one whose value can only be attached. Letters
    may be clustered, long names abbreviated, and `--no-x` cancels `--x`. An option that is not
    listed is taken for a flag. With `in_order`, options end at the first operand.
    """

    def __init__(self, spec: str = "", *, in_order: bool = False, abbreviated: bool = True) -> None:
        self._spec, self._in_order, self._abbreviated = spec, in_order, abbreviated

    @cached_property
    def _known(self) -> dict[str, tuple[str, str]]:
        known: dict[str, tuple[str, str]] = {}
        for entry in self._spec.split():
            names, equals, optional = entry.partition("=")
            spellings = names.split("|")
            known |= dict.fromkeys(spellings, (spellings[-1], equals + optional))
        return known

    def parse(self, arguments: Sequence[Value]) -> Arguments:
        options: list[tuple[str, Value]] = []
        operands: list[Value] = []
        rest = iter(arguments)
        for argument in rest:
            text = known_start(argument)
            if argument == "--":
                return Arguments(options, [*operands, *rest], len(operands))
            if text.startswith("--"):
                self._long(argument, rest, options)
            elif text.startswith("-") and argument != "-":
                options += self._cluster(argument, rest)
            else:
                operands.append(argument)
                if self._in_order:
                    operands += rest
        return Arguments(options, operands)

    def _long(self, word: Value, rest: Iterator[Value], options: list[tuple[str, Value]]) -> None:
        typed, equals, _ = known_start(word)[2:].partition("=")
        found = self._find(typed)
        if not found and typed.startswith("no-") and (cancelled := self._find(typed[3:])):
            options[:] = [option for option in options if option[0] != cancelled[0]]
            return
        name, takes = found or (typed, "")
        if equals:
            options.append((name, after(word, len(typed) + 3)))
        else:
            options.append((name, next(rest, "") if takes == "=" else ""))

    def _find(self, typed: str) -> tuple[str, str] | None:
        if len(typed) > 1 and typed in self._known:
            return self._known[typed]
        if not self._abbreviated:
            return None
        found = {it for name, it in self._known.items() if len(name) > 1 and name.startswith(typed)}
        return found.pop() if len(found) == 1 else None

    def _cluster(self, word: Value, rest: Iterator[Value]) -> Iterator[tuple[str, Value]]:
        for end, letter in enumerate(known_start(word)[1:], start=2):
            name, takes = self._known.get(letter, (letter, ""))
            if takes:
                attached = after(word, end)
                yield name, next(rest, "") if attached == "" and takes == "=" else attached
                return
            yield name, ""
