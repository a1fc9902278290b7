"""Answering one hook call from a runtime: `python -m remit.hook RUNTIME`, payload on stdin."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

from remit import githooks, guard
from remit.briefing import briefing
from remit.effects import Write
from remit.errors import RemitError
from remit.identity import FENCE_VARIABLE, identify_agent
from remit.rules import Context
from remit.runtimes import RUNTIMES, Event, Runtime
from remit.sessions import presence


def answer(runtime: Runtime, payload: bytes, directory: str, env: Mapping[str, str]) -> str:
    """The runtime's answer. To say nothing lets a call go on to the user's own permissions."""
    try:
        call = runtime.read(payload)
        caller = identify_agent(env, call.session_id)
        context = Context(caller, os.path.join(directory, call.directory), env)
        if call.event is Event.START:
            text = _start(context)
            return text and runtime.inform(call.event, text)
        if call.event is Event.END and context.home:
            presence.end(context.home, caller)
        if call.event is not Event.BEFORE_TOOL:
            return ""
        if call.command is not None:
            verdict = guard.check_command(call.command, context)
        else:
            verdict = guard.check_writes(call.writes, context)
        if env.get(FENCE_VARIABLE) and not verdict.refusal:
            verdict = _check_fence(call.command, call.writes, context)
    except Exception as error:
        return runtime.refuse(str(guard.failure(error)))
    return runtime.refuse(verdict.refusal) if verdict.refusal else ""


def _check_fence(command: str | None, writes: Iterable[str], context: Context) -> guard.Verdict:
    from remit.fence.restart import outdated

    # This only explains a write that is bound to fail, so its own failure must refuse nothing.
    with suppress(Exception):
        written = [Write(os.path.join(context.directory, path)) for path in writes]
        if refusal := outdated(guard.effects_of(command, context) if command else written, context):
            return guard.Verdict(str(refusal))
    return guard.Verdict()


def _start(context: Context) -> str:
    if context.home:
        with suppress(RemitError):
            presence.note(context.home, context.caller)
            githooks.reinstate(context.home)
    return briefing(context)


def main(runtime: str) -> None:
    try:
        directory = os.getcwd()
    except FileNotFoundError:
        # The agent has deleted the folder that it stood in, and must be able to leave.
        directory = "/"
    sys.stdout.write(answer(RUNTIMES[runtime], sys.stdin.buffer.read(), directory, os.environ))


if __name__ == "__main__":
    main(sys.argv[1])
