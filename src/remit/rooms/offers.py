"""The line that asks a file's owner, for a session that was refused it in another repository."""

import itertools
import re
from contextlib import suppress
from dataclasses import replace

from remit.errors import UsageError
from remit.guard import Verdict
from remit.identity import Caller, Kind
from remit.repo import Repo
from remit.rooms import names
from remit.rooms.store import Room
from remit.rules import Context
from remit.sessions.embargoes import Session
from remit.text import command_line, printable


def with_offer(verdict: Verdict, context: Context) -> Verdict:
    with suppress(Exception):  # The refusal stands without the offer.
        if verdict.abroad and context.home:
            offer = _to_ask(context.home, context.caller, *verdict.abroad)
            return replace(verdict, refusal=f"{verdict.refusal}\n{offer}")
    return verdict


def _to_ask(home: Repo, caller: Caller, there: Repo, path: str, owners: tuple[str, ...]) -> str:
    here, theirs = home.main_root.name, there.main_root.name
    stem, key = f"{_slug(here)}-{_slug(theirs)}", Session(caller, home, home.env).key
    need = printable(f"Work in {here} needs a change to {path} in {theirs}.")
    whom = printable(owners[0]) if owners else "that repository's agent"
    taken = [room for room in Room.all(home.env) if not room.head().concluded]
    for room in taken:
        seats = room.seats()
        mine = next((name for name, seat in seats.items() if seat.session == key), None)
        others = (it for it in seats.values() if it.repository == str(there.common_dir))
        has_owner = any(not owners or str(Caller.from_key(it.caller)) in owners for it in others)
        is_expected = len(seats) == 1 and re.fullmatch(rf"{re.escape(stem)}(-\d+)?", room.name)
        if mine and (has_owner or is_expected):
            send = f"{room.command('send', mine)} {command_line([need])}"
            return f"To ask {whom}, say what you need and why: {send}"
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    in_use = {room.name for room in taken}
    name = next(it for it in itertools.chain([stem], numbered) if it not in in_use)
    charter = f"{need} Settle what it should be."
    words = ["remit", "room", "open", name, "--charter", charter, "--as", _seat(caller, here)]
    return f"To ask {whom}, open a room and give the user its join line: {command_line(words)}"


def _seat(caller: Caller, repository: str) -> str:
    with suppress(UsageError):
        names.check_seat(seat := _slug(caller.name if caller.kind is Kind.NAMED else repository))
        return seat
    return "asker"


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:17].rstrip("-") or "repo"
