import time
from dataclasses import dataclass

from remit import identity
from remit.rooms import delivery, nudges, seating, talking, watchers
from remit.rooms.store import Room
from remit.sessions import embargoes
from tests.scratch import Scratch

CHARTER = "Settle how fees are rounded."


@dataclass
class Member:
    """Someone in the room `talk`. All but `run` and `ok` skip the command line, to be quick."""

    terminal: Scratch
    seat: str = ""

    @property
    def room(self):
        return Room(self.terminal.env, "talk")

    @property
    def session(self):
        env = self.terminal.env
        return embargoes.Session(identity.from_environment(env), self.terminal.repo, env)

    @property
    def is_armed(self):
        return watchers.is_armed(self.room.records, self.seat)

    @property
    def embargoes(self):
        return embargoes.awaiting_approval(self.terminal.repo, self.session.caller)

    def nudges(self, stopping=False):
        return nudges.for_session(self.terminal.repo, self.session.caller, stopping=stopping)

    def run(self, *arguments, **options):
        return self.terminal.remit("room", *arguments, **options)

    def ok(self, *arguments, **options):
        return self.terminal.ok("remit", "room", *arguments, **options)

    def open(self, rounds=12):
        seating.open_room(self.room, self.session, self.seat, CHARTER, rounds)
        return self

    def join(self):
        seating.join(self.room, self.session, self.seat)
        return self

    def send(self, text="Half up?", *vouches, **options):
        return talking.send(self.room, self.session, self.seat, text, vouches, **options)

    def receive(self):
        output = []
        delivery.wait(self.room, self.session, self.seat, output.append, 0)
        return "".join(output)

    def approve(self):
        talking.approve(self.room, self.room.head().last)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
