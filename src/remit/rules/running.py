"""Using the test environment: only under the run lock.

A hook cannot hold the lock for a run, since it is not told for certain when one ends. So a bare
run is refused even while the lock is free, or two could start together.
"""

import os
from contextlib import suppress

from remit import lock
from remit.effects import UseEnvironment
from remit.errors import RemitError
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.text import command_line

_SUGGESTED_WAIT_SECONDS = 600


def judge_use(use: UseEnvironment, context: Context) -> Refusal | None:
    place = context.place(os.path.realpath(use.directory))
    if place is None:
        return None
    holder = None
    with suppress(RemitError):  # If the lock server is down, the wrapped run will say so.
        holder = lock.holder(place.access.repo)
    if holder and holder.encloses(context.env):
        return None
    wrapper = ["remit", "lock", "run", "--wait", str(_SUGGESTED_WAIT_SECONDS), "--"]
    command = command_line([*wrapper, *(use.instead.before if use.instead else ["COMMAND"])])
    if holder:
        problem = f"needs the test environment, which is in use by {holder}."
        return Refusal(problem, f"Wait your turn: {command}", use)
    problem = "needs the test environment, which sessions use one at a time."
    return Refusal(problem, f"Run it under the lock: {command}", use)
