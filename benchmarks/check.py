"""How long the proof of disjointness, and all of `remit check`, take: python benchmarks/check.py

Each figure is the median over fresh processes, so that no cache is warm.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from remit.ownership.allowlist import Allowlist
from remit.ownership.overlap import find_overlaps

RUNS = 5
SESSIONS = 64
REMIT = Path(sys.executable).with_name("remit")
KINDS = ["css", "sql", "proto", "svg", "tf", "graphql", "snap", "po"]


def own_lines(name: str) -> list[str]:
    return [
        *(f"/src/{name}/part{number}/" for number in range(10)),
        *(f"/src/shared/{name}_{number}.py" for number in range(8)),
        *(f"/docs/{name}/chapter{number}/*.md" for number in range(4)),
        *(f"/tests/{name}/**/test_{number}_*.py" for number in range(4)),
        f"/packages/{name}/**",
        f"/migrations/[0-9][0-9]_{name}_*.py",
        f"/services/*/{name}.yaml",
        f"/config/{name}.*.toml",
        f"!/src/{name}/part0/generated/",
    ]


def partition(carved: str) -> dict[str, list[str]]:
    """Some sessions also own a kind of file at any depth, and `carved` says who gives way."""
    sessions = {f"team{number:02}": own_lines(f"team{number:02}") for number in range(SESSIONS)}
    for kind, owner in zip(KINDS, sessions, strict=False):
        sessions[owner].insert(0, f"*.{kind}")
        if carved == "folders":
            sessions[owner][1:1] = ["!/src/", "!/packages/"]
        elif carved == "kinds":
            for name in sessions.keys() - {owner}:
                sessions[name].append(f"!*.{kind}")
    return sessions


CASES = {
    "three folders": lambda: {name: [f"/src/{name}/"] for name in ("billing", "orders", "core")},
    "folders carved out": lambda: partition("folders"),
    "file kinds carved out": lambda: partition("kinds"),
    "nothing carved out": lambda: partition(""),
}


def measure(case: str) -> None:
    sessions = CASES[case]()
    start = time.perf_counter()
    lists = [Allowlist.parse(name, name, "\n".join(lines)) for name, lines in sessions.items()]
    parsed = time.perf_counter()
    overlaps = find_overlaps(lists)
    proved = time.perf_counter()
    print(sum(map(len, sessions.values())), len(overlaps), parsed - start, proved - parsed)


def history(files: int, commits: int) -> str:
    """For `git fast-import`. Each commit replaces a file, and half the folder lines get none."""

    def path(number: int) -> str:
        team, part = number % SESSIONS, number // SESSIONS % 5
        return f"src/team{team:02}/part{part}/pkg{number // 6400}/module{number}.py"

    def write(name: str, text: str) -> str:
        return f"M 644 inline {name}\ndata {len(text)}\n{text}\n"

    start = "commit refs/heads/main\ncommitter Test <test@example.com> 1700000000 +0000\ndata 0\n"
    lists = partition("folders").items()
    stream = [start, *(write(f"ownership/{name}.allow", "\n".join(each)) for name, each in lists)]
    stream += (write(path(number), "") for number in range(files))
    for number in range(commits):
        stream += [start, f"D {path(number)}\n", write(path(files + number), "")]
    return "".join(stream)


def time_command(files: int, commits: int) -> None:
    with tempfile.TemporaryDirectory() as root:

        def run(*command: str | Path, stdin: str = "") -> float:
            env, start = {"PATH": os.environ["PATH"], "HOME": root}, time.perf_counter()
            done = subprocess.run(
                command, cwd=root, env=env, input=stdin, text=True, capture_output=True
            )
            assert done.returncode == 0 or "is stale" in done.stdout, done.stderr
            return time.perf_counter() - start

        run("git", "init", "-b", "main")
        run("git", "fast-import", stdin=history(files, commits))
        run("git", "reset", "--hard")
        sound = statistics.median(run(REMIT, "check") for _ in range(RUNS))
        run("git", "mv", "src/team09/part1", "src/moved")
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-mMove")
        stale = statistics.median(run(REMIT, "check") for _ in range(RUNS))
        print(f"{files:8} {commits:8} {sound * 1e3:9.0f} {stale * 1e3:9.0f}")


def main() -> None:
    print(f"{'case':22} {'patterns':>8} {'overlaps':>8} {'parse ms':>9} {'prove ms':>9}")
    for case in CASES:
        runs = (subprocess.check_output([sys.executable, __file__, case]) for _ in range(RUNS))
        columns = zip(*(map(float, run.split()) for run in runs), strict=True)
        patterns, overlaps, parse, prove = map(statistics.median, columns)
        print(f"{case:22} {patterns:8.0f} {overlaps:8.0f} {parse * 1e3:9.1f} {prove * 1e3:9.1f}")
    print(f"\nremit check\n{'files':>8} {'commits':>8} {'sound ms':>9} {'stale ms':>9}")
    time_command(2_000, 100)
    time_command(100_000, 10_000)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1])
    else:
        main()
