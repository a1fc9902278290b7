"""Telling someone who waits for the lock how things stand."""

import time
from collections.abc import Callable

from remit.lock.record import DEFAULT, Holder
from remit.text import Say

_REPEAT_SECONDS = 30


def reporter(say: Say) -> Callable[[Holder, int], None]:
    """A `Request.progress` that speaks when something changes, and now and then besides."""
    last: object = None
    said = 0.0

    def report(holder: Holder, place: int) -> None:
        nonlocal last, said
        state = (holder.who, holder.run, place)
        if state != last or time.monotonic() - said > _REPEAT_SECONDS:
            last, said = state, time.monotonic()
            lock = "the run lock" if holder.name == DEFAULT else f"the run lock {holder.name}"
            say(f"waiting, number {place} in line: {lock} is held by {holder}")

    return report
