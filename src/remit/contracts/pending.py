"""The form of the pending file: entries of a heading and four labelled fields, among any prose."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import dropwhile

from remit.contracts.markdown import Document, is_separator, one_line
from remit.errors import BrokenFileError

LABELS = {
    "section": "Section",
    "text": "Proposed entry",
    "why": "Why needed",
    "verify": "Verification",
}
# A line that is indented so far is no heading, label or fence, whatever it says.
_INDENT = "    "
_LABEL = re.compile(
    r" {0,3}(?:(?:[-*+]|\d+[.)])\s+)?(?P<mark>[*_]{0,3})"
    r"(?:(?P<section>section)|(?P<text>proposed\s+entry)|(?P<why>why\s+needed)"
    r"|(?P<verify>verification))(?:(?P=mark)\s*[:\uff1a]|\s*[:\uff1a]\s?(?P=mark))",
    re.IGNORECASE,
)
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(\S.*)")
_LIKE_AN_ENTRY = re.compile(r"\[.*\]|\d{4}-\d\d-\d\d|.*[-\u2013\u2014] from ", re.IGNORECASE)
_RULE = re.compile(r" {0,3}([-*_=])(\s*\1){2,}\s*")
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")


@dataclass
class Entry:
    start: int
    end: int
    heading: str = ""
    parts: dict[str, list[str]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        first, *rest = self.parts.get(name, [""])
        if not first.strip():
            first, *rest = [*dropwhile(lambda it: not it.strip(), rest)] or [""]
        depth = min((len(it) - len(it.lstrip()) for it in rest if it.strip()), default=0)
        rest = [it[min(depth, len(_INDENT)) :].rstrip() for it in rest]
        return "\n".join([first.strip(), *rest]).strip()

    @property
    def lacks(self) -> list[str]:
        return [label for name, label in LABELS.items() if not self[name]]

    @property
    def fingerprint(self) -> str:
        words = [self.heading, *(self[name] for name in LABELS)]
        return hashlib.sha256(ascii(words).encode()).hexdigest()[:16]


def entries(document: Document) -> list[Entry]:
    lines = document.lines
    quoted = _quoted(lines)
    found: list[Entry] = []
    entry: Entry | None = None
    part: list[str] | None = None
    for at, line in enumerate(lines):
        plain = at not in quoted
        if plain and (heading := _HEADING.match(line)):
            found.append(entry := Entry(at, at + 1, heading[2].strip()))
            part = [] if _LIKE_AN_ENTRY.match(entry.heading) else None
        elif plain and (label := _LABEL.match(line)):
            name = next(name for name in LABELS if label[name])
            if entry is None or name in entry.parts or _is_apart(entry, lines, at):
                found.append(entry := Entry(at, at))
            elif part is not None:  # Paragraphs between two labels belong to the first.
                part += [it for it in lines[entry.end : at] if it.strip() != "#"]
            entry.parts[name] = part = [line[label.end() :]]
            entry.end = at + 1
        elif plain and _RULE.fullmatch(line) and entry and entry.parts:
            entry = part = None
        elif entry and part is not None and _continues(line, at == entry.end, part, plain):
            gap = lines[entry.end : at]
            if all(map(is_separator, gap)):
                part += [*[""] * len(gap), line]
                entry.end = at + 1
    return [it for it in found if it.parts or _LIKE_AN_ENTRY.match(it.heading)]


def _is_apart(entry: Entry, lines: list[str], at: int) -> bool:
    """A title, or a heading with prose of its own, is not that of the entry which follows it."""
    if entry.parts or _LIKE_AN_ENTRY.match(entry.heading):
        return False
    is_title = entry.start == 0 and lines[0].lstrip().startswith("# ")
    return is_title or not all(map(is_separator, lines[entry.end : at]))


def _continues(line: str, adjacent: bool, part: list[str], plain: bool) -> bool:
    if line.startswith(_INDENT) or not plain:
        return bool(line.strip()) and not line.startswith("<!--")
    awaited = not "".join(part).strip()
    return not is_separator(line) and (adjacent or awaited or line[0].isspace())


def _quoted(lines: list[str]) -> set[int]:
    """The lines of code fences and comments. One that is never closed hides nothing."""
    quoted: set[int] = set()
    for at, line in enumerate(lines):
        if at in quoted:
            continue
        if fence := _FENCE.match(line):
            first, closer = at + 1, re.compile(rf" {{0,3}}{fence[1]}+\s*$")
        elif line.startswith("<!--"):
            first, closer = at, re.compile(r"(?! {4}.*\w).*-->")
        else:
            continue
        last = next((it for it in range(first, len(lines)) if closer.match(lines[it])), -1)
        quoted.update(range(at, last + 1))
    return quoted


def with_entry(document: Document, heading: str, fields: dict[str, str]) -> Document:
    old = document.lines
    lines = [""] * bool(old and not is_separator(old[-1])) + [f"## {one_line(heading)}"]
    for name, label in LABELS.items():
        first, *rest = fields[name].split("\n")
        lines += [f"{label}: {first}", *(it and _INDENT + it for it in rest)]
    longer = document.inserting(len(old), lines)
    if len(entries(longer)) != len(entries(document)) + 1:
        raise BrokenFileError(document.name, None, "a comment is never closed; end it with -->")
    return longer


def without(document: Document, cleared: Iterable[Entry]) -> Document:
    """Each takes with it the one line that set it apart, where that is no longer needed."""
    lines, gone = document.lines, set[int]()
    for entry in cleared:
        gone.update(range(entry.start, entry.end))
        spare = entry.end == len(lines) or is_separator(lines[entry.end])
        if spare and entry.start and is_separator(lines[entry.start - 1]):
            gone.add(entry.start - 1)
    return document.without(gone)
