import os
import sys
from pathlib import Path

import click

from remit.cli.common import current_caller, current_directory
from remit.commits.routine import Committer
from remit.errors import RemitError, UsageError
from remit.git import literal
from remit.repo import Repo, resolve
from remit.text import quote


@click.command()
@click.option(
    "-m",
    "--message",
    "paragraphs",
    metavar="TEXT",
    multiple=True,
    required=True,
    help="The commit message. Give it again for another paragraph.",
)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
def commit(paragraphs: tuple[str, ...], paths: tuple[str, ...]) -> None:
    """New and deleted files are included. With PATHs, only your files at or beneath those.

    What other sessions have staged stays staged.
    """
    directory = current_directory()
    repo = Repo.find(directory, os.environ)
    caller = current_caller()
    if caller.is_person:
        raise RemitError("this commits a session's files, and you are a person. Use: git commit")
    if not repo.uses_remit:
        raise RemitError("this repository does not use remit. Use: git commit")
    if not "".join(paragraphs).strip():
        raise UsageError("the commit message is empty")
    within = [_from_root(path, repo, directory) for path in paths]
    arguments = [f"--message={paragraph}" for paragraph in paragraphs]
    sys.exit(
        Committer(repo, caller, repo.git.at(Path(directory))).commit_changes(arguments, within)
    )


def _from_root(argument: str, repo: Repo, directory: str) -> str:
    path = resolve(os.path.join(directory, argument), follow=False)
    if not (argument and repo.holds(path)):
        raise UsageError(f"{quote(argument)} is not a path in this repository")
    relative = repo.relative(path)
    if not os.path.lexists(path) and not repo.git.status(literal(relative)):
        raise UsageError(f"there is no file {quote(argument)}")
    return relative
