"""Adding a rule to a section of a contract, without disturbing any heading."""

import re
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from remit.contracts.markdown import Document, is_separator, one_line
from remit.errors import BrokenFileError
from remit.repo import fold

CHANGELOG = "Changelog"
_MARKDOWN = MarkdownIt("commonmark").enable("table")
_DECORATION = re.compile(r"^[#\s]*(\d+(\.\d+)*[.)]\s)?|\s#+$|[*_`:\s]")


@dataclass(frozen=True)
class Heading:
    title: str
    level: int
    line: int


def headings(document: Document) -> list[Heading]:
    """A lone `#` only sets sections apart."""
    tokens = _parse(document.lines)
    return [
        Heading(inline.content, int(token.tag[1]), token.map[0])
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map and inline.content
    ]


def find(document: Document, section: str) -> Heading | None:
    return next((it for it in headings(document) if _key(it.title) == _key(section)), None)


def with_rule(document: Document, section: str, text: str) -> Document:
    """The rule goes after the section's own text, ahead of any subsection."""
    if not find(document, section):
        document = _with_section(document, section)
    heading, before = find(document, section), headings(document)
    if heading is None:
        raise _unclosed(document, len(document.raw))
    lines = document.lines
    end = next((it.line for it in before if it.line > heading.line), len(lines))
    blocks = [it for it in _parse(lines[:end]) if it.level == 0 and it.map]
    while blocks[-1].type == "hr" or is_separator(lines[_start(blocks[-1])]):
        end = _start(blocks.pop())
    while not lines[end - 1].strip():
        end -= 1
    last, rule = blocks[-1], text.split("\n")
    if last.type != "table_open" or not all(line.startswith("|") for line in rule):
        in_list = last.type == "bullet_list_open"
        rule = [""] * (not in_list) + _item(rule, last.markup if in_list else "-")
    spaced = end == len(lines) or not lines[end].strip() or lines[end].startswith("#")
    longer = document.inserting(end, rule + [""] * (not spaced))
    swallowed = any(
        it.type in ("fence", "html_block") and it.map and it.map[0] < end < it.map[1] - 1
        for it in _parse(longer.lines)
    )
    if swallowed or [it.title for it in headings(longer)] != [it.title for it in before]:
        raise _unclosed(document, end)
    return longer


def _with_section(document: Document, section: str) -> Document:
    """It looks like its neighbours, and the changelog stays last."""
    lines, known, log = document.lines, headings(document), find(document, CHANGELOG)
    level = log.level if log else min((it.level for it in known[1:]), default=2)
    title = f"{'#' * level} {one_line(section).lstrip('# ')}"
    gap = "#" if any(lines[it.line - 1].strip() == "#" for it in known if it.line) else ""
    if log:
        return document.inserting(log.line, [title, gap])
    needs_gap = bool(lines) and not is_separator(lines[-1])
    return document.inserting(len(lines), [gap] * needs_gap + [title])


def _item(rule: list[str], bullet: str) -> list[str]:
    """List items, in which whatever would be a heading or raw HTML is escaped."""
    is_list = rule[0].startswith(f"{bullet} ") and all(
        not line or line.startswith((f"{bullet} ", "  ")) for line in rule
    )
    if not is_list:
        first = "\\" * (not rule[0].strip(f"{bullet} \t")) + rule[0]
        rule = [f"{bullet} {first}", *(line and f"  {line}" for line in rule[1:])]
    while risky := [it for it in _parse(rule) if it.type in ("heading_open", "html_block")]:
        for token in risky:
            assert token.map
            mark = token.markup[:1] or "<"
            at = token.map[1] - 1 if mark in "=-" else token.map[0]
            rule[at] = rule[at].replace(mark, f"\\{mark}", 1)
    return rule


def _unclosed(document: Document, end: int) -> BrokenFileError:
    last = [it for it in _parse(document.lines[:end]) if it.level == 0 and it.map][-1]
    problem = "nothing can be added after this block; close it, and indent no heading after it"
    return BrokenFileError(document.name, _start(last) + 1, problem)


def _parse(lines: list[str]) -> list[Token]:
    return _MARKDOWN.parse("".join(f"{line}\n" for line in lines))


def _start(token: Token) -> int:
    return token.map[0] if token.map else 0


def _key(title: str) -> str:
    return _DECORATION.sub("", fold(one_line(title)))
