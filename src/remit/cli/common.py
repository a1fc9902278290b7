"""What the commands share: where and who we are, and how results are printed.

The rules and the state are slow to import, and `remit room send` needs neither.
"""

import json
import os
import sys
from collections.abc import Iterable, Sequence

import click

from remit.errors import RemitError
from remit.identity import Caller
from remit.ownership.contracts import KINDS
from remit.repo import Repo
from remit.text import command_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
kind_option = click.option(
    "--kind", type=click.Choice(KINDS), default="code", show_default=True, help="Which contract."
)


def current_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise RemitError("the current directory has been deleted; cd to another") from None


def current_repo() -> Repo:
    return Repo.governing(current_directory(), os.environ)


def current_caller() -> Caller:
    from remit.sessions import callers

    return callers.of_process(os.environ, Repo.guarding(current_directory(), os.environ))


def hint(message: str) -> None:
    click.echo(message, err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> list[str]:
    """Aligned columns, never wrapped or cut, so that a path can be copied or piped."""
    cells = [[printable(cell) for cell in row] for row in filter(None, [header, *rows])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return [click.style(lines[0], bold=True), *lines[1:]] if header else lines


def print_table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    for line in table(rows, header):
        click.echo(line)


def require_person(*, or_coordinator: bool = False) -> None:
    """Stops a session from running the current command."""
    if (caller := current_caller()).is_person:
        return
    from remit.rules.access import Access

    if not (or_coordinator and Access(current_repo(), caller).governs):
        command = command_line(["remit", *sys.argv[1:]])
        raise RemitError(
            f"only a person may run this, and you are {caller}.\n"
            f"Ask the user to run it in another terminal: {command}"
        )
