"""Production is a folder, with each program's release and the API's log of requests."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import seams

LIVE = Path(os.environ["PRODUCTION"])
WINDOW = 3


def deploy():
    name = os.environ["REMIT_REPOSITORY"]
    shutil.copytree(".", LIVE / name, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], text=True)
    print(f"{name}@{commit.strip()}")


def health():
    """A trial order, kept out of the log so that it cannot pass for a customer's."""
    with tempfile.TemporaryDirectory() as data:
        seams.order(LIVE / "web-checkout", LIVE / "checkout-api", LIVE / "order-worker", Path(data))


def order(client):
    seams.order(Path(client), LIVE / "checkout-api", LIVE / "order-worker", LIVE)


def no_old_orders():
    latest = (LIVE / "requests.jsonl").read_text().splitlines()[-WINDOW:]
    new = [fields for fields in map(json.loads, latest) if "address_line" not in fields]
    print(f"{len(new)} of the last {WINDOW} orders came in the new form")
    sys.exit(len(new) < WINDOW)


if __name__ == "__main__":
    commands = {"deploy": deploy, "health": health, "order": order, "no-old-orders": no_old_orders}
    commands[sys.argv[1]](*sys.argv[2:])
