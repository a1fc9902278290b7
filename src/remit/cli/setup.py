import json
import os
from contextlib import suppress

import click

from remit import wiring
from remit.cli.common import current_directory, current_repo, hint, require_person
from remit.contracts import loop
from remit.errors import BrokenFileError
from remit.lock_candidates import candidates
from remit.ownership.partition import load_settings, session_names
from remit.ownership.settings import FILE
from remit.repo import Repo
from remit.rooms import skill
from remit.runtimes import RUNTIMES


@click.command()
@click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    type=click.Choice(list(RUNTIMES)),
    help="Wire only this runtime. May be repeated.",
)
def init(runtimes: tuple[str, ...]) -> None:
    """It only adds, keeps your own hooks and settings, and is safe to run again.

    It wires the runtimes that it finds, or Claude Code if it finds none.
    """
    repo = Repo.find(current_directory(), os.environ)
    found = [runtime for runtime in RUNTIMES.values() if runtime.is_present(repo)]
    chosen = [RUNTIMES[name] for name in runtimes] or found or [RUNTIMES["claude"]]
    for step in wiring.install(repo, chosen):
        click.echo(step)
    _teach(repo)
    _suggest_lock_commands(repo)
    if not session_names(repo):
        hint("\nNext, give each agent its files and start it:")
        hint("  remit assign NAME PATH…\n  remit run NAME -- claude")


def _teach(repo: Repo) -> None:
    topics = {skill.TOPIC: skill.definitions()}
    with suppress(BrokenFileError):  # What is installed stays, until `ownership/` can be read.
        topics[loop.TOPIC] = loop.definitions(repo)
    for step in wiring.teach(repo, topics):
        click.echo(step)


def _suggest_lock_commands(repo: Repo) -> None:
    with suppress(BrokenFileError):
        if not load_settings(repo).options.lock.commands and (found := candidates(repo.main_root)):
            hint(f"\nIf these share a test environment, list them in {FILE}:")
            hint(f"[lock]\ncommands = {json.dumps(found)}")


@click.command()
def uninstall() -> None:
    """Your allowlists in ownership/ stay. For a person only."""
    require_person()
    steps = 0
    for step in wiring.uninstall(current_repo()):
        click.echo(step)
        steps += 1
    if not steps:
        hint("remit was not installed in this clone.")
