"""Scanning one word: its quotes, escapes and expansions. What is left open ends with the text."""

import re
from abc import ABC, abstractmethod
from typing import Self

from remit.shell.limits import Budget
from remit.shell.syntax.escapes import unescape
from remit.shell.syntax.nodes import (
    Arithmetic,
    Node,
    Parameter,
    Part,
    ProcessSubstitution,
    Substitution,
    Text,
)

WORD_ENDS = " \t\n;&|<>()"
_ORDINARY = {
    ends: re.compile(f"[^{re.escape(ends)}\\\\'\"$`]+")
    for ends in (WORD_ENDS, "", '"', "}", "/}", "]", "()")
}
_SINGLE_QUOTED = re.compile(r"'([^']*)'?")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'?", re.S)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`?", re.S)
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*|[\d@*#?$!-])", re.A)
_BRACED = re.compile(r"\$\{([#!](?=[\w@*]))?(\w+|[@*#?$!-])?", re.A)
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|:")
# An extended glob, or zsh's glob qualifiers. `name()` starts a function instead.
_GLOB_GROUP = re.compile(r"\((?![ \t]*\))[^\s()$`;&<>]*\)")


class WordScanner(ABC):
    def __init__(self, text: str, budget: Budget) -> None:
        budget.handle(text)
        self.text, self.budget, self.position = text, budget, 0

    @abstractmethod
    def commands(self, nested: bool = False) -> Node:
        """The commands from here to the end or, if `nested`, to the closing parenthesis."""

    def scanner_for(self, text: str) -> Self:
        return type(self)(text, self.budget)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def at(self, start: str | tuple[str, ...]) -> bool:
        return self.text.startswith(start, self.position)

    def skip(self, literal: str) -> bool:
        if found := self.at(literal):
            self.position += len(literal)
        return found

    def word(self) -> list[Part]:
        """The word that starts here. It has no parts if none does."""
        parts = self.parts(WORD_ENDS)
        while self.at(("<(", ">(", "(")):
            if self.skip("<(") or self.skip(">("):
                parts.append(ProcessSubstitution(self._nested_commands()))
            elif parts and self.take(_GLOB_GROUP):
                last = parts[-1]
                if isinstance(last, Text) and last.text.endswith(tuple("?*+@!")):
                    parts[-1] = Text(last.text[:-1] + "*")
            else:
                break
            parts += self.parts(WORD_ENDS)
        return parts

    def parts(self, ends: str, quoted: bool = False) -> list[Part]:
        """Everything up to the first of `ends` that no quote or expansion hides."""
        parts: list[Part] = []
        while True:
            self.budget.spend()
            if ordinary := self.take(_ORDINARY[ends]):
                parts.append(Text(ordinary[0], quoted))
            if self.position >= len(self.text) or self.text[self.position] in ends:
                return parts
            parts += self._special(ends, quoted)

    def arithmetic(self) -> Arithmetic | None:
        """The `((…))` that starts here, unless those parentheses turn out to be subshells."""
        start, depth = self.position, 0
        if not self.skip("(("):
            return None
        with self.budget:
            expression = self.parts("()", quoted=True)
            while self.at("(") or (depth and self.at(")")):
                depth += 1 if self.at("(") else -1
                self.position += 1
                expression += [Text(" ", True), *self.parts("()", quoted=True)]
        if self.skip("))"):
            return Arithmetic(expression)
        self.position = start
        return None

    def _special(self, ends: str, quoted: bool) -> list[Part]:
        if self.skip("\\"):
            return self._escaped(ends, quoted)
        if not quoted and (match := self.take(_SINGLE_QUOTED)):
            return [Text(match[1], True)]
        if not quoted and (match := self.take(_ANSI_QUOTED)):
            return [Text(unescape(match[1]).partition("\0")[0], True)]
        if ends and (self.skip('"') or (not quoted and self.skip('$"'))):
            inside = self.parts('"', quoted=True)
            self.skip('"')
            return inside or [Text("", True)]
        if match := self.take(_BACKQUOTED):
            body = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", match[1])
            with self.budget:
                return [Substitution(self.scanner_for(body).commands(), quoted)]
        return [self._expansion(quoted)]

    def _escaped(self, ends: str, quoted: bool) -> list[Part]:
        character = self.text[self.position : self.position + 1]
        self.position += len(character)
        if character == "\n":
            return []
        escapable = not quoted or character in "$`\\" + ends + ('"' if ends else "")
        return [Text(character if character and escapable else "\\" + character, True)]

    def _expansion(self, quoted: bool) -> Part:
        if match := self.take(_VARIABLE):
            return Parameter(match[1], quoted)
        if match := self.take(_BRACED):
            with self.budget:
                return self._braced(match[1] or "", match[2] or "", quoted)
        character = self.text[self.position]
        self.position += 1
        if character == "$" and (arithmetic := self.arithmetic()):
            return arithmetic
        if character == "$" and self.skip("("):
            return Substitution(self._nested_commands(), quoted)
        return Text(character, quoted)

    def _braced(self, sigil: str, name: str, quoted: bool) -> Parameter:
        subscript = None
        if self.skip("["):
            subscript = self.parts("]")
            self.skip("]")
        operator = match[0] if (match := self.take(_OPERATOR)) else ""
        if operator.startswith("/"):
            operand = self.parts("/}")
            replacement = self.parts("}") if self.skip("/") else []
        else:
            # Quotes around the expansion do not reach into a pattern.
            operand, replacement = self.parts("}", quoted and operator[:1] not in "#%"), []
        self.skip("}")
        return Parameter(name, quoted, sigil, subscript, operator, operand, replacement)

    def _nested_commands(self) -> Node:
        with self.budget:
            return self.commands(nested=True)
