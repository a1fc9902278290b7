"""What hooks tell a session about its rooms. They never pass on a peer's text."""

import json
import time
from contextlib import suppress
from pathlib import Path

from remit.errors import RemitError
from remit.identity import PROBE_VARIABLE, Caller
from remit.repo import Repo
from remit.rooms import watchers
from remit.rooms.seating import SEATED
from remit.rooms.store import Room, Seat
from remit.sessions import embargoes
from remit.sessions.embargoes import Session
from remit.text import count

REPEAT_SECONDS = 300


def for_session(repo: Repo, caller: Caller, *, stopping: bool) -> list[str]:
    """Each state of affairs is told once on a call and once at a stop, then every five minutes."""
    session, nudges = Session(caller, repo, repo.env), []
    for name, _ in session.records(SEATED):
        with suppress(RemitError, OSError):  # A damaged room must not get in the way of work.
            room = Room(repo.env, name)
            for seat_name, seat in room.seats().items():
                if seat.session == session.key:
                    nudges += _for_seat(room, session, seat_name, seat, stopping)
    return nudges


def _for_seat(room: Room, session: Session, name: str, seat: Seat, stopping: bool) -> list[str]:
    if watchers.is_armed(room.records, name):
        return []
    head = room.head()
    if head.concluded and seat.position == head.last:
        return []
    told = session.record(room.name, f"{name}@{'stop' if stopping else 'call'}")
    # A watcher that has timed out is news on a call. At a stop, it would make an endless loop.
    state = [head.last, seat.position, 0 if stopping else seat.armings]
    if _was_told(told, state):
        return []
    unread = len(room.unread(name, seat, head.last))
    if not room.env.get(PROBE_VARIABLE):
        embargoes.write_privately(told, json.dumps(state))
    wait = room.command("wait", name)
    if unread:
        return [f"Room {room.name} has {count(unread, 'unread message')} for you. Run: {wait}"]
    if head.concluded:
        return []
    return [
        f"No watcher is armed in room {room.name}, so nothing will wake you."
        f" Run this as a background task: {wait}\n"
        f"If you are done there: {room.command('leave', name)}"
    ]


def _was_told(record: Path, state: list[int]) -> bool:
    with suppress(FileNotFoundError):
        is_recent = time.time() - record.stat().st_mtime < REPEAT_SECONDS
        return is_recent and record.read_text() == json.dumps(state)
    return False
