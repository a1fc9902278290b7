"""Reading everything that remit has stored, to find what is damaged and the way out."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from remit import state, wiring
from remit.checkpoints import history, objects
from remit.contracts import ledger
from remit.errors import BrokenFileError, DamagedError, NewerError, RemitError
from remit.ownership import contracts
from remit.ownership.partition import spare_record, spares_dir
from remit.repo import OWNERSHIP, Repo
from remit.rooms.store import Room
from remit.runtimes.base import Finding
from remit.sessions import embargoes, findings, halts, worktrees
from remit.sessions.tasks import Task
from remit.text import command_line

_UPGRADE = "Upgrade remit, with the tool that installed it. Leave the file as it is."
_WITHOUT = {
    "state.db": "holds, loans and joined names end",
    "index.db": "checkpoints start afresh, and the old contents stay in the folder that is moved",
    "gate.db": "the gate checks again what had passed",
    "reds.db": "`git clean` can end a halt",
    "findings.db": "the findings in its other copy still count",
    "owner.json": "that worktree goes to the next session that writes in it",
    "task.json": "that worktree is not kept to its plan's step until that is started again",
    "seats.json": "sessions join that room again",
}


def trouble(repo: Repo) -> Iterator[Finding]:
    yield from _unwritable(repo)
    for read in _readers(repo):
        try:
            read()
        except (RemitError, OSError) as error:
            yield finding_for(error, repo)


def finding_for(error: Exception, repo: Repo) -> Finding:
    if isinstance(error, NewerError):
        return Finding(str(error), _UPGRADE)
    if not isinstance(error, DamagedError):
        return Finding(f"could not be checked: {error}", "Mend that, and look again.")
    fix = _move_aside(error.file, repo)
    if error.file == repo.install_record:
        fix += " && remit init"
    cost = f". Without it, {_WITHOUT[error.file.name]}" if error.file.name in _WITHOUT else ""
    return Finding(f"{error.problem}{cost}", fix)


def contract_records(repo: Repo) -> Iterator[Finding]:
    """These are tracked, so a damaged one is put back, from this clone's spare copy or from git."""
    for name in contracts.RECORDS:
        file = repo.ownership_dir / name
        try:
            contracts.parse_record(name, file.read_bytes())
        except FileNotFoundError:
            pass
        except BrokenFileError as error:
            if error.line:  # Only the version is ever blamed on a line.
                yield Finding(str(error), _UPGRADE)
                continue
            back = ["git", "-C", str(repo.root), "checkout", "HEAD", "--", f"{OWNERSHIP}/{name}"]
            if spare_record(repo, name):
                back = ["cp", f"{spares_dir(repo)}/{name}", str(file)]
            yield Finding(str(error), f"{_move_aside(file, repo)} && {command_line(back)}")


def _move_aside(file: Path, repo: Repo) -> str:
    """To where no clean-up of remit's reaches."""
    if file.parent == objects.folder_of(repo):
        file = file.parent  # A new index would take the old contents for strays, and delete them.
    place = repo.common_dir / f"remit-damaged-{time.strftime('%Y%m%d-%H%M%S')}"
    name = f"{place}-{file.parent.parent.name}-{file.parent.name}-{file.name}"
    return command_line(["mv", str(file), name])


def _unwritable(repo: Repo) -> Iterator[Finding]:
    if not (folder := repo.state_dir).exists():
        return
    files = (state.file_of(repo, schema) for schema in (state.SCHEMA, history.SCHEMA))
    needed = [folder, *folder.glob("*/"), *filter(Path.exists, files)]
    if locked := [path for path in needed if not os.access(path, os.W_OK)]:
        fix = command_line(["chmod", "-R", "u+w", str(folder)])
        if os.statvfs(folder).f_flag & os.ST_RDONLY:
            fix = "It is mounted that way. Run this outside any sandbox, or mount it writable."
        yield Finding(f"{locked[0]} is read-only", fix)
    elif not os.statvfs(folder).f_bavail:
        yield Finding(f"the disk that holds {folder} is full", "Free some space.")


def _readers(repo: Repo) -> Iterator[Callable[[], object]]:
    for schema in state.SCHEMA, history.SCHEMA, *halts.SCHEMAS, *findings.SCHEMAS:
        yield partial(state.verify, repo, schema)
    yield partial(wiring.wired_runtimes, repo)
    yield lambda: [Task.of(tree.repo) for tree in worktrees.all_of(repo)]
    for kind in contracts.KINDS:
        yield partial(ledger.load, repo, kind)
    for room in Room.all(repo.env):
        yield room.head
        yield room.seats
        yield partial(embargoes.waiting_in, repo.env, room.name)
