"""YAML as text, lists and mappings that know their lines. No value is ever converted or run."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from remit.text import pasting_fault, printable

MOST_VALUES = 20_000
_DEEPEST = 20
_NOTHING = ("", "~", "null", "Null", "NULL")
_QUOTE_IT = "if it is text, put it in quotes"


class Problem(NamedTuple):
    line: int
    text: str


class UnreadableError(Exception):
    def __init__(self, line: int, text: str) -> None:
        self.problem = Problem(line, text)


@dataclass
class Node:
    line: int
    text: str | None = None
    items: "list[Node] | None" = None
    pairs: "list[tuple[Node, Node]] | None" = None
    empty: bool = False
    """YAML would read it as null."""
    size: int = 1
    """How many values it holds once every alias is written out."""


@dataclass
class _Builder:
    stream: Iterator[events.Event]
    problems: list[Problem]
    anchors: dict[str, Node] = field(default_factory=dict)

    def node(self, event: events.Event, depth: int = 0) -> Node:
        assert isinstance(event, events.NodeEvent)
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                alias = printable(f"*{event.anchor}")
                self.problems.append(Problem(line, f"`{alias}` is no known alias; {_QUOTE_IT}"))
                return Node(line, "unknown")
            return self.anchors[event.anchor]
        if depth > _DEEPEST:
            raise UnreadableError(line, f"this is nested more than {_DEEPEST} deep")
        if tag := getattr(event, "tag", None):
            # `! grep x` would otherwise lose its `!`, and mean the opposite.
            written = printable(str(tag).replace("tag:yaml.org,2002:", "!!"))
            if written != "!!str":
                problem = f"`{written}` is a YAML tag, and a plan has none; {_QUOTE_IT}"
                self.problems.append(Problem(line, problem))
        if isinstance(event, events.ScalarEvent):
            plain = not (event.style or tag)
            node = Node(line, event.value, empty=plain and event.value in _NOTHING)
            if tag and not event.value:
                node.text = "unknown"
        else:
            node = self._collection(line, isinstance(event, events.MappingStartEvent), depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _collection(self, line: int, is_mapping: bool, depth: int) -> Node:
        parts, size = [], 1
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            parts.append(self.node(event, depth + 1))
            if (size := size + parts[-1].size) > MOST_VALUES:
                problem = f"this holds more than {MOST_VALUES} values, counting those of aliases"
                raise UnreadableError(line, problem)
        if not is_mapping:
            return Node(line, items=parts, size=size)
        return Node(line, pairs=self._merged(parts[::2], parts[1::2]), size=size)

    def _merged(self, keys: list[Node], values: list[Node]) -> list[tuple[Node, Node]]:
        own: dict[str | None, tuple[Node, Node]] = {}
        inherited: dict[str | None, tuple[Node, Node]] = {}
        for key, value in zip(keys, values, strict=True):
            sources = value.items or [value]
            if key.text == "<<" and all(source.pairs is not None for source in sources):
                for source in reversed(sources):
                    inherited |= {pair[0].text: pair for pair in source.pairs or ()}
            elif key.text in own:
                first = own[key.text][0].line
                problem = f"`{printable(key.text or '')}` is given twice, first on line {first}"
                self.problems.append(Problem(key.line, problem))
            else:
                own[key.text] = key, value
        return list((inherited | own).values())


def parse(text: str, problems: list[Problem]) -> Node:
    """Adds to `problems` what it can read past, and raises UnreadableError for the rest."""
    text = re.sub(r"\r\n?", "\n", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _only_document(_Builder(YAML(typ="safe", pure=True).parse(text), problems))
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UnreadableError(line, "this has a control character; save it as UTF-8") from None
    except MarkedYAMLError as error:
        raise _explained(error, text.split("\n")) from None
    except (AssertionError, ValueError, OverflowError):  # A %YAML directive, or a wild \U escape.
        raise UnreadableError(1, "this is not valid YAML 1.2") from None


def _only_document(builder: _Builder) -> Node:
    found = None
    for event in builder.stream:
        if isinstance(event, events.NodeEvent):
            node = builder.node(event)
            if found and not node.empty:
                raise UnreadableError(node.line, "a second document starts here; a plan is one")
            found = found if node.empty else node
    if found is None:
        raise UnreadableError(1, "the plan is empty")
    return found


def _explained(error: MarkedYAMLError, lines: list[str]) -> UnreadableError:
    mark = error.problem_mark or error.context_mark
    line = min(mark.line + 1, len(lines))
    for number, text in enumerate(lines[:line], 1):
        # YAML reads on past a no-break space, and fails only further down.
        if (fault := pasting_fault(text)) and (number == line or "\xa0" in text):
            return UnreadableError(number, fault)
    if "\t" in lines[line - 1]:
        return UnreadableError(line, "YAML takes no tab here; use spaces")
    problem = f"this is not valid YAML: {printable(str(error.problem))}"
    if error.context_mark and error.context_mark.line + 1 < line:
        problem += f" ({error.context} from line {error.context_mark.line + 1})"
    if "mapping values" in problem or "alias" in str(error.context):
        problem += f"; {_QUOTE_IT}"
    return UnreadableError(line, problem)
