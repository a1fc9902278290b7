"""Commits in one working tree take turns."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from remit.commits import locks
from remit.commits.attempt import Attempt
from remit.errors import BusyError
from remit.identity import Caller
from remit.repo import Repo

ATTEMPT_VARIABLE = "REMIT_COMMIT"
"""Tells a commit's hooks which attempt they belong to."""


@contextmanager
def turn(repo: Repo, caller: Caller, deadline: float) -> Iterator[None]:
    """Wait until no other commit runs, and finish any that was killed."""
    if _is_inside_a_commit(repo):
        yield
        return
    file = locks.folder_of(repo) / "queue"
    with locks.held(file, f"{caller}'s commit", deadline):
        for attempt in Attempt.unfinished(repo):
            # Git lives on if only remit's process was killed.
            if not locks.wait_for(attempt.git_has_ended, deadline):
                raise BusyError(
                    f"still waiting for {attempt.maker}'s commit, which was interrupted."
                    "\nNothing was changed. Run the command again."
                )
            attempt.finish(deadline)
        yield


def tidy(repo: Repo, caller: Caller) -> None:
    """Finish a killed commit, if that takes no waiting."""
    if Attempt.unfinished(repo):
        with suppress(BusyError), turn(repo, caller, deadline=0):
            pass


def _is_inside_a_commit(repo: Repo) -> bool:
    """A hook's commit cannot wait for the commit that is waiting for the hook."""
    name = os.path.basename(repo.env.get(ATTEMPT_VARIABLE, ""))
    return bool(name) and not Attempt(repo, locks.folder_of(repo) / name).git_has_ended()
