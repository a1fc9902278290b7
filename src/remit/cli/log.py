from datetime import datetime

import click

from remit.cli import completion
from remit.cli.common import current_repo, hint, json_option, print_json, print_table
from remit.sessions import refusals


@click.command()
@click.option("-n", "--limit", default=20, type=click.IntRange(1), help="How many.", metavar="N")
@click.option(
    "--session", metavar="SESSION", shell_complete=completion.sessions, help="Only this session's."
)
@json_option
def log(limit: int, session: str | None, as_json: bool) -> None:
    """Of a command only its name is kept, since its arguments can hold a file's contents."""
    entries = [
        (datetime.fromtimestamp(int(entry.time)).astimezone(), entry.session, entry.problem)
        for entry in refusals.recent(current_repo(), limit, session)
    ]
    if as_json:
        print_json(
            [{"time": at.isoformat(), "session": who, "problem": what} for at, who, what in entries]
        )
    elif entries:
        print_table([f"{at:%Y-%m-%d %H:%M:%S}", who, what] for at, who, what in entries)
    else:
        hint("Nothing has been refused.")
