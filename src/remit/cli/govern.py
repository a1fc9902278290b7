import os

import click

from remit.cli import completion
from remit.cli.common import current_repo, hint, require_person
from remit.errors import UsageError
from remit.fence import restart
from remit.ownership import assign as allowlists
from remit.ownership.arguments import pattern_for
from remit.ownership.guard_files import is_guard_file
from remit.ownership.partition import file_of
from remit.text import printable


@click.command()
@click.argument("session", shell_complete=completion.sessions)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
def assign(session: str, paths: tuple[str, ...]) -> None:
    """A path is taken literally, and need not exist yet. One with * or ? is a gitignore pattern,
    and a leading ! carves a path out. An overlap with another session is refused.
    For a person or the coordinator.
    """
    require_person(or_coordinator=True)
    repo = current_repo()
    patterns = [pattern_for(path, repo, os.getcwd()) for path in paths]
    for pattern in patterns:
        if is_guard_file(pattern.removeprefix("/"), repo.folds_case) and pattern[0] != "!":
            raise UsageError(f"{pattern} is part of the guard, which no session may change")
    with restart.watching(repo, hint):
        added = allowlists.assign(repo, session, patterns)
    for pattern in patterns:
        click.echo(f"{session}: {'added' if pattern in added else 'had'} {printable(pattern)}")
    if not repo.install_record.exists():
        hint("Nothing enforces this until you run: remit init")


@click.command()
@click.argument("session", shell_complete=completion.sessions)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
def unassign(session: str, paths: tuple[str, ...]) -> None:
    """A path within a broader line is carved out of it. For a person or the coordinator."""
    require_person(or_coordinator=True)
    repo = current_repo()
    if not paths:
        with restart.watching(repo, hint):
            content = allowlists.dissolve(repo, session)
        click.echo(f"{session}: deleted {file_of(session)}, which held:")
        for line in content.splitlines():
            click.echo(f"  {printable(line)}")
        return
    patterns = [pattern_for(path, repo, os.getcwd()) for path in paths]
    with restart.watching(repo, hint):
        allowlists.unassign(repo, session, patterns)
    for pattern in patterns:
        click.echo(f"{session}: removed {printable(pattern)}")
