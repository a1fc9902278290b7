"""A user's Markdown file as lines, so that whatever is not edited keeps its bytes."""

import codecs
import re
from dataclasses import dataclass, replace

from remit import files
from remit.errors import UsageError

MOST_CHARACTERS = 20_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Document:
    name: str
    bom: bytes
    raw: tuple[str, ...]
    """The lines with their ends."""

    @classmethod
    def of(cls, content: bytes, name: str) -> "Document":
        bom = codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8)
        return cls(name, bom, tuple(_LINE.findall(files.decode(content, name))))

    def __bytes__(self) -> bytes:
        return self.bom + "".join(self.raw).encode()

    @property
    def lines(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.raw]

    def inserting(self, at: int, lines: list[str]) -> "Document":
        ends = [line[len(line.rstrip("\r\n")) :] for line in self.raw]
        end = max(("\n", "\r\n", "\r"), key=ends.count)
        before = list(self.raw[:at])
        if before and not ends[at - 1]:
            before[-1] += end
        return replace(self, raw=(*before, *(line + end for line in lines), *self.raw[at:]))

    def without(self, gone: set[int]) -> "Document":
        return replace(self, raw=tuple(line for at, line in enumerate(self.raw) if at not in gone))


def is_separator(line: str) -> bool:
    return line.strip() in ("", "#")


def clean(text: str, what: str) -> str:
    """Text from the command line, with plain line ends and no space around it."""
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"{what} is longer than {MOST_CHARACTERS:,} characters")
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    text = "\n".join(line.rstrip() for line in lines).strip()
    if found := _NOT_TEXT.search(text):
        raise UsageError(f"{what} holds {found[0]!a}, which is not UTF-8 text")
    if not text:
        raise UsageError(f"{what} is empty")
    return text


def one_line(text: str) -> str:
    return " ".join(text.split())
