import click

from remit.cli import completion
from remit.cli.common import current_directory
from remit.errors import UsageError
from remit.warm import relay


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
@click.argument("paths", metavar="[PATH]...", nargs=-1, shell_complete=completion.files)
def commit(paragraphs: tuple[str, ...], paths: tuple[str, ...]) -> None:
    """New and deleted files are included. With PATHs, only your files at or beneath those.

    What other sessions have staged stays staged.
    """
    if not "".join(paragraphs).strip():
        raise UsageError("the commit message is empty")
    current_directory()
    arguments = [f"--message={paragraph}" for paragraph in paragraphs]
    relay.main("remit.commits.changed", str(len(arguments)), *arguments, *paths)
