import os
import signal
import sys

import click

from remit import wiring
from remit.cli.common import current_caller, current_repo, hint, require_person
from remit.errors import BusyError, RemitError
from remit.identity import SESSION_VARIABLE, Caller, Kind
from remit.ownership.partition import Partition, unknown_session
from remit.sessions import presence
from remit.text import command_line, quote


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("session")
@click.argument("command", metavar="-- COMMAND...", nargs=-1, type=click.UNPROCESSED)
def run(session: str, command: tuple[str, ...]) -> None:
    """The command, and all that it starts, may write only the session's remit.

    For example: remit run billing -- claude
    """
    command = command[1:] if command[:1] == ("--",) else command
    if not command:
        raise click.UsageError("Give a command after --.")
    nested = current_caller() == Caller(Kind.NAMED, session)
    if not nested:
        require_person()
    repo = current_repo()
    if session not in Partition.load(repo).allowlists:
        assign = command_line(["remit", "assign", session])
        raise RemitError(f"{unknown_session(repo, session)}\nTo make one: {assign} PATH…")
    if not repo.install_record.exists():
        hint("remit: warning: nothing guards this session until you run: remit init")
    if not nested:
        wiring.reinstate(repo)
    if not nested and not presence.claim(repo, session):
        raise BusyError(f"{session} is already running in another terminal. Nothing ran.")
    # Python ignores these for itself, and the command would inherit that.
    for ignored in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, {**os.environ, SESSION_VARIABLE: session})
    except OSError as error:
        hint(f"remit: cannot run {quote(command[0])}: {error.strerror}")
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
