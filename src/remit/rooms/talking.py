"""Adding to a room: a seat's messages, which are capped, and the person's, which are not."""

from remit.errors import RemitError
from remit.rooms import messages, seating
from remit.rooms.messages import Message
from remit.rooms.store import Head, Room
from remit.sessions import embargoes
from remit.sessions.embargoes import Session
from remit.text import count


class CapError(RemitError):
    """The room has no round left."""


def send(
    room: Room,
    session: Session,
    seat: str | None,
    text: str,
    vouches: tuple[str, ...] = (),
    *,
    for_person: bool = False,
) -> Head:
    kind = messages.QUESTION if for_person else messages.MESSAGE
    message = Message(kind, "", messages.tidy(text), messages.tidy_facts(vouches, text))
    return _from_seat(room, session, seat, message)


def conclude(room: Room, session: Session, seat: str | None, text: str | None) -> Head:
    """A seat's last words are a round like any other."""
    message = Message(messages.CONCLUSION, "", "" if text is None else messages.tidy(text))
    if session.caller.is_person and seat is None:
        return _from_person(room, message)
    return _from_seat(room, session, seat, message)


def say(room: Room, text: str, shown: int) -> Head:
    """`shown` is the last message that the person has seen."""
    return _from_person(room, Message(messages.MESSAGE, "", messages.tidy(text), covers=shown))


def approve(room: Room, shown: int) -> Head:
    with room.locked():
        head = room.head()
        embargoes.approve(room.env, room.name, shown)
        if not room.folder.is_dir():
            return head
        return room.append(head, Message(messages.APPROVAL, "", covers=shown))


def _from_person(room: Room, message: Message) -> Head:
    with room.locked():
        head = room.head()
        seating.require_open(room, head)
        return room.append(head, message)


def _from_seat(room: Room, session: Session, seat: str | None, message: Message) -> Head:
    with room.locked():
        head = room.head()
        seating.require_open(room, head)
        message = message._replace(seat=seating.seat_of(room, session, seat), session=session.key)
        if message.is_round and not head.rounds_left:
            raise CapError(
                f"room {room.name} has used its {count(head.cap, 'round')}. Nothing was sent.\n"
                "Stop here, and summarize for your person: what is agreed, what is open, and what"
                " they must decide.\n"
                f"They can let the talk go on, in another terminal: {room.command('say')} TEXT\n"
                f"To end it with no last words: {room.command('conclude', message.seat)}"
            )
        return room.append(head, message)
