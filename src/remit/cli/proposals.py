"""Changing a contract by proposal, and bringing older code into line with it."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import get_args

import click

from remit import files
from remit.cli.common import (
    current_caller,
    current_repo,
    hint,
    json_option,
    kind_option,
    print_json,
    require_person,
)
from remit.contracts import inbox, reviewing, syncing
from remit.contracts.ledger import Verdict
from remit.contracts.markdown import MOST_CHARACTERS
from remit.contracts.pending import LABELS
from remit.contracts.syncing import Decision, Listed, Plan
from remit.errors import RemitError, UsageError
from remit.ownership.contracts import Contract, Kind
from remit.repo import Repo
from remit.rules.access import Access
from remit.sessions import findings
from remit.sessions.tenure import Tenure
from remit.text import command_line, count, printable

TAKES_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
"""So that a text may begin with a dash."""
_COLOURS = {"+": "green", "-": "red"}


def text_from(argument: str) -> str:
    if re.fullmatch(r"--[a-z-]+", argument) and argument.strip("-"):
        raise UsageError(f"there is no option {argument}")
    if argument != "-":
        return argument
    if sys.stdin.isatty():
        hint("Type the text, and end it with Ctrl-D.")
    content = sys.stdin.buffer.read(most := 4 * MOST_CHARACTERS + 4)
    return os.fsdecode(content) if len(content) == most else files.decode(content, "stdin")


@click.command(context_settings=TAKES_TEXT)
@click.argument("text")
@click.option("--section", metavar="NAME", required=True, help="Where in the contract it belongs.")
@click.option("--why", metavar="TEXT", required=True, help="What came up that needs it.")
@click.option("--verify", metavar="TEXT", required=True, help="How to check it against the code.")
@kind_option
def propose(text: str, section: str, why: str, verify: str, kind: Kind) -> None:
    """Suggest a rule, by adding an entry to the pending file.

    TEXT is the rule as the contract should give it. `-` reads it from stdin.
    """
    text, source = text_from(text), str(current_caller())
    with inbox.opened(current_repo(), kind) as box:
        number = inbox.propose(box, source, section=section, text=text, why=why, verify=verify)
    click.echo(f"Added entry {number} to {printable(box.contract.pending_path)}.")


@click.command()
@click.option("--adopt", metavar="N", type=int, multiple=True, help="Take entry N as it is.")
@click.option(
    "--modify", metavar="N TEXT", type=(int, str), multiple=True, help="Take it reworded."
)
@click.option("--defer", metavar="N", type=int, multiple=True, help="Leave it pending.")
@click.option("--reject", metavar="N", type=int, multiple=True, help="Turn it down.")
@click.option("--section", metavar="N NAME", type=(int, str), multiple=True, help="File it there.")
@click.option("--approve", is_flag=True, help="Apply the plan that was shown. For a person only.")
@kind_option
@json_option
def sync(
    adopt: tuple[int, ...],
    modify: tuple[tuple[int, str], ...],
    defer: tuple[int, ...],
    reject: tuple[int, ...],
    section: tuple[tuple[int, str], ...],
    approve: bool,
    kind: Kind,
    as_json: bool,
) -> None:
    """List the pending entries, decide them, and show the plan.

    A reconciler, an architect or a person decides. Each option can be repeated, and decisions add
    up over several calls. The contract stays as it is until a person runs this with --approve.
    """
    plain: dict[Verdict, tuple[int, ...]] = {"adopt": adopt, "defer": defer, "reject": reject}
    decisions = [Decision(number, verdict) for verdict in plain for number in set(plain[verdict])]
    decisions += [Decision(number, "modify", text_from(text)) for number, text in modify]
    if twice := [number for number, n in Counter(it.number for it in decisions).items() if n > 1]:
        raise UsageError(f"entry {twice[0]} is given two decisions")
    decisions += [Decision(number, None, section=name) for number, name in section]
    repo, caller = current_repo(), current_caller()
    if approve:
        require_person()
        if decisions:
            raise UsageError("decide first; --approve alone then applies the plan that was shown")
        _approve(repo, kind, as_json)
        return
    decides = _decides(repo, kind)
    if decisions and not decides:
        raise RemitError(
            f"a {reviewing.role_for('reconciler', kind)}, an architect or a person decides "
            f"entries, and you are {caller}. To read them: {Contract(kind).command('sync')}"
        )
    asks = caller.is_person and sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    if asks and not decisions:
        _ask(repo, kind)
    with inbox.opened(repo, kind) as box:
        syncing.decide(box, decisions)
        listed, plan = syncing.listing(box), syncing.plan(box)
        if decides:
            syncing.note_shown(box, plan, caller)
        box.save()
    if as_json:
        print_json({"entries": [it.as_json() for it in listed], "plan": plan and plan.as_json()})
        return
    for entry in listed:
        click.echo("\n".join([*_lines(entry), ""]))
    _print_plan(plan)
    command = box.contract.command("sync")
    if not listed:
        hint(f"Nothing is pending in {printable(box.contract.pending_path)}.")
    elif decides and not all(it.slot.verdict for it in listed):
        hint(f"To decide: {command} [--adopt N] [--modify N TEXT] [--defer N] [--reject N]")
    if plan and asks and click.confirm("Apply and approve this plan?"):
        _approve(repo, kind, as_json, again=False)
    elif plan:
        hint(f"Nothing has changed yet. To apply this plan, a person runs: {command} --approve")


def _decides(repo: Repo, kind: Kind) -> bool:
    caller = current_caller()
    roles = [reviewing.role_for(role, kind) for role in ("reconciler", "architect")]
    return caller.is_person or Access(repo.main, caller).role in roles


def _ask(repo: Repo, kind: Kind) -> None:
    """No lock is held while a person thinks, and each answer is kept at once."""
    with inbox.opened(repo, kind) as box:
        undecided = [it for it in syncing.listing(box) if not it.slot.clears]
        box.save()
    for listed in undecided:
        click.echo("\n".join(_lines(listed)))
        verdict = click.prompt("Decision", "defer", type=click.Choice(get_args(Verdict), False))
        reworded = verdict == "modify" or (verdict == "adopt" and not listed.entry["text"])
        text = click.prompt("New text") if reworded else ""
        homeless = verdict in ("adopt", "modify") and not listed.section
        section = click.prompt("Section") if homeless else ""
        decision = Decision(listed.slot.number, "modify" if reworded else verdict, text, section)
        with inbox.opened(repo, kind) as box:
            syncing.decide(box, [decision])
            box.save()
        click.echo()


def _approve(repo: Repo, kind: Kind, as_json: bool, *, again: bool = True) -> None:
    with inbox.opened(repo, kind) as box:
        plan = syncing.approve(box)
    contract = box.contract
    if as_json:
        print_json({"applied": plan and plan.as_json()})
    elif plan:
        _print_plan(plan if again else None)
        click.echo(f"Updated and approved {printable(contract.path)}.")
        made = contract.path, contract.pending_path, contract.approved_file
        paths = ["--", *made, inbox.record_path(contract)]
        git = ["git", *["-C", str(repo.main_root)] * (os.getcwd() != str(repo.main_root))]
        steps = [*git, "add", *paths], [*git, "commit", "-m", f"Sync the {kind} contract", *paths]
        hint(f"So that clones have it: {' && '.join(map(command_line, steps))}")
    else:
        click.echo("No entry is adopted, modified or rejected, so there is nothing to apply.")


def _lines(listed: Listed) -> Iterator[str]:
    slot, entry = listed.slot, listed.entry
    title = f"{slot.number}  {slot.verdict or 'undecided'}  {entry.heading}".rstrip()
    yield f"{click.style(printable(title), bold=True)}  ({printable(listed.place)})"
    fields = {label: entry[name] for name, label in LABELS.items()}
    fields |= {"Section": listed.section, "Modified to": slot.text}
    for label, value in fields.items():
        for at, line in enumerate(value.split("\n") if value else []):
            yield f"   {'  ' if at else f'{label}: '}{printable(line.expandtabs())}"
    yield from (click.style(f"   ! {printable(it)}", fg="yellow") for it in listed.warnings)


def _print_plan(plan: Plan | None) -> None:
    if plan and plan.has_unapproved_edit:
        click.echo("The contract has text that is not approved yet. This plan approves that too.")
    for line in plan.diff if plan else []:
        click.secho(printable(line.expandtabs()), fg=_COLOURS.get(line[:1]))


@click.command()
@click.option(
    "--approve", is_flag=True, help="Hand out the list that was shown. For a person only."
)
@kind_option
@json_option
def align(approve: bool, kind: Kind, as_json: bool) -> None:
    """Sort the findings on older code into one change list by owner.

    Those are the findings of `remit review add --older`. They keep no gate red until a person runs
    this with --approve, which hands each owner its part.
    """
    repo, caller = current_repo(), current_caller()
    if approve:
        require_person()
    with inbox.opened(repo, kind) as box:
        changes = reviewing.hand_out(box) if approve else reviewing.show_changes(box, caller)
    parts = {str(owner): part for owner, part in changes.by_owner.items()}
    if as_json:
        tenure = Tenure(repo.main)
        owners = {name: [findings.as_json(it, tenure) for it in parts[name]] for name in parts}
        unowned = [findings.as_json(it, tenure) for it in changes.unowned]
        print_json({"approved": approve, "owners": owners, "unowned": unowned})
        return
    for name, part in [*parts.items(), ("Nobody owns these", changes.unowned)]:
        if part:
            click.secho(f"{name}: {count(len(part), 'change')}", bold=True)
            click.echo("".join(f"  {it}\n" for it in part))
    if changes.unowned:
        hint("What nobody owns stays on the list. To give it an owner: remit assign SESSION PATH")
    if not (parts or changes.unowned):
        hint("No finding on older code is waiting. To add one: remit review add --older")
    elif parts and approve:
        click.echo(f"Handed out to {', '.join(parts)}, whose gates are red until this is resolved.")
    elif parts:
        hint(
            f"To hand each owner its part, a person runs: {box.contract.command('align')} --approve"
        )
