"""The shapes that a manifest is made of. Each reads a node, and describes itself as JSON Schema."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

from remit.plans.document import Node, Problem
from remit.text import did_you_mean, printable

Json = dict[str, Any]


class Word(str):
    """Text, with the line that it was typed on."""

    line: int

    def __new__(cls, text: str, line: int) -> Self:
        word = super().__new__(cls, text)
        word.line = line
        return word


class Entry(dict[str, Any]):
    """The keys of a mapping whose values could be read."""

    def __init__(self, line: int) -> None:
        self.line = line


class Shape(Protocol):
    def read(self, node: Node, key: str, problems: list[Problem]) -> Any:
        """None if it has a problem."""

    def schema(self) -> Json: ...


@dataclass(frozen=True)
class Text:
    what: str = "text"
    pattern: str = r"[^\x00]+"

    def read(self, node: Node, key: str, problems: list[Problem]) -> Word | None:
        if node.text is None:
            advice = "; put text that has `: ` or starts with a bracket in quotes"
            problem = f"`{key}` takes {self.what}, not a {'mapping' if node.pairs else 'list'}"
            problems.append(Problem(node.line, problem + advice))
        elif node.empty or not (text := _trimmed(node.text)):
            problems.append(Problem(node.line, f"`{key}` is empty; it takes {self.what}"))
        elif not re.fullmatch(self.pattern, text) or re.search("[\ud800-\udfff]", text):
            problem = f"`{key}` takes {self.what}, not `{printable(text[:80])}`"
            problems.append(Problem(node.line, problem))
        else:
            return Word(text, node.line)
        return None

    def schema(self) -> Json:
        # Other readers of YAML take 1234567 for a number, and `true` for a boolean.
        return {"type": ["string", "number", "boolean"], "minLength": 1}


def _trimmed(text: str) -> str:
    return re.sub(r"(?<![\\\s])\s+\Z", "", text.lstrip())


@dataclass(frozen=True)
class Count:
    what: str = "a whole number from 1"
    most: int = 1_000_000

    def read(self, node: Node, key: str, problems: list[Problem]) -> int | None:
        if re.fullmatch(r"[1-9][0-9]{0,6}", node.text or "") and int(node.text or 0) <= self.most:
            return int(node.text or 0)
        problems.append(Problem(node.line, f"`{key}` takes {self.what}"))
        return None

    def schema(self) -> Json:
        return {"type": ["integer", "string"], "minimum": 1, "maximum": self.most}


class Switch:
    def read(self, node: Node, key: str, problems: list[Problem]) -> bool | None:
        if (word := (node.text or "").lower()) in ("true", "yes", "false", "no"):
            return word in ("true", "yes")
        problems.append(Problem(node.line, f"`{key}` takes true or false"))
        return None

    def schema(self) -> Json:
        words = "^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO)$"
        return {"type": ["boolean", "string"], "pattern": words}


@dataclass(frozen=True)
class Many:
    """A list. One item may stand by itself."""

    item: Shape
    may_be_empty: bool = True

    def read(self, node: Node, key: str, problems: list[Problem]) -> list[Any] | None:
        if node.empty or (node.items == [] and not self.may_be_empty):
            advice = "; write [] for none, or leave it out" if self.may_be_empty else ""
            problems.append(Problem(node.line, f"`{key}` is empty{advice}"))
            return None
        nodes = [node] if node.items is None else node.items
        values = (self.item.read(it, key, problems) for it in nodes)
        return [value for value in values if value is not None]

    def schema(self) -> Json:
        item = self.item.schema()
        least = {} if self.may_be_empty else {"minItems": 1}
        return {"anyOf": [{"type": "array", "items": item, **least}, item]}


@dataclass(frozen=True)
class Record:
    what: str
    fields: Mapping[str, tuple[Shape, str]]
    """Each key's shape and description."""
    required: tuple[str, ...] = ()
    or_name: bool = False
    """Its name may stand for it."""

    def read(self, node: Node, key: str, problems: list[Problem]) -> Entry | None:
        entry = Entry(node.line)
        if node.pairs is None and self.or_name:
            name = self.fields["name"][0].read(node, key, problems)
            entry["name"] = name
            return entry if name else None
        if node.pairs is None:
            keys = ", ".join(self.required or self.fields)
            problems.append(Problem(node.line, f"{self.what} is a mapping with the keys {keys}"))
            return None
        for label, value in node.pairs:
            if (word := label.text or "") not in self.fields:
                advice = (
                    did_you_mean(word[:80], self.fields) or f" It has {', '.join(self.fields)}."
                )
                problem = f"{self.what} has no key `{printable(word[:80])}`.{advice}"
                problems.append(Problem(label.line, problem))
                continue
            # The parser puts a value that is left out on the next key's line.
            value = Node(label.line, "", empty=True) if value.empty else value
            if (read := self.fields[word][0].read(value, word, problems)) is not None:
                entry[word] = read
        given = {label.text for label, _ in node.pairs}
        subject = printable(entry.get("name", self.what))
        missing = (name for name in self.required if name not in given)
        problems.extend(Problem(node.line, f"{subject} has no `{name}`") for name in missing)
        return entry

    def schema(self) -> Json:
        mapping = {
            "type": "object",
            "properties": {
                name: {"description": description, **shape.schema()}
                for name, (shape, description) in self.fields.items()
            },
            "required": list(self.required),
            "additionalProperties": False,
        }
        return {"anyOf": [mapping, self.fields["name"][0].schema()]} if self.or_name else mapping
