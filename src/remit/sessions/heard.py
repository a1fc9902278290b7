"""When each runtime's hooks last fired, which is the only proof that it really runs them."""

import time
from contextlib import suppress

from remit import state
from remit.errors import StateError
from remit.repo import Repo

_NOTE_EVERY_SECONDS = 20


def note(repo: Repo, runtime: str, event: str) -> None:
    now, sql = time.time(), "SELECT 1 FROM heard WHERE runtime = ? AND event = ? AND time > ?"
    with suppress(StateError, OSError):
        if not state.query(repo, sql, runtime, event, now - _NOTE_EVERY_SECONDS):
            state.execute(repo, "REPLACE INTO heard VALUES (?, ?, ?)", runtime, event, now)


def last(repo: Repo, runtime: str) -> dict[str, float]:
    """The time of each event, by the runtime's own name for it."""
    return dict(state.query(repo, "SELECT event, time FROM heard WHERE runtime = ?", runtime))
