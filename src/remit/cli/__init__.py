"""The command line: it parses arguments and prints.

A command's module is imported only when that command runs, so that each starts quickly.
"""

import os
import sys
from contextlib import suppress
from importlib import import_module
from inspect import cleandoc
from typing import TYPE_CHECKING, Any

import click

from remit.errors import RemitError
from remit.repo import Repo

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Section of the help: command: (its module in this package, what it does).
COMMANDS = {
    "Set up": {
        "init": ("setup", "Install the hooks in this clone."),
        "uninstall": ("setup", "Remove the hooks, and put back what they replaced."),
    },
    "Govern": {
        "assign": ("govern", "Give paths to a session."),
        "unassign": ("govern", "Take paths, or its whole allowlist, from a session."),
        "free": ("share", "Take a name back from the session that joined under it."),
        "resume": ("gate", "Let a session that red gates have halted go on."),
    },
    "Look": {
        "status": ("status", "Show the sessions, their uncommitted files and the run lock."),
        "who": ("who", "Show who owns paths."),
        "explain": ("explain", "Show what a shell command would touch, and the verdict."),
        "log": ("log", "Show recent refusals."),
        "check": ("check", "Prove that the allowlists are valid and disjoint."),
        "doctor": ("doctor", "Find out whether the hooks really run, and how to mend them."),
        "demo": ("demo", "Replay a collision in a scratch repository, without remit and with it."),
    },
    "Work": {
        "run": ("run", "Start a command as a named session."),
        "commit": ("commit", "Stage and commit your own changed files."),
        "restore": ("restore", "Bring back the last good content of files."),
        "join": ("share", "Give this unnamed session a name."),
        "lend": ("share", "Hand paths to another session until its next commit."),
        "release": ("share", "Give up held or borrowed paths."),
        "lock": ("lock", "Take turns in the test environment."),
    },
    "Isolate": {
        "gate": ("gate", "Run the full check on HEAD and your changes, in a private checkout."),
        "worktree": ("worktree", "Give a session a worktree of its own, and land its work."),
    },
    "Companions": {
        "contract": ("contract", "Agree on the rules first, and change them by proposal."),
        "review": ("review", "Record what a review has found, in four buckets."),
        "room": ("room", "Talk with agents in other repositories, and write into none."),
        "plan": ("plan", "Take one change through several repositories, on evidence."),
    },
    "For runtimes": {
        "hook": ("hook", "Answer a runtime's hook call, given on stdin."),
    },
}
_BY_NAME = {name: entry for section in COMMANDS.values() for name, entry in section.items()}
_COMPLETION = """\b
To complete commands and names with Tab, add a line to your shell's start-up file:
  bash  eval "$(_REMIT_COMPLETE=bash_source remit)"
  zsh   eval "$(_REMIT_COMPLETE=zsh_source remit)"
  fish  _REMIT_COMPLETE=fish_source remit | source
"""


def _clear_dead_sentinels() -> None:
    with suppress(RemitError, OSError):  # The command itself reports what matters to it.
        repo = Repo.governing(os.getcwd(), os.environ)
        if any(entry.startswith(".run-") for entry in os.listdir(repo.agent_work_dir)):
            import_module("remit.lock").tidy(repo)


class _Remit(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_BY_NAME)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _BY_NAME:
            return None
        module, summary = _BY_NAME[cmd_name]
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), cmd_name)
        if command.short_help is None:
            command.short_help, command.help = (
                summary,
                f"{summary}\n\n{cleandoc(command.help or '')}",
            )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _BY_NAME))
        for title, commands in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), row[1]) for name, row in commands.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """From the table. Click's own way would import every command."""
        from click.shell_completion import CompletionItem

        names = (name for name in _BY_NAME if name.startswith(incomplete))
        commands = [CompletionItem(name, help=_BY_NAME[name][1]) for name in names]
        return [*commands, *click.Command.shell_complete(self, ctx, incomplete)]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _clear_dead_sentinels()
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (RemitError, OSError) as error:
            click.echo(f"remit: {error}", err=True)
            sys.exit(error.exit_code if isinstance(error, RemitError) else 1)


@click.group(
    "remit",
    cls=_Remit,
    epilog=_COMPLETION,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="remit", prog_name="remit")
def main() -> None:
    """Let many coding agents share one git working tree.

    See it work with `remit demo`, then start with `remit init`. Each agent is a session. Commands
    "for a person" run only in a terminal that is no agent's.
    """
