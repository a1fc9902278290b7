"""What a hook call does for a session that has been in a room."""

from collections.abc import Iterator

from remit import guard
from remit.effects import RunRemit
from remit.identity import SESSION_VARIABLE, Kind
from remit.repo import Repo
from remit.rooms import nudges
from remit.rules import Context
from remit.runtimes import Call, Event, Runtime
from remit.sessions import kin, names


def attend(runtime: Runtime, call: Call, context: Context, home: Repo) -> Iterator[str]:
    """Keep the embargo on the session's trail, and yield what the session is to be told."""
    caller, stopping = context.caller, call.event is Event.STOP
    kin.note(home, caller, call.origin.session_id)
    if not (call.can_inform and (stopping or call.event in runtime.informs_at)):
        return
    if _sees_to_its_seat(call, context) or _is_on_parents_seat(call, context, home):
        return
    ties = kin.ties(home, caller) if caller.kind is Kind.NAMED and not call.origin.agent_id else ()
    for each in dict.fromkeys([caller, *(former for _, _, former in ties)]):
        yield from (f"remit: {it}" for it in nudges.for_session(home, each, stopping=stopping))


def _sees_to_its_seat(call: Call, context: Context) -> bool:
    if not call.command or "room" not in call.command:
        return False
    runs = (it for it in guard.effects_of(call.command, context) if isinstance(it, RunRemit))
    return any(run.room_verb in ("wait", "leave", "conclude") for run in runs)


def _is_on_parents_seat(call: Call, context: Context, home: Repo) -> bool:
    """A subagent would use up the nudge, and the message, that its parent is waiting for."""
    origin, launch = call.origin, context.env.get(SESSION_VARIABLE, "")
    return (
        bool(origin.agent_id) and names.look_up(home, origin.session_id, launch) == context.caller
    )
