"""Answering one hook call from a runtime: `python -m remit.hook RUNTIME`, payload on stdin."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from remit import checkpoints, commits, githooks, guard
from remit.briefing import briefing
from remit.effects import Write
from remit.errors import RemitError
from remit.identity import FENCE_VARIABLE, identify_agent
from remit.reminder import reminder
from remit.repo import Repo
from remit.rules import Context
from remit.runtimes import RUNTIMES, Call, Event, Runtime
from remit.sessions import notices, presence


def answer(runtime: Runtime, payload: bytes, directory: str, env: Mapping[str, str]) -> str:
    """The runtime's answer. To say nothing lets a call go on to the user's own permissions."""
    try:
        call = runtime.read(payload)
        caller = identify_agent(env, call.session_id)
        context = Context(caller, os.path.join(directory, call.directory), env)
    except Exception as error:
        return runtime.refuse(str(guard.failure(error)))
    if call.event is Event.BEFORE_TOOL and (refusal := _judge(call, context)):
        return runtime.refuse(refusal)
    # Only a tool call can do harm, so nothing else may hold the session up.
    with suppress(Exception):
        if context.home and (text := "\n".join(filter(None, _react(call, context, context.home)))):
            return runtime.inform(call, text)
    return ""


def _judge(call: Call, context: Context) -> str | None:
    if call.command is not None:
        verdict = guard.check_command(call.command, context)
    else:
        verdict = guard.check_writes(call.writes, context)
    if context.env.get(FENCE_VARIABLE) and not verdict.refusal:
        verdict = _check_fence(call.command, call.writes, context)
    return verdict.refusal


def _react(call: Call, context: Context, home: Repo) -> Iterator[str | None]:
    """Keep track of the session, and yield what it is to be told."""
    match call.event:
        case Event.START:
            if script := context.env.get("CLAUDE_ENV_FILE"):
                with suppress(OSError):
                    commits.route_shell(home, call.session_id, script)
            with suppress(RemitError):
                presence.note(home, context.caller)
                githooks.reinstate(home)
            yield briefing(context)
        case Event.BEFORE_TOOL:
            checkpoints.before_call(context, call.command, call.writes)
        case Event.AFTER_TOOL:
            checkpoints.after_call(context, call.command, call.writes)
        case Event.STOP:
            yield reminder(context.access(home))
        case Event.END:
            presence.end(home, context.caller)
            commits.forget_shell(home, call.session_id)
    if call.event in (Event.START, Event.BEFORE_TOOL, Event.AFTER_TOOL):
        with suppress(RemitError):
            yield from notices.collect(home, context.caller)


def _check_fence(command: str | None, writes: Iterable[str], context: Context) -> guard.Verdict:
    from remit.fence.restart import outdated

    # This only explains a write that is bound to fail, so its own failure must refuse nothing.
    with suppress(Exception):
        written = [Write(os.path.join(context.directory, path)) for path in writes]
        if refusal := outdated(guard.effects_of(command, context) if command else written, context):
            return guard.Verdict(str(refusal))
    return guard.Verdict()


def main(runtime: str) -> None:
    try:
        directory = os.getcwd()
    except FileNotFoundError:
        # The agent has deleted the folder that it stood in, and must be able to leave.
        directory = "/"
    sys.stdout.write(answer(RUNTIMES[runtime], sys.stdin.buffer.read(), directory, os.environ))


if __name__ == "__main__":
    main(sys.argv[1])
