"""Every command through every interface: python benchmarks/interfaces.py [TEXT]

With TEXT, only the rows whose titles have it. docs/speed.md gives the method.
"""

import argparse
import json
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import msgspec

sys.path.append(str(Path(__file__).parent.parent))

from calls import (
    BEFORE,
    LARGE_FILES,
    TEAMS,
    Hook,
    print_table,
    print_target,
    remit_hooks,
    team_tree,
)
from errands import ERRANDS, ME, MINE, NEWCOMER, PEER, SPARE, THEIRS, Step

from remit.checkpoints import history
from remit.checkpoints.objects import Content
from remit.identity import Caller, Kind
from remit.plans.ledger import Environment, Proved, Run
from remit.rooms import delivery, seating, talking
from remit.rooms.store import Room
from remit.sessions import refusals
from remit.sessions.embargoes import Session
from tests.scratch import Scratch, clean_environment
from tests.warm.support import warm

SMALL, LARGE, OLD = "Small", f"{LARGE_FILES:,} files, 64 sessions", "Ten times the history"
CHECKPOINTS, MESSAGES, RECORDS, REFUSALS = 1000, 100, 300, 100
MOST_ROUNDS, PAUSE_SECONDS = 10, 0.02
TARGETS = {"`remit --help`": 0.15, "`remit status`": 0.15}
PLAN = """\
change_id: change
contract_revision: first
coordinator: lead
repositories:
  - name: repo
    path: ../../repo
    allow: [/steps/]
    accept: ['true']
    deploy: echo release
    observe: 'true'
sequence: [repo-add]
proof: [{name: seam, run: 'true'}]
"""

Clock = Callable[[], float]


@dataclass(frozen=True)
class World:
    tree: Scratch
    hook: Hook
    age: int
    """How many times the usual history it has."""

    def terminal(self, who: str, number: int) -> Scratch:
        if who == NEWCOMER:
            return self.tree.with_env(REMIT_SESSION_ID=f"newcomer-{number}")
        return self.tree.session(who)

    def time(self, step: Step, number: int, clock: Clock) -> float:
        def filled(text: str) -> str:
            return text.replace("@N", str(number)).replace("@ROOT", str(self.tree.root))

        terminal = self.terminal(step.who, number)
        if step.before:
            terminal.ok("bash", "-ec", filled(step.before))
        time.sleep(PAUSE_SECONDS)
        words, stdin = shlex.split(filled(step.command)), filled(step.stdin).encode()
        fields, start = json.loads(filled(json.dumps(step.fields))), clock()
        if not words:
            refused, _ = self.hook.call(step.event, fields)
            assert step.event != BEFORE or refused == bool(step.status), step.title
            return clock() - start
        done = subprocess.run(
            words, cwd=terminal.root, env=terminal.env, input=stdin, capture_output=True
        )
        assert done.returncode == step.status, done
        return clock() - start


def processor_time() -> float:
    """Of the commands that have ended, and so without the warm process's share."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def small_tree(folder: Path) -> Scratch:
    tree = Scratch.create(folder / "repo", clean_environment(folder / "home"))
    for team in ME, PEER, SPARE:
        tree.write(f"ownership/{team}.allow", f"/src/{team}/\n")
        for number in range(33):
            tree.write(f"src/{team}/part{number % 3}/module{number}.py")
    return tree


def build(title: str, folder: Path, stack: ExitStack) -> World:
    tree = team_tree(folder, LARGE_FILES) if title == LARGE else small_tree(folder)
    tree.write("ownership/remit.toml", '[gate]\ncheck = "test -d src"\n')
    for path in MINE, THEIRS:
        tree.write(path)
    tree.commit_all()
    tree = stack.enter_context(warm(tree))
    hooks = remit_hooks(tree, TEAMS if title == LARGE else [ME, PEER])
    tree.ok("remit", "run", SPARE, "--", "true")  # This makes remit's `git`.
    world = World(tree, next(it for it in hooks if it.session == ME), 10 if title == OLD else 1)
    add_history(world)
    return world


def add_history(world: World) -> None:
    repo, env, me = world.tree.repo, world.tree.env, Caller(Kind.NAMED, ME)
    with history.ledger(repo, me) as ledger:
        for number in range(CHECKPOINTS * world.age):
            path = f"src/{ME}/part1/old{number // 10}.py" if number >= 10 else MINE
            content = Content(0o100644, b"version %d\n" % number)
            ledger.add(path, content, history.Standing.COMMITTED, history.AFTER_A_CALL)
    for _ in range(REFUSALS * world.age):
        refusals.record(repo, me, "A refusal of ordinary length.")
    room = Room(env, "long")
    asker, owner = (Session(Caller(Kind.NAMED, name), repo, env) for name in (SPARE, PEER))
    seating.open_room(room, asker, "a", "Measure.", 100 * MESSAGES)
    seating.join(room, owner, "b")
    for _ in range(MESSAGES * world.age):
        talking.send(room, asker, "a", "A message of ordinary length.")
    delivery.wait(room, owner, "b", len)
    world.tree.ok("remit", "room", "approve", "long")


def add_plan(world: World, number: int) -> None:
    """Each round carries out a plan of its own, which has proofs of earlier candidates."""
    home = Scratch.create(world.tree.root.parent / f"plans/{number}", world.tree.env)
    home.write("plan.yaml", PLAN.replace("id: change", f"id: change{number}"))
    home.commit_all()
    place = Environment("local", "linux", {})
    run = Run(command="true", commits={}, environment=place, status=0, seconds=1, log="")
    for count in range(1, RECORDS * world.age + 1):
        name, commit = f"{count:05}-proof-00000000", f"{count:040x}"
        about = {"step": "repo-add", "proof": "seam", "during": "verify", "candidate": commit}
        record = Proved(id=name, inputs={"commit of repo": commit}, run=run, **about)
        home.write(f"change{number}.remit-evidence/{name}.json", msgspec.json.encode(record))


def time_errand(world: World, name: str, seconds: float, clock: Clock) -> dict[str, float]:
    """It is repeated while another round fits into the time."""
    samples, began = defaultdict(list), time.monotonic()
    for number in range(1, MOST_ROUNDS + 1):
        if name == "plans":
            add_plan(world, number)
        for step in ERRANDS[name]:
            samples[step.title].append(world.time(step, number, clock))
        if (time.monotonic() - began) * (number + 1) / number > seconds:
            break
    return {title: min(times) for title, times in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="")
    parser.add_argument("--seconds", type=float, default=3, help="for each errand and repository")
    parser.add_argument("--only", choices=["small", "large", "old"], help="one repository")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    clock = processor_time if options.cpu else time.perf_counter
    wanted = [
        name for name, steps in ERRANDS.items() if any(options.text in it.title for it in steps)
    ]
    titles = {"small": SMALL, "large": LARGE, "old": OLD}
    columns = [titles[options.only]] if options.only else list(titles.values())
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    for column in columns:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            world = build(column, Path(folder).resolve(), stack)
            for name in wanted:
                print(f"{column}: {name}", file=sys.stderr)
                for title, seconds in time_errand(world, name, options.seconds, clock).items():
                    if options.text in title:
                        rows[title][column] = seconds
    cells = ([title, *(f"{it * 1000:,.0f}" for it in row.values())] for title, row in rows.items())
    print_table(["Milliseconds", *columns], cells)
    for title, limit in TARGETS.items():
        if seconds := rows[title].get(SMALL):
            print_target(seconds < limit, f"{title} answers within {limit * 1000:.0f} ms")


if __name__ == "__main__":
    main()
