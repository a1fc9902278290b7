"""What a guarded commit costs, and many sessions committing at once.

python benchmarks/commits.py cost [FILES...]
python benchmarks/commits.py crowd [COMMITS_PER_SESSION]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from remit import githooks
from remit.commits import session_environment
from remit.repo import Repo

SESSIONS = [f"s{number}" for number in range(32)]
SETUP = """git init -q; git config user.name Bench; git config user.email bench@example.com
mkdir ownership; for s; do echo /$s > ownership/$s.allow; done; git add -A; git commit -qm Start"""
LOOP = 'for n in $(seq "$2"); do echo $n > $1; git add $1 && git commit -qm $1; done'

FILL = """blob=$(echo | git hash-object -w --stdin)
seq "$1" | awk -v b=$blob '{printf "100644 %s\\td%d/f%d\\n", b, $1 / 100, $1}' |
git update-index --index-info; git checkout-index -a; sleep 1; git update-index --refresh
git commit -qm Fill; git config gc.auto 0"""
PLAIN, SHIM = "Plain git", "Session, through remit's `git`"
ROUTES = (PLAIN, SHIM, "Session, git hooks alone", "Person")
ROUNDS = 30


def environment(home: Path) -> dict[str, str]:
    """The warm process has its socket in TMPDIR, and leaves when that is deleted."""
    folders = dict.fromkeys(("HOME", "TMPDIR"), str(home))
    switch = {"REMIT_WARM": os.environ.get("REMIT_WARM", "")}
    return {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **folders, **switch}


def timed(root: Path, env: dict[str, str], *command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=root, env=env, check=True)
    return (time.perf_counter() - began) * 1000


def prepare(root: Path, route: str, files: str) -> dict[str, str]:
    root.mkdir()
    env = environment(root.parent)
    timed(root, env, "sh", "-ec", SETUP, "-", *SESSIONS)
    timed(root, env, "sh", "-ec", FILL, "-", files)
    if route != PLAIN:
        githooks.install(Repo.find(root, env))
    if route == SHIM:
        env |= session_environment(Repo.find(root, env), env)
    return env | ({"REMIT_SESSION": "s0"} if route.startswith("Session") else {})


def cost_of_routes(home: Path, files: str) -> dict[str, list[tuple[float, float]]]:
    """Each route has a repository of its own, and they take turns."""
    roots = {route: home / str(number) for number, route in enumerate(ROUTES)}
    envs = {route: prepare(root, route, files) for route, root in roots.items()}
    times: dict[str, list[tuple[float, float]]] = {route: [] for route in ROUTES}
    for number in range(-5, ROUNDS):
        for route, root in roots.items():
            name = "notes" if route == "Person" else "s0"
            (root / name).write_text(str(number))
            add = timed(root, envs[route], "git", "add", name)
            commit = timed(root, envs[route], "git", "commit", "-qm", "x")
            times[route] += [(commit, add + commit)] * (number >= 0)
    return times


def cost(*sizes: str) -> None:
    print("| Files | Route | Commit | Add and commit | More than plain git |")
    print("| --- " * 5 + "|")
    for files in sizes or ("100", "100000"):
        with tempfile.TemporaryDirectory() as folder:
            times = cost_of_routes(Path(folder), files)
        figures = {
            route: [(statistics.median(each), min(each)) for each in zip(*rounds, strict=True)]
            for route, rounds in times.items()
        }
        for route, (commit, both) in figures.items():
            extra = (ours - plain for ours, plain in zip(both, figures[PLAIN][1], strict=True))
            cells = ("{:.0f} ({:.0f}) ms".format(*pair) for pair in (commit, both, extra))
            print(f"| {int(files):,} | {route} | {' | '.join(cells)} |", flush=True)


def measure(root: Path, each: int, *, remit: bool, at_once: bool) -> str:
    env = environment(root)

    def sh(script: str, *words: str, **variables: str) -> str:
        command = ["sh", "-c", script, "-", *words]
        result = subprocess.run(command, cwd=root, env=env | variables, capture_output=True)
        return result.stdout.decode()

    sh(SETUP, *SESSIONS)
    if remit:
        githooks.install(Repo.find(root, env))
        env |= session_environment(Repo.find(root, env), env)
    began = time.monotonic()
    with ThreadPoolExecutor(len(SESSIONS) if at_once else 1) as pool:
        list(pool.map(lambda name: sh(LOOP, name, str(each), REMIT_SESSION=name), SESSIONS))
    seconds = time.monotonic() - began
    commits = [text.split() for text in sh("git log --format=@%s --name-only").split("@")[1:-1]]
    clean = sum(paths == [author] for author, *paths in commits)
    return f"{len(commits)} of {each * len(SESSIONS)} | {clean} | {seconds:.1f} s"


def crowd(each: str = "20") -> None:
    print("| Run | Landed | With only the author's file | Time |\n| --- | --- | --- | --- |")
    for remit in False, True:
        for at_once in False, True:
            with tempfile.TemporaryDirectory() as folder:
                figures = measure(Path(folder), int(each), remit=remit, at_once=at_once)
            run = f"{'remit' if remit else 'Plain git'}, {'at once' if at_once else 'serial'}"
            print(f"| {run} | {figures} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in ("cost", "crowd"):
        sys.exit(__doc__)
    (cost if sys.argv[1] == "cost" else crowd)(*sys.argv[2:])
