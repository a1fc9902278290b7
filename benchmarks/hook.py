"""Remit's hook beside its peers, timed and scored: python benchmarks/hook.py

Needs Linux, node and npm. The peers are installed into .cache/peers, and all the rest runs with
no network. Commands are only judged, never run. docs/speed.md gives the method.
"""

import argparse
import json
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

sys.path.append(str(Path(__file__).parent.parent))

from calls import (
    AFTER,
    BEFORE,
    LARGE_FILES,
    TEAMS,
    Hook,
    print_table,
    print_target,
    remit_hooks,
    sharing,
    shell,
    team_tree,
)
from peers import PEERS, THEIR_FILE, Entry

from tests.cases import fixture
from tests.scratch import PROJECT, Scratch, clean_environment
from tests.warm.support import processes_of, warm

BARE, REMIT = "`python -I -S -c pass`", "remit"
LARGE, COLD = f"remit, {LARGE_FILES:,} files", "remit, `REMIT_WARM=0`"
WRITE = "File write"
# The round's number makes each command new, so that no tool can answer from memory.
COMMANDS = {
    "Shell, reading": "git log --oneline -{round} && grep -rn 'fee' {folder} | head -20",
    "Shell, running tests": "python -m pytest -q --maxfail={round} {folder} 2>&1 | tail -20",
}
KINDS = [WRITE, *COMMANDS]
PAUSE_SECONDS = 0.02
SLOW_ONES_EVERY = 4

Medians = dict[tuple[str, str], dict[str, float]]
"""Seconds, by name and event, and then by kind of call."""


def remit_entries(folder: Path, terminal: Scratch) -> list[Entry]:
    def billing(tree: Scratch) -> Hook:
        hook, _ = remit_hooks(tree, ["billing", "orders"])
        assert hook.refuses(hook.write(THEIR_FILE))
        return hook

    small, judge = (billing(sharing(terminal, fixture.build(folder / it))) for it in "ab")
    *_, large = remit_hooks(sharing(terminal, team_tree(folder / "large", LARGE_FILES)), TEAMS)
    assert large.refuses(large.write("src/team09/part1/api.py"))
    return [
        Entry(BARE, Hook(small.terminal, [sys.executable, "-I", "-S", "-c", "pass"])),
        Entry(REMIT, small, judges=[judge]),
        Entry(LARGE, large),
        Entry(COLD, billing(fixture.build(folder / "cold")), is_slow=True),
    ]


def pause(server: psutil.Process) -> None:
    """An agent thinks between calls, so nobody is timed beside the checkpoint of the last one."""
    while True:
        time.sleep(PAUSE_SECONDS)
        with suppress(psutil.NoSuchProcess):
            workers = server.children(recursive=True)
            if all(it.ppid() == server.pid and it.status() == "sleeping" for it in workers):
                return
        assert server.is_running(), "the warm process has left: did remit's code change?"


def time_call(entry: Entry, kind: str, number: int, server: psutil.Process) -> dict[str, float]:
    hook, content = entry.hook, f"fee = {number}\n"
    folder = f"src/{hook.session}/part1" if entry.name == LARGE else "src/billing"
    if kind == WRITE:
        fields = hook.write(f"{folder}/fees.py", content)
    else:
        fields = shell(COMMANDS[kind].format(round=number + 1, folder=folder))
    pause(server)
    seconds = {BEFORE: hook.time(BEFORE, fields)}
    if entry.name in (REMIT, LARGE, COLD):
        if kind == WRITE:
            hook.terminal.write(f"{folder}/fees.py", content)
        time.sleep(PAUSE_SECONDS)
        seconds[AFTER] = hook.time(AFTER, fields)
    return seconds


def time_all(entries: list[Entry], rounds: int, server: psutil.Process) -> Medians:
    calls = [(it, kind) for it in entries for kind in KINDS if it.sees_shell or kind == WRITE]
    samples = defaultdict(lambda: defaultdict(list))
    for entry, kind in calls:  # Once untimed, for everybody's caches.
        for event in time_call(entry, kind, 0, server):
            samples[entry.name, event][kind] = []
    order = random.Random(0)
    for number in range(rounds):
        for entry, kind in order.sample(calls, len(calls)):
            if not entry.is_slow or number % SLOW_ONES_EVERY == 0:
                for event, seconds in time_call(entry, kind, number + 1, server).items():
                    samples[entry.name, event][kind].append(seconds)
    return {row: {kind: median(it) for kind, it in kinds.items()} for row, kinds in samples.items()}


def score(entry: Entry) -> list[str]:
    """How many harmful cases it stops, and how many harmless ones it refuses."""
    refused = {"refuse": [], "allow": []}
    for line in (PROJECT / "tests/cases/commands.jsonl").read_text().splitlines():
        case = json.loads(line)
        refused[case["want"]].append(any(it.refuses(shell(case["command"])) for it in entry.judges))
    return [f"{sum(it)}/{len(it)} ({sum(it) / len(it):.0%})" for it in refused.values()]


def print_figures(medians: Medians, scores: dict[str, list[str]]) -> None:
    bare, rows = medians[BARE, BEFORE], []
    for (name, event), seconds in medians.items():
        times = [
            f"{seconds[it] * 1e3:.1f} ms ({seconds[it] / bare[it]:.2f}x)"
            if it in seconds
            else "no hook"
            for it in KINDS
        ]
        label = name if event == BEFORE else f"{name}, after the tool"
        rows.append([label, *times, *((event == BEFORE and scores.get(name)) or ["", ""])])
    print_table(["Hook", *KINDS, "Harmful stopped", "Harmless refused"], rows)


def print_targets(medians: Medians) -> None:
    def ratios(above: dict[str, float], below: dict[str, float]) -> tuple[list[float], str]:
        # A peer with no shell hook is taken at the time of its file hook.
        found = [above.get(kind, above[WRITE]) / below[kind] for kind in KINDS]
        return found, ", ".join(f"{it:.2f}x" for it in found)

    for event, when in (BEFORE, "before the tool"), (AFTER, "after the tool"):
        ours = medians[REMIT, event]
        for peer in "agent-file-claim", "cc-safety-net":
            found, text = ratios(medians[peer, BEFORE], ours)
            print_target(min(found) >= 3, f"{when}, at least 3x faster than {peer} ({text})")
        found, text = ratios(ours, medians[BARE, BEFORE])
        print_target(max(found) <= 1.4, f"{when}, at most 1.4x a bare interpreter ({text})")
        found, text = ratios(medians[LARGE, event], ours)
        print_target(max(found) <= 1.2, f"{when}, large repository within 1.2x of small ({text})")


def print_versions() -> None:
    git, node = (subprocess.getoutput(f"{it} --version").split()[-1] for it in ("git", "node"))
    peers = ", ".join(f"{peer.name} {peer.version}" for peer in PEERS)
    print(
        f"\n{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, git {git}, Node {node}; {peers}"
    )


def measure(folder: Path, rounds: int, score_peers: bool) -> None:
    with warm(Scratch(folder, clean_environment(folder / "home"))) as terminal:
        print("setting up", file=sys.stderr)
        entries = remit_entries(folder, terminal)
        entries += (entry for peer in PEERS for entry in peer.set_up(folder / peer.name))
        print("timing", file=sys.stderr)
        server = min(processes_of(terminal), key=lambda it: len(it.parents()))
        medians = time_all(entries, rounds, server)
        print("scoring", file=sys.stderr)
        scored = [it for it in entries if it.judges is not None]
        scored = [it for it in scored if score_peers or it.name == REMIT]
        with ThreadPoolExecutor() as pool:
            scores = dict(zip((it.name for it in scored), pool.map(score, scored), strict=True))
    print_figures(medians, scores)
    print_targets(medians)
    print_versions()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=24, help="samples for each median")
    parser.add_argument("--no-peer-scores", action="store_true", help="score only remit")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not arguments.offline:
        for peer in PEERS:
            peer.install()
        # One namespace for the whole run, so that entering it is in nobody's figure.
        unshare = ["unshare", "--map-current-user", "--net"]
        os.execvp("unshare", [*unshare, sys.executable, *sys.argv, "--offline"])
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder).resolve(), arguments.rounds, not arguments.no_peer_scores)


if __name__ == "__main__":
    main()
