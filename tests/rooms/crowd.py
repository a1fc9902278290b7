"""Eight seats talk at once: python -m tests.rooms.crowd FOLDER, in the room's environment.

Senders and watchers are forked, so that hundreds of them can be started and killed in seconds.
"""

import os
import random
import signal
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

from remit.errors import BusyError
from remit.identity import Caller, Kind
from remit.rooms import delivery, seating, talking
from remit.rooms.store import Room
from remit.sessions.embargoes import Session

SEATS = [f"seat{number}" for number in range(8)]
EACH, CAP = 125, 40


def session(seat):
    return Session(Caller(Kind.NAMED, seat), None, os.environ)


def fork(work):
    if pid := os.fork():
        return pid
    try:
        signal.alarm(100)  # It must not outlive a failed test.
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def talk(room, seat):
    sent = 0
    while sent < EACH:
        with suppress(talking.CapError):
            talking.send(room, session(seat), seat, f"{seat} says {sent}.")
            sent += 1
        time.sleep(0.003)


def watch(room, seat, folder, timeout=60):
    def output(text):
        with (folder / seat).open("a") as file:
            for start in range(0, len(text), 512):  # Slowly, so that kills land in the middle too.
                file.write(text[start : start + 512])
                file.flush()
                time.sleep(0.001)

    with suppress(BusyError):
        while True:
            delivery.wait(room, session(seat), seat, output, timeout)


def main(folder):
    room, chance, kills = Room(os.environ, "talk"), random.Random(1), 0
    seating.open_room(room, session(SEATS[0]), SEATS[0], "Count.", CAP)
    for seat in SEATS:
        seating.join(room, session(seat), seat)
    watchers = {seat: fork(partial(watch, room, seat, folder)) for seat in SEATS}
    senders = [fork(partial(talk, room, seat)) for seat in SEATS]

    def kill(seat):
        os.kill(watchers[seat], signal.SIGKILL)
        os.waitpid(watchers[seat], 0)
        with (folder / seat).open("a") as file:
            file.write("\n")

    while senders:
        time.sleep(chance.uniform(0, 0.02))
        kill(seat := chance.choice(SEATS))
        watchers[seat], kills = fork(partial(watch, room, seat, folder)), kills + 1
        if not (head := room.head()).rounds_left:
            talking.say(room, "Go on.", head.last)
        senders = [pid for pid in senders if not os.waitpid(pid, os.WNOHANG)[0]]
    for seat in SEATS:
        kill(seat)
        watch(room, seat, folder, timeout=0)
    print(kills)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
