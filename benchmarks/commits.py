"""Many sessions committing at once: python benchmarks/commits.py [COMMITS_PER_SESSION]"""

import os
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


def measure(root: Path, each: int, *, remit: bool, at_once: bool) -> str:
    env = {"PATH": os.environ["PATH"], "HOME": str(root), "GIT_CONFIG_NOSYSTEM": "1"}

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


def main(each: str = "20") -> None:
    print("| Run | Landed | With only the author's file | Time |\n| --- | --- | --- | --- |")
    for remit in False, True:
        for at_once in False, True:
            with tempfile.TemporaryDirectory() as folder:
                figures = measure(Path(folder), int(each), remit=remit, at_once=at_once)
            run = f"{'remit' if remit else 'Plain git'}, {'at once' if at_once else 'serial'}"
            print(f"| {run} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
