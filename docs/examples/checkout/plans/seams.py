"""The proofs. They run the real programs, from the checkouts that remit names."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ADDRESS, LABEL = ["Dock 4", "Leith"], "DOCK 4, LEITH\n"
STORED_EVENT = '{"address_line": "Dock 4, Leith"}\n'


def run(program, *arguments, given=""):
    command = [sys.executable, program, *arguments]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{program.name} failed: {done.stderr.splitlines()[-1]}")
    return done.stdout


def ship(worker, events):
    if (label := run(worker / "worker.py", given=events)) != LABEL:
        sys.exit(f"the label is {label!r}, not {LABEL!r}")


def order(client, api, worker, data):
    """One order, from the client over HTTP to the API, and through its queue to the worker."""
    command, pipe = [sys.executable, api / "server.py"], subprocess.PIPE
    with subprocess.Popen(command, cwd=data, stdout=pipe, text=True) as server:
        try:
            run(client / "client.py", server.stdout.readline().strip(), *ADDRESS)
        finally:
            server.terminate()
    ship(worker, (data / "queue.jsonl").read_text())
    (data / "queue.jsonl").unlink()


def checkout(name):
    return Path(os.environ[f"REMIT_CHECKOUT_{name}"])


def journey():
    with tempfile.TemporaryDirectory() as data:
        order(*map(checkout, ["WEB_CHECKOUT", "CHECKOUT_API", "ORDER_WORKER"]), Path(data))


def replay():
    ship(checkout("ORDER_WORKER"), STORED_EVENT)


if __name__ == "__main__":
    {"journey": journey, "replay": replay}[sys.argv[1]]()
