"""The warm process under load: python benchmarks/load.py [waiting] [memory] [status]

waiting: five sessions' calls while a sixth makes slow ones.
memory: all that is resident, over many calls that are all different.
status: how often the commands that must ask git run `git status`.
"""

import argparse
import os
import random
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from statistics import median
from unittest.mock import patch

sys.path.append(str(Path(__file__).parent.parent))

from calls import (
    AFTER,
    BEFORE,
    TEAMS,
    Hook,
    is_refusal,
    print_table,
    print_target,
    remit_hooks,
    shell,
    team_tree,
)

from remit.warm import client
from tests.cases import fixture
from tests.warm.support import processes_of, warm

FILES = 2_000
SLOW_SECONDS = 2
CALLS_EACH = 25
MEGABYTE = 1e6
HUGE_COMMAND = "".join(f"grep -c word{number} README.md | sort\n" for number in range(2_000))
ASKING_GIT = [
    "git add src/billing",
    "git add src",
    "git add -A",
    "git clean -fd src/billing",
    "git clean -fd",
    "git clean -fdx src/billing",
    "git add src/billing && git clean -fd src/billing",
]


def on_git_status(hook: Hook, action: str) -> Hook:
    """The same hook, with a git that first runs `action` if it is asked for the status."""
    folder = Path(tempfile.mkdtemp(dir=hook.terminal.env["HOME"]))
    real = shlex.quote(shutil.which("git"))
    script = f'#!/bin/sh\ncase " $* " in *" status "*) {action};; esac\nexec {real} "$@"\n'
    hook.terminal.write(folder / "git", script, executable=True)
    path = f"{folder}{os.pathsep}{hook.terminal.env['PATH']}"
    return replace(hook, terminal=hook.terminal.with_env(PATH=path))


def work(hook: Hook) -> list[float]:
    """The times of a busy session's hooks, which is about ten a second."""
    pauses, folder, seconds = random.Random(hook.session), f"src/{hook.session}/part1", []
    for number in range(CALLS_EACH):
        path, content = f"{folder}/api.py", f"fee = {number}\n"
        fields = hook.write(path, content) if number % 2 else shell(f"grep -rn {number} {folder}")
        for event in BEFORE, AFTER:
            time.sleep(pauses.uniform(0, 0.2))
            seconds.append(hook.time(event, fields))
            if event == BEFORE and number % 2:
                hook.terminal.write(path, content)
    return seconds


def beside(hooks: list[Hook], sixth: Hook | None, command: str) -> tuple[list[float], list[float]]:
    """The times of `hooks`, and of the command that `sixth` sends for as long as they work."""
    slow = []
    with ThreadPoolExecutor(len(hooks)) as pool:
        working = [pool.submit(work, hook) for hook in hooks]
        while sixth and not all(it.done() for it in working):
            fields = shell(f"{command} # {len(slow)}")
            slow.append(sixth.time(BEFORE, fields))
            sixth.time(AFTER, fields)
    return [seconds for it in working for seconds in it.result()], slow


def p95(seconds: list[float]) -> float:
    return sorted(seconds)[int(len(seconds) * 0.95)]


def waiting(folder: Path, _: argparse.Namespace) -> None:
    with warm(team_tree(folder, FILES)) as tree:
        *five, sixth = remit_hooks(tree, TEAMS[-6:])
        slow_git = on_git_status(sixth, f"sleep {SLOW_SECONDS}")
        adding = f"git add src/{sixth.session}"
        cases = {
            "One alone": (five[:1], None, ""),
            "Six, none slow": ([*five, sixth], None, ""),
            "Five, beside a slow `git status`": (five, slow_git, adding),
            f"Five, beside {len(HUGE_COMMAND) // 1000} kB commands": (five, sixth, HUGE_COMMAND),
        }
        results = {name: beside(*case) for name, case in cases.items()}
        assert slow_git.time(BEFORE, shell(adding)) > SLOW_SECONDS, "it did not ask git"
    rows = []
    for name, (others, slow) in results.items():
        figures = [f"{it * 1e3:.1f} ms" for it in (median(others), p95(others), max(others))]
        rows.append([name, *figures, f"{median(slow) * 1e3:.0f} ms" if slow else ""])
    print_table(["Sessions", "Median", "p95", "Slowest", "The slow call"], rows)
    # A slow call is nearly always under way, so any waiting would show in half of the calls.
    met = all(p95(others) < median(slow) / 2 for others, slow in results.values() if slow)
    print_target(met, "none waits for another's slow call (p95 under half its length)")


def varied_calls(hooks: list[Hook]) -> Iterator[tuple[Hook, str, dict, bool]]:
    """Each with its event, and whether it is to be refused. No path or command comes twice."""
    choose = random.Random(0)
    for number in count():
        hook, other = choose.sample(hooks, 2)
        ours, theirs = (f"src/{it.session}/part1/file{number}.py" for it in (hook, other))
        # Calls that start git are rare here, or the run would take half an hour.
        weighted = [
            (400, shell(f"git log -{number} --oneline | grep -c fix; cat {theirs}"), False),
            (400, shell(f"for n in 1 {number}; do head -n $n {ours}; done"), False),
            (160, hook.write(ours), False),
            (10, hook.write(theirs), True),
            (10, shell(f"echo {number} > {theirs}"), True),
            (10, shell(f"python -c 'print({number})' > {ours}"), False),
            (5, shell(f"pytest -q -k case{number}"), False),
            (5, shell(f"git add src/{hook.session} # {number}"), False),
        ]
        ((_, fields, refused),) = choose.choices(weighted, [it[0] for it in weighted])
        yield hook, BEFORE, fields, refused
        if not refused:
            yield hook, AFTER, fields, False


def ask(hook: Hook, event: str, fields: dict) -> bool:
    """The client's own request, without the cost of starting it."""
    os.environ["REMIT_SESSION"] = hook.session
    answer = client.ask(client.HOOK, ("claude",), hook.payload(event, fields).encode())
    assert answer, "the warm process did not answer: did remit's code change?"
    return is_refusal(answer[1])


def memory(folder: Path, arguments: argparse.Namespace) -> None:
    step, rows, largest, totals = max(arguments.calls // 10, 1), [], [], []
    with warm(team_tree(folder, FILES)) as tree:
        hooks = remit_hooks(tree, TEAMS[-6:])
        calls = varied_calls(hooks)
        with chdir(tree.root), patch.dict(os.environ, hooks[0].terminal.env, clear=True):
            for done in range(step, step * 11, step):
                print(f"on to {done:,} calls", file=sys.stderr)
                for hook, event, fields, refused in islice(calls, step):
                    assert ask(hook, event, fields) == refused, fields
                time.sleep(0.5)  # For the last checkpoint's git to end.
                sizes = [it.memory_full_info() for it in processes_of(tree)]
                largest.append(max(it.rss for it in sizes) / MEGABYTE)
                totals.append(sum(it.pss for it in sizes) / MEGABYTE)
                each = ", ".join(f"{it.rss / MEGABYTE:.1f}" for it in sizes)
                rows.append([f"{done:,}", f"{each} MB", f"{totals[-1]:.1f} MB"])
    print_table(["Calls", "RSS of each process", "PSS of all"], rows)
    print_target(max(largest) < 60, f"each process under 60 MB ({max(largest):.1f} MB)")
    print_target(max(totals) < 60, f"all together under 60 MB ({max(totals):.1f} MB)")
    growth = largest[-1] - largest[1]
    print_target(growth < 1, f"flat: under 1 MB more after the first fifth ({growth:+.1f} MB)")


def status(folder: Path, _: argparse.Namespace) -> None:
    log, rows, most = folder / "runs", [], 0

    def runs(event: str, command: str) -> tuple[bool, int]:
        log.write_text("")
        refused, _ = hook.call(event, shell(command))
        time.sleep(0.5)  # What it does after answering counts too.
        return refused, len(log.read_text())

    with warm(fixture.build(folder)) as tree:
        billing, _ = remit_hooks(tree, ["billing", "orders"])
        hook = on_git_status(billing, f"echo >> {shlex.quote(str(log))}")
        for command in ASKING_GIT:
            refused, before = runs(BEFORE, command)
            after = "" if refused else runs(AFTER, command)[1]
            rows.append([f"`{command}`", "yes" if refused else "no", str(before), str(after)])
            most = max(most, before)
    print_table(["Command", "Refused", "`git status` before the tool", "After it"], rows)
    print_target(most <= 1, f"one `git status` at the most before the tool ({most})")


def main() -> None:
    parts = {part.__name__: part for part in (waiting, memory, status)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", metavar="PART", nargs="*", help="all three, if none is named")
    parser.add_argument("--calls", type=int, default=100_000, help="how many, for memory")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part named {min(unknown)}")
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder).resolve(), arguments)
        print()


if __name__ == "__main__":
    main()
