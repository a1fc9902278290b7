"""Letting a tool call in: the guard's verdict, and the holds that go with a yes."""

import os
from collections.abc import Sequence
from contextlib import suppress

from remit import guard, handover
from remit.effects import RunRemit, Write
from remit.guard import Verdict
from remit.identity import FENCE_VARIABLE
from remit.rules import Context, Refusal
from remit.sessions import callers, stashes

_ATTEMPTS = 5


def admit(command: str | None, writes: Sequence[str], context: Context) -> Verdict:
    """A shell tool's `command`, or else a file tool's `writes`."""
    if context.home and context.home.has_worktrees:
        with suppress(OSError):
            stashes.release(context.home, context.caller)
    for _ in range(_ATTEMPTS):
        if command is None:
            verdict = guard.check_writes(writes, context)
        else:
            verdict = guard.check_command(command, context)
        if context.env.get(FENCE_VARIABLE) and not verdict.refusal:
            verdict = _check_fence(command, writes, context)
        try:
            if verdict.refusal or all(map(handover.take_holds, context.accesses)):
                return verdict
        except Exception as error:
            return Verdict(str(guard.failure(error)))
        # Another session took one of the files while we were judging.
        context = context.afresh()
    return Verdict(str(Refusal("other sessions keep taking these files.", "Try again.")))


def join_if_asked(command: str, runtime_id: str, context: Context) -> Context:
    """Carry out a `remit join` before its command runs. Raises a RemitError if it is refused.

    Only the hook can tell subagents apart, and write remit's state from outside a sandbox.
    """
    if "join" not in command or "remit" not in command or not runtime_id or not context.home:
        return context
    for effect in guard.effects_of(command, context):
        match effect:
            case RunRemit(directory, ("join", name)) if not name.startswith("-"):
                if tree := context.guarded_tree(directory):
                    return context.afresh(callers.join(tree.repo, runtime_id, context.env, name))
    return context


def _check_fence(command: str | None, writes: Sequence[str], context: Context) -> Verdict:
    from remit.fence.restart import outdated

    # This only explains a write that is bound to fail, so its own failure must refuse nothing.
    with suppress(Exception):
        written = [Write(os.path.join(context.directory, path)) for path in writes]
        if refusal := outdated(guard.effects_of(command, context) if command else written, context):
            return Verdict(str(refusal))
    return Verdict()
