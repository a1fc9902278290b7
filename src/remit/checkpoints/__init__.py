"""Checkpoints: the net under everything that gets past the guard.

`reach` says what a call may change, `watching` tells a session's own changes from those of others,
`history` and `objects` keep the versions, and `restoring` brings one back.
"""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from remit.checkpoints import history, objects
from remit.checkpoints.calls import Calls, wait_for_all
from remit.checkpoints.objects import FOLDER
from remit.checkpoints.reach import Reach, reach_of, with_traits
from remit.checkpoints.watching import Look, say_once
from remit.errors import StateError
from remit.identity import PROBE_VARIABLE, Caller
from remit.launch import Defer, at_once
from remit.repo import Repo
from remit.rules import Context

__all__ = ["FOLDER", "after_call", "before_call", "farewell", "save", "wait_for", "wait_for_all"]


def before_call(
    context: Context,
    command: str | None,
    writes: Sequence[str],
    *,
    background: bool = False,
    defer: Defer = at_once,
) -> None:
    """Notice what changed since the last call, and note what this one may change. Never raises.

    `background` says that the runtime leaves the command running after the call.
    """
    if context.home is None or context.env.get(PROBE_VARIABLE):
        return
    with _harmless(context), ExitStack() as turn:
        calls = turn.enter_context(Calls(context.home, context.caller))
        reaches: dict[Repo, Reach] = {}
        for repo in context.own_trees:
            look = Look(context.access(repo), calls)
            with _harmless(context):
                look.between_calls()
            reaches[repo] = reach_of(context, repo, command, writes, look.watched)

        def begin() -> None:
            for repo, seen in reaches.items():
                reach = calls.running(repo)[_key(command, writes)] = with_traits(seen, command)
                reach.lingers |= background
            calls.store()

        defer(_in_turn(begin, turn, context))


def after_call(
    context: Context, command: str | None, writes: Sequence[str], defer: Defer = at_once
) -> None:
    """Keep what a call did to its session's files. Never raises."""
    if context.home is None:
        return
    with _harmless(context), ExitStack() as turn:
        calls = turn.enter_context(Calls(context.home, context.caller))
        key, looks = _key(command, writes), []
        for repo in context.own_trees:
            look = Look(context.access(repo), calls)
            reach = calls.running(repo).get(key) or with_traits(
                reach_of(context, repo, command, writes, look.watched), command
            )
            if not reach.lingers:
                calls.running(repo).pop(key, None)
            if reach.opaque or reach.paths:
                looks.append((look, reach))

        def keep() -> None:
            for look, reach in looks:
                look.after_call(reach)
            calls.store()

        # The session must hear of a loss in this very answer, since it may make no further call.
        urgent = any(look.may_find_a_loss(reach) for look, reach in looks)
        (at_once if urgent else defer)(_in_turn(keep, turn, context))


def wait_for(repo: Repo, caller: Caller) -> None:
    """Until all that the session's calls did has been kept."""
    with suppress(StateError), Calls(repo, caller):
        pass


def save(repo: Repo, caller: Caller, paths: Iterable[str], reason: str) -> None:
    """Keep what is uncommitted in files that leave `caller`, who hears no more of them.

    Paths are given from the root. Raises a RemitError if one cannot be kept.
    """
    if paths := list(paths):
        with Calls(repo, caller) as calls:
            access = Context(caller, str(repo.root), repo.env).access(repo)
            Look(access, calls).hand_over(paths, reason)


def farewell(repo: Repo) -> str | None:
    """What `uninstall` says of the checkpoints that it leaves. An empty store is removed."""
    with suppress(Exception):
        if history.is_empty(repo):
            objects.remove_store(repo)
    if not (folder := objects.folder_of(repo)).exists():
        return None
    return f"kept the checkpoints for `remit restore`; to drop them, delete {folder}"


def _in_turn(work: Callable[[], None], turn: ExitStack, context: Context) -> Callable[[], None]:
    """The session's turn passes to the result, and ends when that has run."""
    held = turn.pop_all()

    def run() -> None:
        with held, _harmless(context):
            work()

    return run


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
