"""The lock on this machine: the kernel keeps the line, and the sentinel tells.

Each run takes a numbered ticket, and the lowest ticket has the turn. Tickets are marks on one file
in `.git`, so they end with their runs, need no PID and no write access, and outlast `git clean`.
Everyone reads and changes them inside a gate, a lock that is held only for those moments.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from remit.errors import RemitError
from remit.lock import bells, marks, record, sentinel
from remit.lock.record import DEFAULT, RUNS_VARIABLE, Holder
from remit.lock.turns import NAME, Request
from remit.repo import Repo

FIRST_SPARE_DESCRIPTOR = 100  # Shell scripts redirect the low ones as they please.
_PROGRESS_SECONDS = 0.5
_BELL = ".run-queue"


def prepare(repo: Repo) -> None:
    """Make the lock file, which a command in a sandbox may be able to lock but not to create."""
    file = _lock_file(repo)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()


def holder(repo: Repo, name: str = DEFAULT) -> Holder | None:
    if not _lock_file(repo).exists():
        # Runs make the lock file first, so a run's sentinel is a leftover that the next will clear.
        return sentinel.script(repo, name)
    with _gate(repo), _opened(_lock_file(repo)) as descriptor:
        _sweep_bells(repo, name, marks.of_others(descriptor, name))
        return _running(repo, name, descriptor) or sentinel.script(repo, name)


def held(repo: Repo) -> list[Holder]:
    names = sentinel.names(repo) | {file.stem for file in _lock_file(repo).parent.glob("*.json")}
    names |= {file.name.split(".")[2] for file in repo.agent_work_dir.glob(f"{_BELL}.*")}
    return [
        found for name in sorted(filter(NAME.fullmatch, names)) if (found := holder(repo, name))
    ]


def tidy(repo: Repo) -> None:
    """Clear what killed runs left in this clone, which looking does."""
    held(repo)


@dataclass(frozen=True)
class Turn:
    repo: Repo
    holder: Holder
    descriptor: int
    bell: bells.Bell

    def lost(self) -> None:
        """The kernel never takes the lock away, but `git clean` takes our files."""
        with suppress(OSError), _gate(self.repo):
            if not os.path.lexists(sentinel.path(self.repo, self.holder.name)):
                sentinel.write(self.repo, self.holder)
            self.bell.hang()

    def release(self) -> None:
        try:
            with suppress(FileNotFoundError), _gate(self.repo):
                _clear(self.repo, self.holder.name)
                marks.drop_all(self.descriptor)
                self.bell.ring()
        finally:
            os.close(self.descriptor)


def acquire(repo: Repo, request: Request) -> Turn | None:
    try:
        prepare(repo)
    except OSError as error:
        raise RemitError(
            f"cannot make {_lock_file(repo)}: {error.strerror}. Nothing ran.\n"
            "Run `remit init` once, outside any sandbox."
        ) from None
    name = request.name
    with _opened(_lock_file(repo)) as descriptor:
        with _gate(repo):
            found = _running(repo, name, descriptor)
            if found and found.encloses(repo.env):
                return None
            line = marks.of_others(descriptor, name)
            if line and not request.wait:
                raise request.refusal(found or sentinel.script(repo, name))
            _sweep_bells(repo, name, line)
            ticket = max(line, default=0) + 1
            marks.add(descriptor, name, ticket)
        bell = bells.Bell(_bell(repo, name, ticket))
        try:
            mine = _wait_in_line(repo, request, descriptor, ticket, bell)
            inherited = fcntl.fcntl(descriptor, fcntl.F_DUPFD, FIRST_SPARE_DESCRIPTOR)
        except BaseException:
            with _gate(repo):
                marks.drop_all(descriptor)
                bell.ring()
            raise
        return Turn(repo, mine, inherited, bell)


def _wait_in_line(
    repo: Repo, request: Request, descriptor: int, ticket: int, bell: bells.Bell
) -> Holder:
    name, deadline = request.name, time.monotonic() + request.wait
    while True:
        with _gate(repo):
            with suppress(FileNotFoundError, FileExistsError):  # `git clean` is at work.
                sentinel.make_folder(repo)
            bell.hang()
            ahead = [other for other in marks.of_others(descriptor, name) if other < ticket]
            running = _running(repo, name, descriptor)
            found = running or sentinel.script(repo, name)
            if not ahead and not found:
                if mine := _take(repo, request, descriptor):
                    _sweep_bells(repo, name, [ticket, *marks.of_others(descriptor, name)])
                    return mine
                continue
            if (left := deadline - time.monotonic()) <= 0:
                raise request.refusal(found)
            listener = bells.listen(_bell(repo, name, ahead[-1]) if ahead else None)
        if found:
            request.progress(found, len(ahead) + (not running))
        bells.wait(listener, min(left, _PROGRESS_SECONDS))


def _take(repo: Repo, request: Request, descriptor: int) -> Holder | None:
    """Begin our turn. None if a script got in first, or `git clean` took the folder."""
    mine = Holder(request.who, request.command, int(time.time()), os.urandom(8).hex(), request.name)
    try:
        sentinel.write(repo, mine)
    except (FileExistsError, FileNotFoundError):
        return None
    with suppress(OSError):  # A sandbox may forbid the copy, and the lock holds anyway.
        _copy(repo, mine.name).write_bytes(mine.encode())
    marks.add(descriptor, f"{mine.name} held")
    marks.add(descriptor, f"{mine.name} held by {mine.run}")
    return mine


def _running(repo: Repo, name: str, descriptor: int) -> Holder | None:
    """The run that has the turn. If there is none, a dead one's records are cleared."""
    if not marks.of_others(descriptor, f"{name} held"):
        _clear(repo, name)
        return None

    def holds(run: str) -> bool:
        return bool(marks.of_others(descriptor, f"{name} held by {run}"))

    for file in sentinel.path(repo, name), _copy(repo, name):
        if (known := record.read(file)) and holds(known.run):
            return known
    ours = next(filter(holds, repo.env.get(RUNS_VARIABLE, "").split()), "")
    return Holder("an unknown run", (), time.time(), ours, name)


def _clear(repo: Repo, name: str) -> None:
    # Someone who may only read still gets the right answer.
    with suppress(OSError):
        if record.read(sentinel.path(repo, name)):
            sentinel.path(repo, name).unlink()
    with suppress(OSError):
        _copy(repo, name).unlink()


def _sweep_bells(repo: Repo, name: str, line: list[int]) -> None:
    tickets, prefix = set(map(str, line)), f"{_BELL}.{name}."
    with suppress(OSError):
        for entry in os.listdir(repo.agent_work_dir):
            if entry.startswith(prefix) and entry.removeprefix(prefix) not in tickets:
                (repo.agent_work_dir / entry).unlink()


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
    return repo.state_dir / "run-lock" / "line"


def _copy(repo: Repo, name: str) -> Path:
    """The sentinel's content again, where `git clean` leaves it."""
    return _lock_file(repo).with_name(f"{name}.json")


def _bell(repo: Repo, name: str, ticket: int) -> Path:
    return repo.agent_work_dir / f"{_BELL}.{name}.{ticket}"
