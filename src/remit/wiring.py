"""Installing remit in one clone, and taking it out again."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress

from remit import exclude, files, githooks, lock
from remit.repo import AGENT_WORK, Repo
from remit.runtimes import RUNTIMES, Runtime

RECORD_VERSION = 1


def install(repo: Repo, runtimes: Sequence[Runtime]) -> Iterator[str]:
    """Says each step as it is done, so that a failure leaves no doubt about the earlier ones."""
    exclude.add(repo, f"/{AGENT_WORK}/")
    lock.prepare(repo)
    yield from githooks.install(repo)
    files.replace(repo.install_record, json.dumps({"version": RECORD_VERSION}) + "\n")
    for runtime in runtimes:
        yield runtime.install(repo)


def uninstall(repo: Repo) -> Iterator[str]:
    yield from filter(None, (runtime.uninstall(repo) for runtime in RUNTIMES.values()))
    yield from githooks.uninstall(repo)
    exclude.remove(repo)
    repo.install_record.unlink(missing_ok=True)
    _clear_state(repo)
    if repo.state_dir.exists():
        yield f"kept {repo.state_dir}, which has hooks of yours or a run lock in use"


def _clear_state(repo: Repo) -> None:
    # A run that holds the lock keeps its file: a second file would be a second lock.
    if lock.holder(repo):
        return
    for entry in repo.state_dir.glob("*"):
        if not entry.is_dir():
            entry.unlink()
        elif entry.name not in githooks.FOLDERS_OF_USERS_HOOKS:
            shutil.rmtree(entry)
    with suppress(OSError):
        repo.state_dir.rmdir()
