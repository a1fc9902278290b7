"""Delivery in a new room and in a long one: python benchmarks/rooms.py [MESSAGES_TIMED]"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import psutil

from remit.identity import Caller, Kind
from remit.rooms import delivery, seating, talking, watchers
from remit.rooms.store import Room
from remit.sessions.embargoes import Session

REMIT = [sys.executable, "-m", "remit"]
LONG = 10_000
IDLE_SECONDS = 5


class Pair:
    """Two sessions in one room, in which so many messages have been sent and delivered."""

    def __init__(self, home: str, earlier: int) -> None:
        self.home, self.env = home, {"PATH": os.environ["PATH"], "HOME": home}
        self.room = Room(self.env, f"room-{earlier}")
        asker, owner = (Session(Caller(Kind.NAMED, name), None, self.env) for name in "ab")
        seating.open_room(self.room, asker, "a", "Measure.", 10 * LONG)
        seating.join(self.room, owner, "b")
        self.send = partial(talking.send, self.room, asker, "a", "A message of ordinary length.")
        self.drain = partial(delivery.wait, self.room, owner, "b", len)
        for _ in range(earlier):
            self.send()
        self.drain()

    def start(self, seat: str, *arguments: str) -> subprocess.Popen:
        env = {**self.env, "REMIT_SESSION": seat}
        return subprocess.Popen(
            [*REMIT, *arguments], cwd=self.home, env=env, stdout=subprocess.PIPE
        )

    def arm(self) -> subprocess.Popen:
        watcher = self.start("b", "room", "wait", self.room.name, "--timeout", "60")
        while not watchers.is_armed(self.room.records, "b"):
            time.sleep(0.005)
        time.sleep(0.05)
        return watcher

    def measure(self) -> dict[str, float]:
        with self.arm() as watcher:
            began = time.perf_counter()
            self.send()
            assert b"ordinary length" in os.read(watcher.stdout.fileno(), 65536)
            delivered = time.perf_counter() - began
        exited = time.perf_counter() - began
        whole = self.time("room", "send", self.room.name, "Another.")
        self.drain()
        return {
            "Send to wake": delivered,
            "Send to the watcher's exit": exited,
            "The whole `remit room send`": whole,
            "`remit --help`, for comparison": self.time("--help"),
        }

    def time(self, *arguments: str) -> float:
        began = time.perf_counter()
        with self.start("a", *arguments) as command:
            command.communicate()
        assert command.returncode == 0
        return time.perf_counter() - began

    def idle(self) -> str:
        with self.arm() as watcher:
            process = psutil.Process(watcher.pid)
            cpu, switches = sum(process.cpu_times()[:2]), sum(process.num_ctx_switches())
            time.sleep(IDLE_SECONDS)
            cpu = sum(process.cpu_times()[:2]) - cpu
            switches = sum(process.num_ctx_switches()) - switches
            watcher.kill()
        return f"Waiting for {IDLE_SECONDS} s: {cpu * 1000:.0f} ms of CPU, {switches} wake-ups."


def cell(seconds: list[float]) -> str:
    slow = statistics.quantiles(seconds, n=10)[-1]
    return f"{statistics.median(seconds) * 1000:.1f} ms ({slow * 1000:.1f})"


def main(count: str = "30") -> None:
    with tempfile.TemporaryDirectory() as home:
        pairs = [Pair(home, 1), Pair(home, LONG)]
        # In turns, so that both rooms meet the same load on the machine.
        turns = [[pair.measure() for pair in pairs] for _ in range(int(count))]
        print(f"| Median (90th percentile) | A new room | After {LONG:,} messages |")
        print("| --- | --- | --- |")
        for title in turns[0][0]:
            cells = (cell([run[title] for run in runs]) for runs in zip(*turns, strict=True))
            print(f"| {title} | {' | '.join(cells)} |")
        print(f"\n{pairs[1].idle()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
