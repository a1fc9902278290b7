"""Rooms at a glance. Only a person's summary holds anything that an agent wrote."""

from collections.abc import Mapping
from dataclasses import dataclass

from remit import identity
from remit.rooms import watchers
from remit.rooms.store import Room
from remit.sessions import embargoes


@dataclass(frozen=True)
class SeatSummary:
    name: str
    holder: str
    unread: int
    armed: bool


@dataclass(frozen=True)
class Question:
    """One that is the person's to answer."""

    number: int
    seat: str
    text: str | None
    """None unless a person is looking."""


@dataclass(frozen=True)
class Summary:
    name: str
    folder: str
    charter: str | None
    """None unless a person is looking."""
    concluded: bool
    messages: int
    rounds: int
    rounds_left: int
    seats: list[SeatSummary]
    awaiting_approval: list[str]
    questions: list[Question]

    @property
    def is_settled(self) -> bool:
        return self.concluded and not (self.awaiting_approval or self.questions)


def overview(env: Mapping[str, str], *, settled_too: bool = False) -> list[Summary]:
    """The rooms that are open, or that still need something from the person."""
    summaries = map(_summary, Room.all(env))
    return [it for it in summaries if not it.is_settled or (settled_too and it.messages)]


def _summary(room: Room) -> Summary:
    head, is_person = room.head(), identity.from_environment(room.env).is_person
    charter = room.message(head.charter)
    seats = [
        SeatSummary(
            name,
            seat.holder,
            len(room.unread(name, seat, head.last)),
            watchers.is_armed(room.records, name),
        )
        for name, seat in room.seats().items()
    ]
    asked = filter(None, map(room.message, head.questions))
    return Summary(
        name=room.name,
        folder=str(room.folder),
        charter=charter.text if charter and is_person else None,
        concluded=head.concluded,
        messages=head.last if room.folder.is_dir() else 0,
        rounds=head.cap,
        rounds_left=head.rounds_left,
        seats=seats,
        awaiting_approval=embargoes.waiting_in(room.env, room.name),
        questions=[Question(it.number, it.seat, it.text if is_person else None) for it in asked],
    )
