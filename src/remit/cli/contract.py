import difflib
import os
import sys

import click

from remit.cli.common import (
    current_caller,
    current_repo,
    hint,
    json_option,
    kind_option,
    print_json,
    print_table,
    require_person,
)
from remit.cli.proposals import align, propose, sync
from remit.contracts import approval, loop
from remit.errors import RemitError
from remit.ownership.arguments import path_for
from remit.ownership.contracts import Contract, Kind, with_lf
from remit.ownership.partition import Partition
from remit.repo import Repo
from remit.rules.access import Access
from remit.rules.tampering import may_start_contract
from remit.text import command_line, printable

_MEANINGS: dict[approval.State, str] = {
    "unapproved": "builders wait for `{approve}`",
    "approved": "",
    "edited": "builders follow the last approved text until `{approve}`",
    "deleted": "builders follow the last approved text; `{init}` brings it back",
}


@click.group()
def contract() -> None:
    """Until a person has approved a contract, builders write no code."""


@contract.command()
@kind_option
@click.option("--folder", type=click.Path(file_okay=False), help="Keep it here, not at the root.")
def init(kind: Kind, folder: str | None) -> None:
    """Start a contract from an outline, or adopt the one that is there.

    For a person, the coordinator or the architect.
    """
    repo = current_repo()
    if not may_start_contract(Access(repo, current_caller()), kind):
        require_person()
    if not repo.uses_remit:
        raise RemitError("nothing would enforce a contract here yet. First run: remit init")
    place = None if folder is None else path_for(folder, repo, os.getcwd())
    started, made = approval.start(repo, kind, place)
    for path in started.path, started.pending_path:
        click.echo(f"{'created' if path in made else 'kept'} {printable(path)}")
    for line in loop.install(repo, kind):
        click.echo(line)
    if started.approved is None:
        hint(
            f"Builders now write no {'code' if kind == 'code' else 'tests'} until "
            f"{printable(started.path)} has its rules, and a person runs: "
            + started.command("approve")
        )


@contract.command()
@kind_option
def approve(kind: Kind) -> None:
    """Approve the contract's exact text, and show what changed. For a person only."""
    require_person()
    repo = current_repo()
    found = approval.find(repo, kind)
    content = approval.worth_approving(repo, found)
    if found.is_approved(content) and approval.is_on_record(repo, found):
        click.echo(f"{printable(found.path)} is approved already.")
        return
    _print_changes(found, content)
    with approval.lock(repo):
        approval.approve(repo, found, content)
    click.echo(f"Approved {printable(found.path)}.")
    hint(f"No session may commit the approval. So that clones have it: {_commit(repo, found)}")


@contract.command()
@kind_option
@json_option
def show(kind: Kind, as_json: bool) -> None:
    """Print the text that was last approved."""
    repo = current_repo()
    found = approval.find(repo, kind)
    if found.approved is None:
        raise RemitError(
            f"{printable(found.path)} is not approved yet. A person runs: "
            f"{found.command('approve')}"
        )
    if as_json:
        print_json({**_facts(repo, found), "text": found.approved.decode("utf-8-sig", "replace")})
        return
    sys.stdout.buffer.write(found.approved)
    if (state := approval.state_of(repo, found)) != "approved":
        hint(f"{printable(found.path)} has been {state} since. The text above is what counts.")


@contract.command()
@json_option
def status(as_json: bool) -> None:
    """Show whether each contract is approved."""
    repo = current_repo()
    contracts = Partition.load(repo).contracts.values()
    if as_json:
        print_json([_facts(repo, each) for each in contracts])
    elif contracts:
        print_table([_row(repo, each) for each in contracts])
    else:
        hint("There is no contract. To start one: remit contract init")
    for path, lost in approval.losses(repo):
        hint(f"{printable(path)} is gone. To bring it back: {lost.command('init')}")


for _command in propose, sync, align:
    contract.add_command(_command)


def _facts(repo: Repo, found: Contract) -> dict[str, str]:
    return {
        "kind": found.kind,
        "state": approval.state_of(repo, found),
        "path": found.path,
        "pending_path": found.pending_path,
        "approved_file": found.approved_file,
    }


def _row(repo: Repo, found: Contract) -> list[str]:
    state = approval.state_of(repo, found)
    meaning = _MEANINGS[state].format(approve=found.command("approve"), init=found.command("init"))
    return [found.kind, found.path, f"{state}: {meaning}" if meaning else state]


def _print_changes(found: Contract, content: bytes) -> None:
    before, after = (
        with_lf(text).decode("utf-8-sig", "replace").splitlines()
        for text in (found.approved or b"", content)
    )
    for line in difflib.unified_diff(before, after, "last approved", found.path, lineterm=""):
        click.secho(printable(line.expandtabs()), fg={"+": "green", "-": "red"}.get(line[:1]))


def _commit(repo: Repo, found: Contract) -> str:
    every = (repo.main_root / it for it in (found.approved_file, found.path, found.pending_path))
    paths = ["--", *(os.path.relpath(path) for path in every if path.exists())]
    message = f"Approve the {found.kind} contract"
    steps = ["git", "add", *paths], ["git", "commit", "-m", message, *paths]
    return " && ".join(map(command_line, steps))
