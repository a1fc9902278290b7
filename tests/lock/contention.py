"""Many processes contend for the lock while some are killed, on whichever back end `env` picks.

Two detectors watch, and neither knows remit: each command holds a `flock` of its own on a witness
file, and each writes heartbeats to one log, where no two commands' may interleave.
"""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, groupby

PROCESSES, TURNS = (32, 1000) if os.environ.get("REMIT_TEST_FULL_CONTENTION") else (8, 40)
LOCKED = ("remit", "lock", "run", "--wait", "3000", "--")
VICTIMS = ["run", "wrapper", "keeper", "wrapper and keeper", "latecomer"]
COMMAND = """
import fcntl, os, sys, time
me = sys.argv[1]
log = os.open("contention.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
witness = os.open("contention.witness", os.O_RDWR | os.O_CREAT)
def note(line):
    os.write(log, f"{line}\\n".encode())
note(f"beat {me}")
try:
    fcntl.flock(witness, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    note(f"clash {os.pread(witness, 32, 0).decode().strip() or '?'}")
    fcntl.flock(witness, fcntl.LOCK_EX)
os.pwrite(witness, me.ljust(32).encode(), 0)
print(os.getppid(), flush=True)
sys.stdin.read()
for _ in range(5):
    time.sleep(0.004)
    note(f"beat {me}")
"""


@dataclass(frozen=True)
class Outcome:
    turns: int
    kills: Counter
    clashes: int
    """How often a command found the witness locked."""
    interleavings: int
    """How often a command's heartbeats went on after another's."""


def contend(root, env, processes=PROCESSES, turns=TURNS, seed=1, clones=()):
    """Contend in the repository at `root` and any `clones`, and assert that nothing overlapped."""
    outcome = watch(root, env, processes, turns, seed, clones=clones)
    assert (outcome.clashes, outcome.interleavings) == (0, 0), outcome
    assert outcome.turns >= turns, outcome
    return outcome


def watch(root, env, processes, turns, seed, prefix=LOCKED, clones=()):
    chance = random.Random(seed)
    plan = [
        (chance.choice(VICTIMS) if chance.random() < 0.3 else None, chance.random())
        for _ in range(turns)
    ]
    log = root / "contention.log"
    log.write_text("")
    for clone in clones:
        for name in (log.name, "contention.witness"):
            (clone / name).symlink_to(root / name)
    places = cycle([root, *clones])

    def attempt(label, victim, delay):
        with subprocess.Popen(
            [*prefix, sys.executable, "-ISc", COMMAND, label],
            cwd=next(places),
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as run:
            if victim == "latecomer":  # Killed wherever it has got to, mostly in the line.
                time.sleep(delay * processes / 8)
            else:
                keeper = run.stdout.readline()
                assert keeper, run.communicate()
            if victim in ("run", "latecomer"):
                with log.open("a") as file:
                    file.write(f"killed {label}\n")
                with suppress(ProcessLookupError):
                    os.killpg(run.pid, signal.SIGKILL)
            if victim in ("wrapper", "wrapper and keeper"):
                os.kill(run.pid, signal.SIGKILL)
            if victim in ("keeper", "wrapper and keeper"):
                os.kill(int(keeper), signal.SIGKILL)
            errors = run.communicate()[1]  # The pipes close when the last process has ended.
            assert victim or run.returncode == 0, errors

    def take_turn(number):
        victim, delay = plan[number]
        attempt(str(number), victim, delay)
        if victim == "latecomer":
            attempt(f"{number}-again", None, 0)

    if prefix != LOCKED:
        plan = [(None, 0)] * turns  # There is no wrapper or keeper to kill.
    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(take_turn, range(turns)))
    return _judge(log, Counter(victim for victim, _ in plan if victim))


def _judge(log, kills):
    beats, killed, clashes = [], set(), 0
    for event, label in map(str.split, log.read_text().splitlines()):
        if event == "beat":
            beats.append(label)
        elif event == "killed":
            killed.add(label)
        elif label not in killed:  # The kernel closes a killed process's files one by one.
            clashes += 1
    turns = len(set(beats))
    return Outcome(turns, kills, clashes, len(list(groupby(beats))) - turns)
