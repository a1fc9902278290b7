"""One command at a time on a worktree, and one landing at a time on the shared branch."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from remit.commits import locks
from remit.errors import BusyError
from remit.repo import Repo
from remit.sessions.worktrees import Worktree
from remit.text import Say


@contextmanager
def alone_in(tree: Worktree, activity: str) -> Iterator[None]:
    with locks.held(locks.folder_of(tree.repo) / "worktree", activity, deadline=0):
        yield


@contextmanager
def starting(shared: Repo, activity: str) -> Iterator[None]:
    with locks.held(locks.folder_of(shared) / "starting", activity, locks.deadline_of(shared)):
        yield


@contextmanager
def landing(shared: Repo, activity: str, wait: float, say: Say) -> Iterator[None]:
    file = locks.folder_of(shared) / "landing"
    with ExitStack() as turn:
        try:
            turn.enter_context(locks.held(file, activity, deadline=0))
        except BusyError:
            say(f"remit: waiting for {locks.activity_in(file)}")
            turn.enter_context(locks.held(file, activity, time.monotonic() + wait))
        yield
