"""The lock on this machine: a kernel lock excludes, and the sentinel tells.

A run is alive exactly while the kernel lock is held, so no PID is ever consulted. Looking means
taking that lock for a moment. Everyone therefore passes a gate first, a second lock that is held
only for those moments, and a look can delay a starting run but never fail it.

This is `flock` and not filelock because the descriptor must be read-only, for sandboxes in which
`.git` is, and must be inherited by the command.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from remit import files
from remit.errors import BusyError
from remit.lock import record
from remit.lock.record import Holder
from remit.repo import AGENT_WORK, Repo

SENTINEL = ".run-lock"
_FIRST_SPARE_DESCRIPTOR = 100  # Shell scripts redirect the low ones as they please.


def holder(repo: Repo) -> Holder | None:
    """Who is using the test environment. Clears what a killed run left behind."""
    if not _lock_file(repo).exists():
        # Runs make the lock file first, so a run's sentinel is a leftover that the next will clear.
        return _script(repo)
    with _gate(repo), _opened(_lock_file(repo)) as descriptor:
        return _take(repo, descriptor)


def blocker(repo: Repo) -> Holder | None:
    """The holder, unless the caller, known by `repo.env`, is part of the holder's own run."""
    found = holder(repo)
    return None if found and found.encloses(repo.env) else found


def prepare(repo: Repo) -> None:
    """Make the lock file, which a command in a sandbox may be able to lock but not to create."""
    file = _lock_file(repo)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()


@dataclass(frozen=True)
class Turn:
    """The lock, held. Child processes inherit it, and keep it until `release` or their end."""

    repo: Repo
    holder: Holder
    descriptor: int

    def restore_sentinel(self) -> None:
        if not os.path.lexists(_sentinel(self.repo)):
            with suppress(OSError), _gate(self.repo):
                _write_sentinel(self.repo, self.holder)

    def release(self) -> None:
        """Free the lock, even if other processes still have its descriptor."""
        try:
            with suppress(FileNotFoundError), _gate(self.repo):
                if record.read(_sentinel(self.repo)) == self.holder:
                    _clear(self.repo)
                fcntl.flock(self.descriptor, fcntl.LOCK_UN)
        finally:
            os.close(self.descriptor)


def acquire(repo: Repo, who: str, command: tuple[str, ...]) -> Turn | None:
    """Take the lock or raise BusyError. None if the caller's own run already holds it."""
    prepare(repo)
    with _gate(repo), _opened(_lock_file(repo)) as descriptor:
        while not (found := _take(repo, descriptor)):
            mine = Holder(who, command, int(time.time()), os.urandom(8).hex())
            # This copy outlives `git clean`. A sandbox may forbid it, and the lock holds anyway.
            with suppress(OSError):
                _lock_file(repo).write_bytes(mine.encode())
            with suppress(FileExistsError):  # A script got in first.
                _write_sentinel(repo, mine)
                return Turn(
                    repo, mine, fcntl.fcntl(descriptor, fcntl.F_DUPFD, _FIRST_SPARE_DESCRIPTOR)
                )
    if found.encloses(repo.env):
        return None
    raise BusyError(f"the test environment is in use by {found}. Nothing ran.")


def _take(repo: Repo, descriptor: int) -> Holder | None:
    """Try the kernel lock, inside the gate, and give back whoever stands in the way."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        known = record.read(_sentinel(repo)) or record.read(_lock_file(repo))
        return known or Holder("an unknown run", (), time.time())
    if record.read(_sentinel(repo)):
        _clear(repo)
    return _script(repo)


def _script(repo: Repo) -> Holder | None:
    """Whoever made a sentinel that is not a run's."""
    sentinel = _sentinel(repo)
    try:
        made = sentinel.lstat().st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return None
    if record.read(sentinel) or not os.path.lexists(sentinel):
        return None
    return Holder(f"whoever made {AGENT_WORK}/{SENTINEL}", (), made)


def _write_sentinel(repo: Repo, mine: Holder) -> None:
    """Never over a script's, and never half of one, which would pass for a script's for ever."""
    ignore = repo.agent_work_dir / ".gitignore"
    if not ignore.exists():
        try:
            files.replace(ignore, "*\n")
        except FileExistsError:
            raise NotADirectoryError(f"{repo.agent_work_dir} must be a folder") from None
    draft = _sentinel(repo).with_name(f"{SENTINEL}.tmp")
    try:
        draft.unlink(missing_ok=True)
        draft.write_bytes(mine.encode())
        if record.read(_sentinel(repo)):
            draft.replace(_sentinel(repo))  # A dead run's, since we hold the lock.
        else:
            os.link(draft, _sentinel(repo))
    finally:
        draft.unlink(missing_ok=True)


def _clear(repo: Repo) -> None:
    # Someone who may only read still gets the right answer.
    with suppress(OSError):
        _sentinel(repo).unlink()
    with suppress(OSError):
        os.truncate(_lock_file(repo), 0)


@contextmanager
def _gate(repo: Repo) -> Iterator[None]:
    with _opened(_lock_file(repo).parent) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _lock_file(repo: Repo) -> Path:
    """Never deleted or replaced: two files of this name would be two locks."""
    return repo.state_dir / "run-lock" / "default"


def _sentinel(repo: Repo) -> Path:
    return repo.agent_work_dir / SENTINEL
