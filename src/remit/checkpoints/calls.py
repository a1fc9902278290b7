"""The calls of a session that have begun, and may still be changing files.

Each session has a file of them. Its lock puts that session's checkpoints in order, even those
that are made after the hook has answered, and keeps no other session waiting.
"""

import fcntl
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from remit.checkpoints.reach import Reach
from remit.errors import StateError
from remit.identity import Caller
from remit.repo import Repo

# No runtime says when a background command ends, or that the user turned a call down.
LINGER_SECONDS = 15 * 60
_KEPT_SECONDS = 24 * 3600
_MOST_KEPT = 50
_FOLDER = "calls"


class Calls:
    """To make one waits for the session's turn, which lasts until the end of `with`."""

    def __init__(self, repo: Repo, caller: Caller) -> None:
        self._file = open(_open(repo, caller), "r+b", buffering=0)  # noqa: SIM115
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._by_tree: dict[str, dict[str, Reach]] = {}
        with suppress(ValueError, TypeError):  # It is new, or its last writer was killed.
            for tree, key, fields in json.loads(self._file.read()):
                self._by_tree.setdefault(tree, {})[key] = Reach(**fields)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def running(self, repo: Repo) -> dict[str, Reach]:
        """Changes to this are kept by `store`."""
        return self._by_tree.setdefault(str(repo.root), {})

    def lingering(self, repo: Repo) -> list[Reach]:
        oldest = time.time() - LINGER_SECONDS
        return [reach for reach in self.running(repo).values() if reach.since > oldest]

    def store(self) -> None:
        oldest = time.time() - _KEPT_SECONDS
        rows = [
            (reach.since, tree, key, vars(reach))
            for tree, running in self._by_tree.items()
            for key, reach in running.items()
            if reach.since > oldest
        ]
        text = json.dumps([row[1:] for row in sorted(rows)[-_MOST_KEPT:]])
        self._file.truncate(os.pwrite(self._file.fileno(), text.encode(), 0))


def wait_for_all(repo: Repo) -> None:
    """Until the checkpoints that are being made are there. This needs no right to write."""
    for path in (repo.state_dir / _FOLDER).glob("*"):
        with suppress(OSError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)


def _open(repo: Repo, caller: Caller) -> int:
    path = f"{repo.state_dir}/{_FOLDER}/{caller.file_name}.v1"
    try:
        with suppress(FileNotFoundError):
            return os.open(path, os.O_RDWR)
        _make_room(Path(path).parent)
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise StateError(f"{path}: {error.strerror}") from None


def _make_room(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in folder.iterdir():
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
