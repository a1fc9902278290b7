"""`remit lock`: take turns in the test environment."""

import os
import resource
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from remit.cli.common import current_caller, current_repo, json_option, print_json
from remit.lock import DEFAULT, Request, held, holder
from remit.lock.progress import reporter
from remit.lock.running import run_locked, say


@click.group()
def lock() -> None:
    """One lock spans all worktrees. While it is held, .agent-work/.run-lock says by whom."""


@lock.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--name", default=DEFAULT, metavar="NAME", help="Which resource, if there are several."
)
@click.option(
    "--wait", type=float, default=0, metavar="SECONDS", help="Wait in line for up to this long."
)
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(name: str, wait: float, command: tuple[str, ...]) -> None:
    """Run COMMAND while holding the lock.

    Exits with the command's own status, or with 75 if its turn did not come and nothing ran.
    """
    request = Request(str(current_caller()), command, name, wait, reporter(say))
    _end_like(run_locked(current_repo(), request))


@lock.command()
@click.option("--name", metavar="NAME", help="Show only this resource.")
@json_option
def status(name: str | None, as_json: bool) -> None:
    """Show who holds the lock, and any named ones."""
    repo = current_repo()
    if name is None:
        name, holders = DEFAULT, {each.name: each for each in held(repo)}
        found = holders.pop(name, None)
    else:
        found, holders = holder(repo, name), {}
    if as_json:
        others = [each.as_json() for each in holders.values()]
        print_json({"held": bool(found), "holder": found and found.as_json(), "others": others})
        return
    for each, user in {name: found, **holders}.items():
        title = "The run lock" if each == DEFAULT else f"The run lock {each}"
        click.echo(f"{title} is held by {user}." if user else f"{title} is free.")


def _end_like(status: int) -> NoReturn:
    """Die of the command's signal, if it did: only then does Ctrl-C stop a calling script."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status if status >= 0 else 128 - status)
