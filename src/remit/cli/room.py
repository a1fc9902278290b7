"""`remit room`: talk with agents in other repositories.

An agent runs `send` and `wait` at every turn, so what they can do without is imported late.
"""

import json
import math
import os
import re
import sys
from contextlib import suppress
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import click

from remit import files, identity
from remit.cli import completion
from remit.cli.common import hint, json_option, print_json, print_table, require_person
from remit.errors import RemitError, UsageError
from remit.repo import Repo
from remit.rooms import Summary, delivery, messages, overview, sandboxes, seating, talking, wording
from remit.rooms.messages import Message
from remit.rooms.store import Room
from remit.sessions import embargoes
from remit.sessions.embargoes import Session
from remit.text import printable

_name = click.argument("name", type=str.lower, shell_complete=completion.rooms)
_text = click.argument("text", required=False)
_new_seat = click.option(
    "--as", "seat", type=str.lower, required=True, metavar="SEAT", help="The seat to take."
)
_seat = click.option(
    "--as", "seat", type=str.lower, metavar="SEAT", help="Your seat, if you hold several."
)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Text that starts with a dash, as a list does, is no option."""
        for index, (before, word) in enumerate(pairwise(args), 1):
            is_text = re.match(r"-[^=\s]*\s", word) and before not in ("--vouch", "--charter")
            if is_text and "--" not in args:
                return super().parse_args(ctx, [*args[:index], *args[index + 1 :], "--", word])
        return super().parse_args(ctx, args)


class _Rooms(click.Group):
    command_class = _Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OSError as error:
            if advice := sandboxes.advice(error, os.environ):
                raise RemitError(advice) from None
            raise


@click.group(cls=_Rooms)
def room() -> None:
    """A session that has heard another agent commits nothing until a person approves."""


@room.command("open")
@_name
@click.option("--charter", required=True, metavar="TEXT", help="What the room is to settle.")
@click.option(
    "--rounds",
    metavar="N",
    type=click.IntRange(min=1),
    default=12,
    show_default=True,
    help="How many messages seats may send before a person must speak.",
)
@_new_seat
def open_(name: str, charter: str, rounds: int, seat: str) -> None:
    """Open a room and take a seat. Prints the line to hand to the others."""
    opened, session = Room(os.environ, name), _session()
    seating.open_room(opened, session, seat, _given(charter), rounds)
    _ready_hooks(session)
    hint(f"Opened {name}, in {printable(str(opened.folder))}. {wording.embargo(opened)}")
    hint(f"{wording.rearm(opened, seat)}\nHand this to the others, who each name their own seat:")
    click.echo(opened.command("join", "SEAT"))


@room.command()
@_name
@_new_seat
def join(name: str, seat: str) -> None:
    """Take a seat. The first delivery brings the charter and all said so far."""
    found, session = _find(name), _session()
    seating.join(found, session, seat)
    _ready_hooks(session)
    click.echo(f"You are seat {seat} in {name}. {wording.embargo(found)}")
    click.echo(f"The charter comes with each delivery. To see it now: {found.command('read')}")
    click.echo(wording.rearm(found, seat))


@room.command()
@_name
@_text
@_seat
@click.option("--for-person", is_flag=True, help="This question is the person's to answer.")
@click.option("--vouch", multiple=True, metavar="FACT", help="A fact that you have checked.")
def send(
    name: str, text: str | None, seat: str | None, for_person: bool, vouch: tuple[str, ...]
) -> None:
    """Send a message, which uses a round.

    With no TEXT, or with -, it is read from stdin. It may be 64 KiB long.
    """
    found = _find(name)
    head = talking.send(found, _session(), seat, _given(text), vouch, for_person=for_person)
    click.echo(f"Sent #{head.last}. {wording.rounds(head)}")


@room.command()
@_name
@_seat
@click.option(
    "--timeout", type=float, default=math.inf, metavar="SECONDS", help="Exit 75 after this long."
)
def wait(name: str, seat: str | None, timeout: float) -> None:
    """Block until something arrives, and print it. Run it as a background task."""
    if not timeout >= 0:
        raise UsageError("--timeout takes a number of seconds, 0 or more.")
    delivery.wait(_find(name), _session(), seat, _output, timeout)


@room.command()
@_name
@_text
def say(name: str, text: str | None) -> None:
    """Speak as the person, which resets the cap. Only a person may."""
    require_person()
    found = _find(name)
    seating.require_open(found, found.head())
    text = _given(text)
    messages.tidy(text)
    head = talking.say(found, text, delivery.show_person(found, _output))
    click.echo(f"Said #{head.last}. {wording.rounds(head)}")


@room.command()
@_name
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even at a terminal.")
def approve(name: str, yes: bool) -> None:
    """Let sessions commit what came of the talk so far. Only a person may."""
    require_person()
    found = _find(name)
    shown = delivery.show_person(found, _output)
    if not yes and os.isatty(0) and os.isatty(1):
        click.confirm(f"Approve what was said up to #{shown}?", abort=True)
    talking.approve(found, shown)
    click.echo(f"Approved {name} up to #{shown}.")
    if any(message.is_round for message in found.between(shown, found.head().last)):
        hint(f"More was said meanwhile, and is not approved. To see it: {found.command('approve')}")


@room.command()
@_name
@click.option("--follow", "-f", is_flag=True, help="Go on until the room is concluded.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON; with --follow, a line each.")
def read(name: str, follow: bool, as_json: bool) -> None:
    """Print all that was said. For a session, that counts as having heard it."""
    found, session = _find(name), _session()
    _ready_hooks(session)
    if follow:
        frame = _json_lines if as_json else wording.transcript
        delivery.follow(found, session, lambda said: _output(frame(said)))
        return
    said = delivery.read(found, session, 0, found.head().last)
    if as_json:
        print_json(list(map(_fields, said)))
    else:
        _output(wording.transcript(said))


@room.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show the rooms, their seats, and what waits for the person."""
    rooms = overview(os.environ, settled_too=True)
    if as_json:
        print_json(list(map(asdict, rooms)))
    elif rooms:
        print_table(map(_row, rooms), ("Room", "Rounds left", "Seats", "For the person"))
    else:
        hint("There are no rooms. To open one: remit room open NAME --charter TEXT --as SEAT")


@room.command()
@_name
@_seat
def leave(name: str, seat: str | None) -> None:
    """Give up your seat. A person may free anyone's."""
    found, session = _find(name), _session()
    click.echo(f"Seat {seating.leave(found, session, seat)} in {name} is free.")
    _recall_embargo(found, session)


@room.command()
@_name
@_text
@_seat
def conclude(name: str, text: str | None, seat: str | None) -> None:
    """End the talk for everyone. A seat's TEXT uses a round; - reads it from stdin."""
    found, session = _find(name), _session()
    talking.conclude(found, session, seat, text and _given(text))
    click.echo(f"Concluded {name}.")
    _recall_embargo(found, session)


def _find(name: str) -> Room:
    return Room.find(os.environ, name)


def _session() -> Session:
    caller, repo = identity.from_environment(os.environ), None
    with suppress(RemitError, FileNotFoundError):  # Rooms need no repository.
        repo = embargoes.started_in(os.environ) or Repo.governing(os.getcwd(), os.environ)
    if repo and repo.uses_remit and identity.is_in_a_runtime(os.environ):
        from remit.sessions import callers

        caller = callers.of_process(os.environ, repo)
    return Session(caller, repo, os.environ)


def _ready_hooks(session: Session) -> None:
    from remit.githooks import wiring

    if session.caller.is_person or not session.repo:
        return
    if not session.repo.install_record.exists():
        hint("remit: warning: nothing holds back commits here until the user runs: remit init")
    with suppress(RemitError, OSError):  # In a sandbox, where the tool hook sees the pushes.
        wiring.watch_pushes(session.repo)


def _given(text: str | None) -> str:
    if text not in (None, "-"):
        return str(text)
    if sys.stdin is None or (text is None and sys.stdin.isatty()):
        raise UsageError("give the text as an argument, pipe it in, or give - to type it here.")
    content = sys.stdin.buffer.read(messages.MOST_BYTES + 1)
    if len(content) > messages.MOST_BYTES:
        raise messages.too_long()
    return files.decode(content, "stdin")


def _output(text: str) -> None:
    """Unbuffered, and never silent about a failure: a delivery counts once this returns."""
    if sys.stdout is None:
        raise RemitError("stdout is closed, so nothing can be shown.")
    rest = memoryview(text.encode())
    while rest:
        rest = rest[os.write(sys.stdout.fileno(), rest) :]


def _recall_embargo(found: Room, session: Session) -> None:
    if session.repo and found.name in embargoes.awaiting_approval(session.repo, session.caller):
        hint(f"Your commits still wait for a person to run: {found.command('approve')}")


def _json_lines(said: list[Message]) -> str:
    return "".join(json.dumps(_fields(message)) + "\n" for message in said)


def _fields(message: Message) -> dict[str, object]:
    shown = ("number", "time", "kind", "text", "vouches")
    return {**{name: getattr(message, name) for name in shown}, "seat": message.seat or None}


def _row(summary: Summary) -> tuple[str, ...]:
    seats = []
    for seat in summary.seats:
        notes = [seat.unread and f"{seat.unread} unread", seat.armed and "waiting"]
        note = ", ".join(each for each in notes if isinstance(each, str))
        seats.append(f"{seat.name} ({note})" if note else seat.name)
    duties = [f"answer #{question.number}" for question in summary.questions]
    duties += ["approve"] if summary.awaiting_approval else []
    left = "concluded" if summary.concluded else f"{summary.rounds_left} of {summary.rounds}"
    return summary.name, left, ", ".join(seats), ", ".join(duties)
