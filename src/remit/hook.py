"""Answering one hook call from a runtime."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from remit import admission, checkpoints, commits, githooks, guard
from remit.briefing import about_contracts, briefing
from remit.errors import RemitError
from remit.identity import SESSION_VARIABLE, Caller
from remit.launch import Defer, Request, at_once
from remit.ownership.partition import load_settings
from remit.reminder import reminder
from remit.repo import Repo
from remit.rules import Context, Refusal
from remit.runtimes import RUNTIMES, Call, Event, Runtime, guests
from remit.runtimes.base import DEADLINE_SECONDS
from remit.sessions import (
    callers,
    findings,
    heard,
    holds,
    kin,
    notices,
    presence,
    routes,
    shell_calls,
)

_LAST_CHANCE_SECONDS = 5
"""What is left for a call that a hung warm process has sat on."""


def answer(
    hooked: Runtime, payload: bytes, directory: str, env: Mapping[str, str], defer: Defer = at_once
) -> str:
    """The runtime's answer. To say nothing lets a call go on to the user's own permissions."""
    runtime = guests.sender(hooked, payload, env)
    try:
        call = runtime.read(payload, env)
        if runtime is not hooked and guests.own_hook_answers(runtime, call, directory, env):
            return runtime.let_pass(call)
    except Exception as error:
        return runtime.refuse(str(guard.failure(error)))
    try:
        context = _context(runtime, call, directory, env, defer)
        if call.event is Event.BEFORE_TOOL:
            context, refusal = _judge(call, context)
            if refusal:
                return runtime.refuse(refusal)
    except Exception as error:
        # Only a tool call can do harm, so nothing else may hold the session up.
        if call.event is Event.BEFORE_TOOL:
            return runtime.refuse(str(guard.failure(error)))
        return runtime.let_pass(call)
    told: list[str] = []
    with suppress(Exception):
        if context.home:
            told.extend(filter(None, _react(runtime, call, context, context.home, defer)))
    if context.home and call.event is Event.START and runtime.sets_shell_variables:
        with suppress(RemitError, OSError):
            call = replace(call, shell_variables=commits.session_environment(context.home, env))
            routes.note_shell(context.home, call.origin.own_id)
    if told and call.can_inform:
        return runtime.inform(call, "\n".join(told))
    return runtime.let_pass(call)


def _context(
    runtime: Runtime, call: Call, directory: str, env: Mapping[str, str], defer: Defer
) -> Context:
    directory = os.path.join(directory, call.directory)
    if call.withheld_name:
        env = {**env, SESSION_VARIABLE: call.withheld_name}
    home = Repo.guarding(directory, env)
    if home and call.event is Event.START:
        with suppress(RemitError, OSError):
            callers.note_start(call.origin, env, home)
    caller = callers.of_call(call.origin, env, home)
    if home and call.event is not Event.END:
        with suppress(RemitError, OSError):
            presence.note(home, caller, callers.client_of(call.origin))
        defer(partial(heard.note, home, runtime.name, call.event_name))
    return Context(caller, directory, env, runtime.git_hooks_off, home, call.origin.session_id)


def _judge(call: Call, context: Context) -> tuple[Context, str | None]:
    try:
        context = admission.join_if_asked(call.command or "", call.origin.own_id, context)
    except RemitError as error:
        return context, str(Refusal(str(error)))
    verdict = admission.admit(call.command, call.writes, context)
    if verdict.abroad:
        from remit.rooms.offers import with_offer

        verdict = with_offer(verdict, context)
    return context, verdict.refusal


def _react(
    runtime: Runtime, call: Call, context: Context, home: Repo, defer: Defer
) -> Iterator[str | None]:
    """Keep track of the session, and yield what it is to be told."""
    caller, origin, env = context.caller, call.origin, context.env
    if call.command is not None:
        done = call.event is Event.AFTER_TOOL
        shell_env = {**env, SESSION_VARIABLE: ""} if call.withheld_name else env
        callers.note_command(origin, caller, call.command, shell_env, home, done=done)
    if kin.has_been_in_a_room(home, caller):
        with suppress(Exception):  # Checkpoints and holds must not suffer for a room.
            from remit.rooms.calls import attend

            yield from attend(runtime, call, context, home)
    match call.event:
        case Event.START:
            yield briefing(context)
            if call.shell_script:
                commits.route_shell(home, origin.session_id, call.shell_script)
            githooks.reinstate(home)
        case Event.BEFORE_TOOL:
            checkpoints.before_call(
                context, call.command, call.writes, background=call.background, defer=defer
            )
        case Event.AFTER_TOOL:
            yield call.advice
            yield from _after_tool(call, context, home, defer)
        case Event.STOP:
            checkpoints.wait_for(home, caller)
            yield reminder(context.access(home))
            shell_calls.finish_all(home, caller)
            holds.clear_settled(home, idle=caller)
        case Event.END:
            checkpoints.wait_for(home, caller)
            callers.note_end(origin, caller, env, home)
            if not origin.agent_id:
                commits.forget_shell(home, origin.session_id)
    if call.event in runtime.informs_at and call.can_inform:
        yield from notices.collect(home, caller)
        if call.event is not Event.BEFORE_TOOL:
            reader, starting = origin.own_id or caller.key, call.event is Event.START
            yield from about_contracts(context, home, reader, starting=starting)


def _after_tool(call: Call, context: Context, home: Repo, defer: Defer) -> Iterator[str]:
    checks = False
    with suppress(RemitError, OSError):
        checks = bool((call.command or call.writes) and load_settings(home).file_checks)
    # A file check may take seconds, and may change the file, so the checkpoint comes first.
    checkpoints.after_call(context, call.command, call.writes, at_once if checks else defer)
    defer(partial(_clear_holds, home, context.caller))
    if call.command:
        findings.catch_up(home)  # The command may have been a review in a sandbox.
    if checks:
        # Imported here because most repositories have no such check.
        from remit.gate import file_checks

        with suppress(RemitError, OSError):
            yield from file_checks.findings(context, call.command, call.writes)


def _clear_holds(home: Repo, caller: Caller) -> None:
    with suppress(Exception):
        if holds.has_claims(home, caller):
            holds.clear_settled(home)


def respond(request: Request) -> int:
    runtime, env = RUNTIMES[request.arguments[0]], dict(os.environ)
    try:
        directory = os.getcwd()
    except FileNotFoundError:
        # The agent has deleted the folder that it stood in, and must be able to leave.
        directory = "/"
    deferred: list[Callable[[], None]] = []
    try:
        with _deadline(max(DEADLINE_SECONDS - request.waited, _LAST_CHANCE_SECONDS)):
            # Work that is done at once comes under this deadline, and the rest gets its own.
            defer = at_once if request.defer is at_once else deferred.append
            output = answer(runtime, request.stdin, directory, env, defer)
    except _Overdue:
        output = _give_up(runtime, request.stdin, env)
    for work in deferred:
        request.defer(partial(_in_time, work))
    sys.stdout.write(output)
    return 0


def _in_time(work: Callable[[], None]) -> None:
    """The session's next call waits for deferred work, and must still have time for its own."""
    with suppress(_Overdue, Exception), _deadline(DEADLINE_SECONDS - _LAST_CHANCE_SECONDS):
        work()


class _Overdue(BaseException):
    """No handler of ordinary errors may catch this and carry on."""


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _Overdue

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def _give_up(hooked: Runtime, payload: bytes, env: Mapping[str, str]) -> str:
    """Most runtimes let a call run when its hook times out, so we answer before they would."""
    runtime = guests.sender(hooked, payload, env)
    call = runtime.read(payload, env)
    late = Refusal(f"this call could not be checked in {DEADLINE_SECONDS} s.", "Try it again.")
    return runtime.refuse(str(late)) if call.event is Event.BEFORE_TOOL else runtime.let_pass(call)
