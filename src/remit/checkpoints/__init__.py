"""Checkpoints: the net under everything that gets past the guard.

`reach` says what a call may change, `watching` tells a session's own changes from those of others,
`history` and `objects` keep the versions, and `restoring` brings one back.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from remit.checkpoints import calls, history, objects
from remit.checkpoints.objects import FOLDER
from remit.checkpoints.reach import reach_of
from remit.checkpoints.watching import Look, say_once
from remit.identity import Caller
from remit.repo import Repo
from remit.rules import Context

__all__ = ["FOLDER", "after_call", "before_call", "farewell", "save"]


def before_call(
    context: Context, command: str | None, writes: Sequence[str], *, background: bool = False
) -> None:
    """Notice what changed since the last call, and note what this one may change. Never raises.

    `background` says that the runtime leaves the command running after the call.
    """
    with _harmless(context):
        for repo in context.own_trees:
            look = Look(context.access(repo))
            with _harmless(context):
                look.between_calls()
            reach = reach_of(context, repo, command, writes, look.watched)
            reach.lingers |= background
            calls.begin(repo, context.caller, _key(command, writes), reach)


def after_call(context: Context, command: str | None, writes: Sequence[str]) -> None:
    """Keep what a call did to its session's files. Never raises."""
    with _harmless(context):
        for repo in context.own_trees:
            key, look = _key(command, writes), Look(context.access(repo))
            reach = calls.running(repo, context.caller).get(key)
            reach = reach or reach_of(context, repo, command, writes, look.watched)
            if reach.opaque or reach.paths:
                look.after_call(reach)
            if not reach.lingers:
                calls.end(repo, context.caller, key)


def save(repo: Repo, caller: Caller, paths: Iterable[str], reason: str) -> None:
    """Keep what is uncommitted in files that leave `caller`, who hears no more of them.

    Paths are given from the root. Raises a RemitError if one cannot be kept.
    """
    Look(Context(caller, str(repo.root), repo.env).access(repo)).hand_over(list(paths), reason)


def farewell(repo: Repo) -> str | None:
    """What `uninstall` says of the checkpoints that it leaves. An empty store is removed."""
    with suppress(Exception):
        if history.is_empty(repo):
            objects.remove_store(repo)
    if not (folder := objects.folder_of(repo)).exists():
        return None
    return f"kept the checkpoints for `remit restore`; to drop them, delete {folder}"


def _key(command: str | None, writes: Sequence[str]) -> str:
    return hashlib.sha256(ascii((command, tuple(writes))).encode()).hexdigest()


@contextmanager
def _harmless(context: Context) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with suppress(Exception):
            if context.home:
                # A cause may name a new temporary file each time, so its kind stands for it.
                topic = f"{type(error).__name__} {time.strftime('%F')}"
                say_once(context.home, context.caller, topic, f"no checkpoint was made: {error}")
