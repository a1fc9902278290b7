import os

import click

from remit import handover, identity
from remit.cli import completion
from remit.cli.common import current_caller, current_repo, require_person
from remit.errors import RemitError
from remit.identity import Caller, Kind
from remit.ownership.arguments import path_for
from remit.rules.access import Access
from remit.rules.refusal import your_remit
from remit.sessions import callers, names, presence
from remit.text import printable

_paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())


@click.command()
@click.argument("name", shell_complete=completion.sessions)
def join(name: str) -> None:
    """A session takes one name in its life, and only one that nobody holds and that has no role."""
    repo, caller = current_repo(), current_caller()
    if caller.is_person:
        raise RemitError(
            f"an agent runs this. To start one with a name: remit run {name} -- COMMAND"
        )
    # Where the pre-tool hook runs it has joined for us, since only it can tell subagents apart.
    if caller != Caller(Kind.NAMED, name):
        if caller.kind is Kind.NAMED:
            raise RemitError(f"you are {caller}, and a session takes one name in its life.")
        if caller.kind is Kind.UNIDENTIFIED:
            raise RemitError("no session can be identified here; ask the user to use `remit run`.")
        caller = callers.join(
            repo, identity.runtime_id(os.environ) or caller.name, os.environ, name
        )
    click.echo(f"You are {caller}. {your_remit(Access(repo, caller), limit=20)}")


@click.command()
@click.argument("name", shell_complete=completion.sessions)
def free(name: str) -> None:
    """The session that had joined under it becomes unnamed. For a person only."""
    require_person()
    repo = current_repo()
    if presence.is_launched(repo, Caller(Kind.NAMED, name)):
        raise RemitError(f"{name} is running under `remit run`; the name is free once that ends.")
    click.echo(f"{printable(name)} is free." if names.free(repo, name) else "Nobody had that name.")


@click.command()
@_paths
@click.option(
    "--to",
    "borrower",
    metavar="SESSION",
    shell_complete=completion.sessions,
    required=True,
    help="Who gets them.",
)
def lend(paths: tuple[str, ...], borrower: str) -> None:
    """It is all or nothing, and refused while they have uncommitted edits. A session lends its
    own paths; a person or the coordinator can lend several owners' at once.
    """
    access = Access(current_repo(), current_caller())
    for loan in handover.lend(access, _from_root(paths, access), borrower):
        new = "" if os.path.lexists(access.repo.root / loan.path) else " (does not exist yet)"
        shown = printable(loan.path or ".") + new
        click.echo(f"{shown}: from {loan.lender or 'nobody'} to {borrower}")


@click.command()
@_paths
def release(paths: tuple[str, ...]) -> None:
    """Uncommitted edits stay in the tree, and get a checkpoint. A person can release anyone's."""
    access = Access(current_repo(), current_caller())
    for path in handover.release(access, _from_root(paths, access)):
        click.echo(f"released {printable(path or '.')}")


def _from_root(paths: tuple[str, ...], access: Access) -> list[str]:
    if not all(paths):
        raise click.UsageError("a path is empty.")
    return [path_for(path, access.repo, os.getcwd()) for path in paths]
