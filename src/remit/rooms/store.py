"""A room on disk: its numbered messages, what they add up to, and its seats.

Every change is made under one lock and replaces a whole file, so reading needs no lock. A name
that is opened again goes on counting, so a message's number never comes to mean another.
"""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from remit import files, records
from remit.errors import RemitError
from remit.rooms import messages, names, watchers
from remit.rooms.messages import Message
from remit.sessions import embargoes
from remit.text import did_you_mean


class Head(NamedTuple):
    """The sum of the messages up to `last`, kept so that nobody has to list or read them all."""

    last: int = 0
    charter: int = 0
    cap: int = 0
    spent: int = 0
    shown: int = 0
    """The last message that the person has been shown."""
    concluded: bool = False
    questions: tuple[int, ...] = ()

    @property
    def rounds_left(self) -> int:
        return max(self.cap - self.spent, 0)

    def after(self, message: Message) -> "Head":
        number, kind = message.number, message.kind
        if kind == messages.CHARTER:
            return Head(number, number, message.rounds, shown=self.shown)
        person_speaks = not message.seat and kind == messages.MESSAGE
        # Nothing more can be said in a concluded room, so there an approval is the answer.
        answered = message.covers if person_speaks or self.concluded else 0
        asked = (*self.questions, number) if kind == messages.QUESTION else self.questions
        return self._replace(
            last=number,
            spent=0 if person_speaks else self.spent + message.is_round,
            shown=max(self.shown, message.covers),
            concluded=self.concluded or kind == messages.CONCLUSION,
            questions=tuple(question for question in asked if question > answered),
        )


class Seat(NamedTuple):
    session: str
    caller: str
    repository: str
    holder: str
    """The session, in words."""
    position: int
    """The last message that was delivered."""
    armings: int = 0


class Room:
    def __init__(self, env: Mapping[str, str], name: str) -> None:
        names.check(name, "room")
        self.env, self.name = env, name
        self.folder = embargoes.rooms_folder(env) / name
        self.records = embargoes.records_of(env, name)

    @classmethod
    def all(cls, env: Mapping[str, str]) -> list["Room"]:
        notes = embargoes.rooms_folder(env).glob(f"{embargoes.RECORDS}/rooms/*/*.json")
        rooms = (cls(env, name) for name in sorted({note.parent.name for note in notes}))
        # A lost head is made again from the messages.
        return [it for it in rooms if (it.records / "head.json").exists() or it.file_of(1).exists()]

    @classmethod
    def find(cls, env: Mapping[str, str], name: str) -> "Room":
        room = cls(env, name)
        if not room.head().last:
            close = did_you_mean(name, (each.name for each in cls.all(env)))
            raise RemitError(f"there is no room {name}.{close} To see them all: remit room list")
        return room

    def command(self, verb: str, seat: str = "") -> str:
        return f"remit room {verb} {self.name}" + (f" --as {seat}" if seat else "")

    def locked(self) -> AbstractContextManager[None]:
        return files.locked(self.records)

    def head(self) -> Head:
        head = Head()
        with suppress(FileNotFoundError), records.reading(self.records / "head.json") as saved:
            head = Head(**{**saved, "questions": tuple(saved["questions"])})
        while message := self.message(head.last + 1):  # Its sender was killed, or is not done.
            head = head.after(message)
        return head if self.folder.is_dir() else head._replace(concluded=True)

    def message(self, number: int) -> Message | None:
        file = self.file_of(number)
        try:
            return messages.decode(file.read_bytes(), number, file)
        except FileNotFoundError:
            return None

    def between(self, after: int, last: int) -> Iterator[Message]:
        """A message whose file a person has deleted is left out."""
        return filter(None, map(self.message, range(after + 1, last + 1)))

    def unread(self, name: str, seat: Seat, last: int) -> list[Message]:
        return [it for it in self.between(seat.position, last) if not it.is_own(seat.session, name)]

    def append(self, head: Head, message: Message) -> Head:
        """The caller holds the lock."""
        message = message._replace(number=head.last + 1, time=time.strftime("%Y-%m-%d %H:%M:%S %z"))
        # Watchers wake first and queue for the lock. So none sleeps on if we are killed half-way.
        watchers.wake(self.records)
        embargoes.write_privately(self.file_of(message.number), messages.encode(message))
        head = head.after(message)
        embargoes.write_privately(self.records / "head.json", json.dumps(head._asdict()))
        return head

    def seats(self) -> dict[str, Seat]:
        with suppress(FileNotFoundError), records.reading(self.records / "seats.json") as saved:
            return {name: Seat(**seat) for name, seat in saved.items()}
        return {}

    def save_seats(self, seats: Mapping[str, Seat]) -> None:
        """The caller holds the lock."""
        content = json.dumps({name: seat._asdict() for name, seat in seats.items()})
        embargoes.write_privately(self.records / "seats.json", content)

    def file_of(self, number: int) -> Path:
        return self.folder / f"{number:06}.txt"
