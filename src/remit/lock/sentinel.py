"""The file that tells people and scripts who holds a lock. Change it only inside the gate."""

import os
from pathlib import Path

from remit import files
from remit.lock import record
from remit.lock.record import DEFAULT, Holder
from remit.repo import AGENT_WORK, Repo

SENTINEL = ".run-lock"


def path(repo: Repo, name: str) -> Path:
    return repo.agent_work_dir / (SENTINEL if name == DEFAULT else f"{SENTINEL}-{name}")


def names(repo: Repo) -> set[str]:
    """The names that have a sentinel, and perhaps the default one besides."""
    found = repo.agent_work_dir.glob(f"{SENTINEL}-*")
    return {DEFAULT, *(file.name.removeprefix(f"{SENTINEL}-") for file in found)}


def script(repo: Repo, name: str) -> Holder | None:
    """Whoever made a sentinel that is not a run's."""
    file = path(repo, name)
    try:
        made = file.lstat().st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return None
    if record.read(file) or not os.path.lexists(file):
        return None
    return Holder(f"whoever made {AGENT_WORK}/{file.name}", (), made, name=name)


def make_folder(repo: Repo) -> None:
    ignore = repo.agent_work_dir / ".gitignore"
    if not ignore.exists():
        try:
            files.replace(ignore, "*\n")
        except FileExistsError:
            if os.path.lexists(repo.agent_work_dir) and not repo.agent_work_dir.is_dir():
                raise NotADirectoryError(f"{repo.agent_work_dir} must be a folder") from None
            raise


def write(repo: Repo, mine: Holder) -> None:
    """Never over a script's, and never half of one, which would pass for a script's for ever."""
    make_folder(repo)
    file, draft = path(repo, mine.name), repo.agent_work_dir / f"{SENTINEL}.tmp"
    try:
        draft.unlink(missing_ok=True)
        draft.write_bytes(mine.encode())
        if record.read(file):
            draft.replace(file)  # A dead run's, since we hold the lock.
        else:
            os.link(draft, file)
    finally:
        draft.unlink(missing_ok=True)
