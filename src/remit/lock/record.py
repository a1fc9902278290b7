"""Who holds the run lock, and the file that says so."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from remit.text import age, command_line, printable

VERSION = 1
DEFAULT = "default"
RUNS_VARIABLE = "REMIT_LOCK_RUNS"
"""The ids of the runs that a process is inside, separated by spaces."""


@dataclass(frozen=True)
class Holder:
    who: str
    command: tuple[str, ...]
    since: float
    run: str = ""
    """The id of the `lock run` that holds it. Empty if that is unknown, or a script holds it."""
    name: str = DEFAULT
    host: str = ""
    """The holder's machine, if the lock spans several."""

    def __str__(self) -> str:
        doing = f", running `{command_line(self.command)}`" if self.command else ","
        who = f"{self.who} on {self.host}" if self.host else self.who
        return f"{printable(who)}{doing} for {age(time.time() - self.since)}"

    def as_json(self) -> dict[str, object]:
        since = datetime.fromtimestamp(self.since, UTC).isoformat(timespec="seconds")
        facts = {"name": self.name, "who": self.who, "command": list(self.command), "since": since}
        return {**facts, "host": self.host or None}

    def encloses(self, env: Mapping[str, str]) -> bool:
        """Whether the process with this environment is part of the holder's run."""
        return self.run in env.get(RUNS_VARIABLE, "").split()

    def encode(self) -> bytes:
        return f"{json.dumps({'version': VERSION, **self.as_json(), 'run': self.run})}\n".encode()


def read(file: Path) -> Holder | None:
    """The run that `file` records. None if it is missing, or holds anything else."""
    try:
        return decode(file.read_bytes()) if file.is_file() else None
    except OSError:
        return None


def decode(content: bytes | str) -> Holder | None:
    """The reverse of `Holder.encode`. None for anything else."""
    try:
        record = json.loads(content)
        if record["version"] != VERSION or not record["run"]:
            return None
        since = datetime.fromisoformat(record["since"]).timestamp()
        command = tuple(map(str, record["command"]))
        run, name, host = str(record["run"]), str(record["name"]), str(record["host"] or "")
        return Holder(str(record["who"]), command, since, run, name, host)
    except (ValueError, KeyError, TypeError):
        return None
