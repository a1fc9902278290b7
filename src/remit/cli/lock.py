"""`remit lock`: take turns in the test environment."""

import os
import resource
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from remit.cli.common import current_caller, current_repo, json_option, print_json
from remit.lock import holder
from remit.lock.running import run_locked


@click.group()
def lock() -> None:
    """One lock spans all worktrees. While it is held, .agent-work/.run-lock says by whom."""


@lock.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(command: tuple[str, ...]) -> None:
    """Run COMMAND while holding the lock.

    Exits with the command's own status, or with 75 if the lock is held and nothing ran.
    """
    _end_like(run_locked(current_repo(), str(current_caller()), command))


@lock.command()
@json_option
def status(as_json: bool) -> None:
    """Show who holds the lock."""
    found = holder(current_repo())
    if as_json:
        print_json({"held": found is not None, "holder": found and found.as_json()})
    else:
        click.echo(f"The run lock is held by {found}." if found else "The run lock is free.")


def _end_like(status: int) -> NoReturn:
    """Die of the command's signal, if it did: only then does Ctrl-C stop a calling script."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status if status >= 0 else 128 - status)
