"""Showing messages. The embargo is recorded before the text is out, and the position after."""

import math
import time
from collections.abc import Callable

from remit.errors import BusyError, RemitError
from remit.rooms import seating, watchers, wording
from remit.rooms.messages import Message
from remit.rooms.store import Room
from remit.sessions.embargoes import Session
from remit.text import Say

Output = Say
"""Returns only when the text has been flushed."""

_LONGEST_SLEEP = 24 * 3600.0


def wait(
    room: Room, session: Session, seat: str | None, output: Output, timeout: float = math.inf
) -> None:
    deadline = time.monotonic() + timeout
    with room.locked():
        seat = seating.seat_of(room, session, seat)
        # Each watcher goes by the position at its start, so a forgotten one takes from no other.
        seats, opening = room.seats(), room.head().charter
        mine = seats[seat]
        room.save_seats({**seats, seat: mine._replace(armings=mine.armings + 1)})
    with watchers.armed(room.records, seat, room.locked()) as sleep:
        while True:
            with room.locked():
                head = room.head()
                if seat not in seating.held(room, session) or head.charter != opening:
                    raise RemitError(f"seat {seat} in {room.name} was given up, so wait no more.")
            if new := room.unread(seat, mine, head.last):
                break
            if head.concluded:
                raise RemitError(f"room {room.name} is concluded, so wait no more.")
            if (left := deadline - time.monotonic()) <= 0:
                raise BusyError(f"nothing has arrived in {room.name}. {wording.rearm(room, seat)}")
            mine = mine._replace(position=head.last)
            sleep(min(left, _LONGEST_SLEEP))
    charter = list(room.between(head.charter - 1, head.charter))
    _hear(room, session, seat, [*charter, *new])
    output(wording.delivery(room, seat, head, charter, new))
    with room.locked():
        seats = room.seats()
        if (now := seats.get(seat)) and now.session == mine.session and now.position < head.last:
            room.save_seats({**seats, seat: now._replace(position=head.last)})


def read(room: Room, session: Session, after: int, last: int) -> list[Message]:
    """Messages that the session may now be shown. No seat's position moves."""
    said = list(room.between(after, last))
    seats = seating.held(room, session)
    _hear(room, session, seats[0] if len(seats) == 1 else None, said)
    return said


def follow(room: Room, session: Session, show: Callable[[list[Message]], None]) -> None:
    """Show all that was said, and all that is said until the room is concluded."""
    last = 0
    with watchers.armed(room.records, "", room.locked()) as sleep:
        while True:
            with room.locked():
                head = room.head()
            show(read(room, session, last, head.last))
            if head.concluded:
                return
            last = head.last
            sleep(_LONGEST_SLEEP)


def show_person(room: Room, output: Output) -> int:
    """Show what seats have said since the person last spoke, and give the last number shown."""
    head = room.head()
    said = [message for message in room.between(head.shown, head.last) if message.seat]
    title = "Since you last spoke:\n\n" if said else "No seat has spoken since you last did.\n"
    output(title + wording.transcript(said))
    return head.last


def _hear(room: Room, session: Session, seat: str | None, said: list[Message]) -> None:
    """An agent's charter and its last words can carry as much as any message, so they count."""
    peers = [
        it.number for it in said if it.text and it.session and not it.is_own(session.key, seat)
    ]
    if peers:
        with room.locked():
            session.hear(room.name, max(peers))
