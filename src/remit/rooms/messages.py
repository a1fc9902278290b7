"""One message, and its file. Every line that a sender wrote stands behind a bar."""

import re
from pathlib import Path
from typing import NamedTuple

from remit.errors import BrokenFileError, UsageError
from remit.rooms import names

MOST_BYTES = 64 * 1024
MOST_CHARTER_BYTES = 2000

CHARTER, MESSAGE, QUESTION = "charter", "message", "question for the person"
APPROVAL, CONCLUSION = "approval", "conclusion"
_KINDS = (CHARTER, MESSAGE, QUESTION, APPROVAL, CONCLUSION)
_FORMAT = "remit room message, version 1"
_PERSON = "the person"

# What a terminal obeys, what starts or reorders a line, and what hides text from a reader.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    r"\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)


class Message(NamedTuple):
    kind: str
    seat: str
    """Empty for the person."""
    text: str = ""
    vouches: tuple[str, ...] = ()
    session: str = ""
    """The sender's key. Empty for a charter or a message in the person's own words."""
    rounds: int = 0
    """A charter's cap."""
    covers: int = 0
    """The last message that the person had been shown."""
    number: int = 0
    time: str = ""

    @property
    def is_round(self) -> bool:
        return bool(self.seat and self.text) and self.kind != CHARTER

    @property
    def sender(self) -> str:
        return f"seat {self.seat}" if self.seat else _PERSON

    def is_own(self, session: str, seat: str | None) -> bool:
        return self.session == session and seat in (None, self.seat)


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def quoted(text: str) -> list[str]:
    return [f"| {line}" if line else "|" for line in inert(text).split("\n")] if text else []


def tidy(text: str, noun: str = "message", most: int = MOST_BYTES) -> str:
    """What a sender typed, as it is kept."""
    if len(text.encode(errors="replace")) > most:
        raise too_long(noun, most)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if not text.strip():
        raise UsageError(f"the {noun} is empty. Nothing was sent.")
    return inert(text.rstrip().lstrip("\n"))


def too_long(noun: str = "message", most: int = MOST_BYTES) -> UsageError:
    return UsageError(f"a {noun} may be {most:,} bytes at the most. Nothing was sent.")


def tidy_facts(facts: tuple[str, ...], text: str) -> tuple[str, ...]:
    tidy("".join((text, *facts)))  # The limit is for all that is sent.
    return tuple(tidy(fact, "fact").replace("\n", " ").strip() for fact in facts)


def encode(message: Message) -> str:
    fields = [
        ("kind", message.kind),
        ("from", message.sender),
        ("time", message.time),
        ("session", message.session),
        ("rounds", message.rounds),
        ("covers", message.covers),
        *(("vouches", f"| {fact}") for fact in message.vouches),
    ]
    header = (f"{name}: {value}" for name, value in fields if value)
    return "\n".join([_FORMAT, *header, "", *quoted(message.text), ""])


def decode(content: bytes, number: int, file: Path) -> Message:
    """This also reads a file that an editor has saved again in its own way."""
    whole = content.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")
    header, *body = re.split(r"\n[ \t]*\n", whole.strip() + "\n\n", maxsplit=1)
    first, *lines = map(str.strip, inert(header).split("\n"))
    if first != _FORMAT:
        raise BrokenFileError(file, 1, f"this should be '{_FORMAT}'; a newer remit may read it")
    pairs = [(name, value.strip()) for name, _, value in (line.partition(":") for line in lines)]
    fields = dict(pairs)
    kind, sender = fields.get("kind", ""), fields.get("from", "")
    seat = "" if sender == _PERSON else sender.removeprefix("seat ")
    rounds, covers = fields.get("rounds", "0"), fields.get("covers", "0")
    has_sender = sender == _PERSON or names.is_name(seat)
    if not (kind in _KINDS and has_sender and rounds.isdecimal() and covers.isdecimal()):
        raise BrokenFileError(file, None, "the lines above the text have been damaged")
    text = inert("\n".join(map(_unquoted, body[0].rstrip().split("\n"))))
    vouches = tuple(_unquoted(value) for name, value in pairs if name == "vouches")
    session, time = fields.get("session", ""), fields.get("time", "")
    return Message(kind, seat, text, vouches, session, int(rounds), int(covers), number, time)


def _unquoted(line: str) -> str:
    return line[1:].removeprefix(" ") if line.startswith("|") else line
