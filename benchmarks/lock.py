"""The hand-over from one holder to the next: python benchmarks/lock.py [HAND_OVERS]

Needs bash 5 and flock(1).
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

COMMAND = ["bash", "-c", "echo $EPOCHREALTIME; read; echo $EPOCHREALTIME"]
FILELOCK = """import filelock, subprocess, sys
print(file=sys.stderr, flush=True)
with filelock.FileLock("filelock"):
    subprocess.run(sys.argv[1:])"""
# Each writes a line to stderr when it is about to wait.
LOCKS = {
    "`remit lock run --wait`": [sys.executable, "-m", "remit", "lock", "run", "--wait", "60", "--"],
    "`flock(1)`": ["sh", "-c", 'echo >&2; exec flock flock "$@"', "-"],
    "filelock, default polling": [sys.executable, "-c", FILELOCK],
}


def measure(root: Path, prefix: list[str], count: int) -> list[float]:
    """Milliseconds from each command's last instruction to the next one's first."""
    env = {"PATH": os.environ["PATH"], "HOME": str(root)}
    subprocess.run(["git", "init", "-q"], cwd=root, env=env, check=True)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    start = partial(subprocess.Popen, [*prefix, *COMMAND], cwd=root, env=env, **pipes)
    holder, chance, times = start(), random.Random(1), []
    holder.stdout.readline()
    for _ in range(count):
        waiter = start()
        waiter.stderr.readline()
        time.sleep(chance.uniform(0.1, 0.2))  # Out of step with any polling.
        ended = float(holder.communicate()[0])
        times.append((float(waiter.stdout.readline()) - ended) * 1000)
        holder = waiter
    holder.communicate()
    return times


def main(count: str = "50") -> None:
    print("| Lock | Median | 90th percentile |\n| --- | --- | --- |")
    for title, prefix in LOCKS.items():
        with tempfile.TemporaryDirectory() as folder:
            times = measure(Path(folder), prefix, int(count))
        slow = statistics.quantiles(times, n=10)[-1]
        print(f"| {title} | {statistics.median(times):.1f} ms | {slow:.1f} ms |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
