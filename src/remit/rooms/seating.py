"""Taking seats and giving them up. A seat belongs to the session that took it."""

from remit import identity
from remit.errors import RemitError, UsageError
from remit.identity import Caller, Kind
from remit.rooms import messages, names, watchers
from remit.rooms.messages import Message
from remit.rooms.store import Head, Room, Seat
from remit.sessions import embargoes
from remit.sessions.embargoes import Session
from remit.text import printable

SEATED = "seated"


def open_room(room: Room, session: Session, seat: str, charter: str, rounds: int) -> None:
    names.check_seat(seat)
    text = messages.tidy(charter, "charter", messages.MOST_CHARTER_BYTES)
    embargoes.make_private_folder(room.records)
    room.folder.parent.chmod(0o700)  # The user may have made it, to let a sandbox write there.
    with room.locked():
        head = room.head()
        if head.last and not head.concluded:
            raise RemitError(
                f"room {room.name} is open already. Choose another name, or take a seat:"
                f" {room.command('join', seat)}"
            )
        author = "" if session.caller.is_person else session.key
        head = room.append(head, Message(messages.CHARTER, seat, text, (), author, rounds))
        _sit(room, session, seat, head.charter, {})


def join(room: Room, session: Session, seat: str) -> None:
    """A newcomer starts at the charter. A session that holds the seat keeps its position."""
    names.check_seat(seat)
    with room.locked():
        head, seats = room.head(), room.seats()
        require_open(room, head)
        taken = seats.get(seat)
        if taken and _is_held_by(taken, session):
            _sit(room, session, seat, taken.position, seats)
        elif taken and not _is_abandoned(room, seat, taken, session):
            raise _anothers(room, seat, taken)
        else:
            _sit(room, session, seat, head.charter, seats)


def leave(room: Room, session: Session, seat: str | None) -> str:
    """A person may free anyone's seat."""
    with room.locked():
        seats = room.seats()
        if not (seat and seat in seats and session.caller.is_person):
            seat = seat_of(room, session, seat)
        del seats[seat]
        watchers.wake(room.records)
        room.save_seats(seats)
    return seat


def held(room: Room, session: Session) -> list[str]:
    return [name for name, seat in room.seats().items() if seat.session == session.key]


def seat_of(room: Room, session: Session, asked: str | None) -> str:
    """The session's seat, which it need not name if it has only one. The caller holds the lock."""
    seats = room.seats()
    mine = [name for name, seat in seats.items() if _is_held_by(seat, session)]
    if asked is None and len(mine) > 1:
        raise UsageError(f"you hold several seats ({', '.join(mine)}). Say which, with --as SEAT.")
    if asked is not None:
        names.check(asked, "seat")
    name = asked or next(iter(mine), "SEAT")
    if name not in seats:
        lack = f"no seat {name}" if asked else "no seat"
        raise RemitError(f"you have {lack} in {room.name}. Take it: {room.command('join', name)}")
    if name not in mine:
        raise _anothers(room, name, seats[name])
    if seats[name].session != session.key:
        _sit(room, session, name, seats[name].position, seats)
    return name


def require_open(room: Room, head: Head) -> None:
    if head.concluded:
        raise RemitError(f"room {room.name} is concluded. To read it: {room.command('read')}")


def _sit(room: Room, session: Session, name: str, position: int, seats: dict[str, Seat]) -> None:
    embargoes.write_privately(session.record(room.name, SEATED), "")
    seat = Seat(session.key, session.caller.key, _repository(session), str(session), position)
    room.save_seats({**seats, name: seat})


def _is_held_by(seat: Seat, session: Session) -> bool:
    """Also if the session took it before it had a name."""
    formerly = Caller(Kind.UNNAMED, identity.runtime_id(session.env))
    is_renamed = session.caller.kind is Kind.NAMED and seat.caller == formerly.key
    return is_renamed or seat.session == session.key


def _is_abandoned(room: Room, name: str, seat: Seat, successor: Session) -> bool:
    """An unnamed session gets a new id when it restarts. Only hooks know that the old has ended."""
    from remit.sessions import presence  # SQLite is slow to import, and rarely needed here.

    repo, holder = successor.repo, Caller.from_key(seat.caller)
    if not repo or holder.kind is not Kind.UNNAMED or seat.repository != _repository(successor):
        return False
    active = presence.active(repo)
    has_ended = successor.caller in active and holder not in active
    return has_ended and not watchers.is_armed(room.records, name)


def _repository(session: Session) -> str:
    return str(session.repo.common_dir) if session.repo else ""


def _anothers(room: Room, name: str, seat: Seat) -> RemitError:
    return RemitError(
        f"seat {name} belongs to {printable(seat.holder)}. Join under another name.\n"
        "If its holder is gone, ask the user to run in another terminal:"
        f" {room.command('leave', name)}"
    )
