import click

from remit import gate as gates
from remit.cli import completion
from remit.cli.common import current_caller, current_directory, current_repo, hint, require_person
from remit.errors import RemitError
from remit.identity import Kind
from remit.ownership.arguments import path_for
from remit.sessions import halts, notices
from remit.text import printable, some_of


@click.command()
@click.option("--staged", is_flag=True, help="Take only what you have staged.")
@click.argument("paths", metavar="[PATH]...", nargs=-1, shell_complete=completion.files)
def gate(staged: bool, paths: tuple[str, ...]) -> None:
    """Your changes count whether staged or not. With PATHs, only those at or beneath them.

    Exits 0 if green, 1 if red or halted, and 75 if the test environment stayed busy.
    """
    repo = current_repo()
    within = [path_for(path, repo, current_directory()).rstrip("/") for path in paths]
    gates.check_changes(repo, current_caller(), within, hint, click.echo, staged=staged)
    click.echo("The gate is green.")


@click.command()
@click.argument("session", shell_complete=completion.sessions)
def resume(session: str) -> None:
    """It gets its fix passes back. `remit status` shows who is halted, and why.
    For a person only.
    """
    require_person()
    repo = current_repo()
    halted = [caller for caller, reds in halts.reds(repo).items() if reds.halted]
    meant = [
        caller
        for caller in halted
        if session in (halts.name_of(caller), str(caller))
        or (caller.kind is Kind.UNNAMED and session == caller.name[-8:])
    ]
    if not meant:
        others = f" Halted: {some_of([halts.name_of(it) for it in halted])}" if halted else ""
        raise RemitError(f"{printable(session)} is not halted.{others}")
    for caller in meant:
        halts.forget_reds(repo, caller, even_halted=True)
        notices.post(repo, caller, "remit: the user has resumed you: commits and gates work again.")
        click.echo(f"{caller} may commit and run the gate again.")
