import sys
import time
from contextlib import suppress

import click

from remit import lock
from remit.cli.common import current_caller, current_repo, json_option, print_json, table
from remit.errors import RemitError
from remit.overview import Overview, Session, survey
from remit.rooms import Summary
from remit.text import age, count, printable, some_of

_REFRESH_SECONDS = 1
_LONGEST_QUESTION = 200
_OTHER_SCREEN, _FIRST_SCREEN, _HOME = "\x1b[?1049h\x1b[?7l", "\x1b[?7h\x1b[?1049l", "\x1b[H"
_CLEAR_LINE, _CLEAR_BELOW = "\x1b[K", "\x1b[J"


@click.command()
@json_option
@click.option("--watch", is_flag=True, help="Keep the board up to date until Ctrl-C.")
def status(as_json: bool, watch: bool) -> None:
    if as_json and watch:
        raise click.UsageError("--json and --watch do not go together.")
    if watch:
        with suppress(KeyboardInterrupt):
            _watch()
    elif as_json:
        print_json(_look().as_json())
    else:
        click.echo("\n".join(_board(_look())))


def _look() -> Overview:
    return survey(current_repo(), current_caller())


def _watch() -> None:
    """On a terminal it redraws in place. Into a pipe it prints each new board."""
    current_repo()
    in_place, shown = sys.stdout.isatty(), None
    click.echo(_OTHER_SCREEN * in_place, nl=False)
    try:
        while True:
            try:
                lines = _board(_look())
            except RemitError as error:
                lines = f"remit: {error}".splitlines()
            if in_place:
                click.echo(_HOME + f"{_CLEAR_LINE}\n".join([*lines, _CLEAR_BELOW]), nl=False)
            elif lines != shown:
                click.echo("\n".join([*lines, ""]))
            shown = lines
            time.sleep(_REFRESH_SECONDS)
    finally:
        click.echo(_FIRST_SCREEN * in_place, nl=False)


def _board(overview: Overview) -> list[str]:
    rows = [_row(session) for session in overview.sessions]
    if overview.unowned:
        rows.append(["(nobody)", "-", "-", some_of(overview.unowned), "-"])
    lines = table(rows, ["SESSION", "STATE", "REMIT", "UNCOMMITTED", "OLDEST EDIT"]) if rows else []
    if not overview.sessions:
        lines.append("No session is at work, and none has an allowlist: remit assign NAME PATH…")
    for session in overview.sessions:
        if red := session.red_gates:
            state = "is halted after" if red.halted else "has had"
            what = f"{count(red.count, 'red gate')}, the last {age(red.seconds_ago)} ago"
            lines += ["", f"{session.name} {state} {what}: {printable(red.log)}"]
            lines += [f"To let it go on: {red.resume}"] * red.halted
    if steps := [printable(step) for it in overview.contracts for step in it.next_steps]:
        lines += ["", *steps]
    if overview.findings:
        columns = "id", "bucket", "state", "owner", "path", "text"
        found = (
            [str(it[name] or "-").partition("\n")[0] for name in columns]
            for it in overview.findings
        )
        lines += ["", *table(found, ["FINDING", "BUCKET", "STATE", "OWNER", "WHERE", "WHAT"])]
    for room in overview.rooms:
        lines += ["", *map(printable, _room(room))]
    if overview.rooms_error:
        lines += ["", f"Rooms cannot be shown: {printable(overview.rooms_error)}"]
    held = [
        f"Run lock{f' {holder.name}' * (holder.name != lock.DEFAULT)}: held by {holder}"
        for holder in overview.run_locks
    ]
    lines += ["", *(held or [f"Run lock: {overview.run_lock_error or 'free'}"])]
    if not overview.installed:
        lines.append("The hooks are not installed in this clone: remit init")
    elif overview.unwired:
        lines.append(f"The hooks for {' and '.join(overview.unwired)} are gone: remit init")
    if overview.refusals:
        now = time.time()
        refused = (
            [f"{age(now - it.time)} ago", it.session, it.problem] for it in overview.refusals
        )
        lines += ["", *table(refused, ["REFUSED", "SESSION", "WHAT"])]
    return lines


def _room(room: Summary) -> list[str]:
    state = "concluded" if room.concluded else f"{count(room.rounds_left, 'round')} left"
    lines = [f"Room {room.name}: {state}"]
    for seat in () if room.concluded else room.seats:
        notes = [f"{seat.unread} unread"] * bool(seat.unread) + ["no watcher"] * (not seat.armed)
        lines.append(f"  {seat.name}: {', '.join([seat.holder, *notes])}")
    for question in room.questions:
        text = (question.text or "").partition("\n")[0][:_LONGEST_QUESTION]
        asked = f"  {question.seat} asks the person (#{question.number})"
        lines.append(f"{asked}: {text}" if text else asked)
    if room.questions:
        answer = f"read {room.name}" if room.concluded else f"say {room.name} TEXT"
        lines.append(f"  To {'see it all' if room.concluded else 'answer'}: remit room {answer}")
    if room.awaiting_approval:
        lines.append(f"  Awaiting approval: {', '.join(room.awaiting_approval)}")
        lines.append(f"  To let them commit: remit room approve {room.name}")
    return lines


def _row(session: Session) -> list[str]:
    kinds = {"": session.patterns, "holds ": session.holds, "borrows ": session.borrowed}
    halted = session.red_gates and session.red_gates.halted
    return [
        session.name + " (you)" * session.is_caller,
        "halted" if halted else "at work" if session.active else "-",
        "; ".join(verb + some_of(paths) for verb, paths in kinds.items() if paths) or "-",
        some_of(session.uncommitted) or "-",
        "-" if session.oldest_edit_seconds is None else age(session.oldest_edit_seconds),
    ]
