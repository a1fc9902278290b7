"""Who holds the run lock, and the file that says so."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from remit.text import age, command_line, printable

VERSION = 1
RUNS_VARIABLE = "REMIT_LOCK_RUNS"
"""The ids of the runs that a process is inside, separated by spaces."""


@dataclass(frozen=True)
class Holder:
    who: str
    command: tuple[str, ...]
    since: float
    run: str = ""
    """The id of the `lock run` that holds it. Empty if that is unknown, or a script holds it."""

    def __str__(self) -> str:
        doing = f", running `{command_line(self.command)}`" if self.command else ","
        return f"{printable(self.who)}{doing} for {age(time.time() - self.since)}"

    def as_json(self) -> dict[str, object]:
        since = datetime.fromtimestamp(self.since, UTC).isoformat(timespec="seconds")
        return {"who": self.who, "command": list(self.command), "since": since}

    def encloses(self, env: Mapping[str, str]) -> bool:
        """Whether the process with this environment is part of the holder's run."""
        return self.run in env.get(RUNS_VARIABLE, "").split()

    def encode(self) -> bytes:
        return f"{json.dumps({'version': VERSION, **self.as_json(), 'run': self.run})}\n".encode()


def read(file: Path) -> Holder | None:
    """The run that `file` records. None if it is missing, or holds anything else."""
    try:
        record = json.loads(file.read_bytes()) if file.is_file() else {}
        if record["version"] != VERSION or not record["run"]:
            return None
        since = datetime.fromisoformat(record["since"]).timestamp()
        command = tuple(map(str, record["command"]))
        return Holder(str(record["who"]), command, since, str(record["run"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None
