import os
import sys
from dataclasses import asdict

import click

from remit.cli import completion
from remit.cli.common import current_caller, hint, json_option, print_json, print_table
from remit.explanation import Explanation, Target
from remit.explanation import explain as explain_command
from remit.identity import Caller, Kind
from remit.rules import Context
from remit.text import command_line


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="COMMAND", nargs=-1, required=True)
@click.option(
    "--as",
    "session",
    metavar="SESSION",
    shell_complete=completion.sessions,
    help="Judge it as this session.",
)
@json_option
def explain(words: tuple[str, ...], session: str | None, as_json: bool) -> None:
    """Nothing is run. Exits 1 if the command would be refused.

    For example: remit explain --as billing 'git restore .'
    """
    caller = Caller(Kind.NAMED, session) if session else current_caller()
    if caller.is_person:
        hint("Judged as an unnamed session. Name one with --as.")
        caller = Caller(Kind.UNNAMED, "explain")
    command = words[0] if len(words) == 1 else command_line(words)
    explanation = explain_command(command, Context(caller, os.getcwd(), os.environ))
    if as_json:
        print_json({"verdict": "refuse" if explanation.refusal else "allow", **asdict(explanation)})
    else:
        _show(explanation)
    sys.exit(1 if explanation.refusal else 0)


def _show(explanation: Explanation) -> None:
    rows = []
    for step in explanation.steps:
        first, *others = step.targets or [Target("")]
        rows.append(
            [step.action, "refused" if step.refused else "allowed", first.name, first.owner]
        )
        rows += [["", "", target.name, target.owner] for target in others]
    if rows:
        print_table(rows, header=["EFFECT", "VERDICT", "TARGET", "OWNER"])
    else:
        click.echo("It changes nothing that remit can see.")
    click.echo(f"\nRefused.\n{explanation.refusal}" if explanation.refusal else "\nAllowed.")
