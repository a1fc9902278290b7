import os
import re
from dataclasses import replace
from typing import get_args

import click

from remit.cli import completion
from remit.cli.common import (
    current_caller,
    current_directory,
    current_repo,
    hint,
    json_option,
    kind_option,
    print_json,
    print_table,
)
from remit.cli.proposals import TAKES_TEXT, text_from
from remit.contracts import approval, inbox, reviewing
from remit.contracts.markdown import clean, one_line
from remit.errors import UsageError
from remit.ownership.arguments import path_for
from remit.ownership.contracts import KINDS, Kind
from remit.repo import Repo
from remit.sessions import findings
from remit.sessions.findings import Bucket, Finding
from remit.sessions.tenure import Tenure
from remit.text import printable

_PLACE = re.compile(r"(.+?):([1-9]\d{0,8})(?:[-:]\d+)?", re.DOTALL)


@click.group()
def review() -> None:
    """\b
    blocking   The code is broken. Its owner's gate stays red.
    violation  The code breaks the contract. Its owner's gate stays red.
    drift      The contract is out of date. This becomes a pending entry.
    pattern    An idea that is worth adopting. This becomes a pending entry.
    """


@review.command(context_settings=TAKES_TEXT)
@click.argument("bucket", metavar="BUCKET", type=click.Choice(get_args(Bucket), False))
@click.argument("text")
@click.option("--path", "place", metavar="PATH[:LINE]", help="Where it is. This gives the owner.")
@click.option("--section", metavar="NAME", help="The section of the contract that it concerns.")
@click.option(
    "--owner",
    metavar="SESSION",
    shell_complete=completion.sessions,
    help="Whose it is, whatever the path says.",
)
@click.option("--older", is_flag=True, help="The code predates the rule: keep it for `align`.")
@click.option("--why", metavar="TEXT", help="For drift or a pattern: why the entry is needed.")
@click.option("--verify", metavar="TEXT", help="For drift or a pattern: how to check it.")
@kind_option
@json_option
def add(
    bucket: Bucket,
    text: str,
    place: str | None,
    section: str | None,
    owner: str | None,
    older: bool,
    why: str | None,
    verify: str | None,
    kind: Kind,
    as_json: bool,
) -> None:
    """Record a finding: blocking, violation, drift or pattern.

    For drift or a pattern, TEXT is the rule to put into the contract. `-` reads it from stdin.
    """
    repo, is_red = current_repo(), bucket in ("blocking", "violation")
    if is_red and (why or verify):
        raise UsageError("--why and --verify are for drift and patterns; put that into the text")
    path, line = ("", None) if place is None else _place(place, repo)
    draft = Finding(0, bucket, clean(text_from(text), "the text"), current_caller(), kind=kind)
    draft = replace(
        draft, path=path, line=line, section=inbox.section_name(section) if section else ""
    )
    if not is_red:
        with inbox.opened(repo, kind) as box:
            finding = reviewing.add_as_entry(box, draft, why, verify)
        outcome = f"is now an entry in {printable(box.contract.pending_path)}."
    else:
        if older:
            align = approval.find(repo, kind).command("align")
            draft = replace(draft, state="older")
        whose = (
            reviewing.session_called(repo, owner) if owner else reviewing.first_owner(repo, draft)
        )
        finding = reviewing.add(repo, replace(draft, given_to=whose, pinned=bool(owner)))
        if older:
            outcome = f"keeps no gate red until a person approves: {align}"
        elif whose:
            outcome = f"keeps the gate of {whose} red."
        else:
            cause = f"no one session owns {printable(path)}" if path else "it has no --path"
            outcome = f"keeps nobody's gate red, since {cause} and no --owner is given."
    if path and not os.path.lexists(repo.root / path):
        hint(f"remit: there is no {printable(path)}.")
    if as_json:
        print_json(findings.as_json(finding, Tenure(repo.main)))
    else:
        click.echo(f"Finding {finding.id} {outcome}")


@review.command("list")
@click.option("--all", "everything", is_flag=True, help="Also what is resolved or decided.")
@click.option(
    "--owner", metavar="SESSION", shell_complete=completion.sessions, help="Only this session's."
)
@click.option("--kind", type=click.Choice(KINDS), help="Only those under this contract.")
@json_option
def list_findings(everything: bool, owner: str | None, kind: Kind | None, as_json: bool) -> None:
    """Show the findings that still need somebody."""
    repo = current_repo()
    tenure, whose = Tenure(repo.main), owner and reviewing.session_called(repo, owner)
    shown = [
        it
        for it in (findings.every(repo).values() if everything else reviewing.outstanding(repo))
        if kind in (None, it.kind) and (not whose or findings.owner_of(it, tenure) == whose)
    ]
    if as_json:
        print_json([findings.as_json(it, tenure) for it in shown])
    elif shown:
        header = ["ID", "BUCKET", "STATE", "OWNER", "WHERE", "WHAT"]
        print_table([_row(it, tenure) for it in shown], header)
    else:
        hint("There are no findings." if everything else "No finding is open.")


@review.command()
@click.argument("numbers", metavar="ID...", type=int, nargs=-1, required=True)
@click.option("--mended", is_flag=True, help="As the owner: ask for another look.")
@click.option("--reopen", is_flag=True, help="It is not mended after all.")
@click.option("--kind", type=click.Choice(KINDS), hidden=True, expose_value=False)
def resolve(numbers: tuple[int, ...], mended: bool, reopen: bool) -> None:
    """Close findings. For an evaluator, a person or their author, but never their owner."""
    if mended and reopen:
        raise UsageError("--mended and --reopen do not go together")
    state: findings.State = "mended" if mended else "open" if reopen else "resolved"
    for finding in reviewing.move(current_repo(), current_caller(), numbers, state):
        click.echo(f"Finding {finding.id} is {'marked as ' * mended}{state}.")
    if mended:
        ids = " ".join(map(str, numbers))
        hint(f"The gate stays red until an evaluator or the user runs: remit review resolve {ids}")


def _place(argument: str, repo: Repo) -> tuple[str, int | None]:
    directory, numbered = current_directory(), _PLACE.fullmatch(clean(argument, "--path"))
    line = None
    if numbered and not os.path.lexists(os.path.join(directory, argument)):
        argument, line = numbered[1], int(numbered[2])
    # Reviewers copy paths from git, which gives them from the root.
    if not os.path.lexists(os.path.join(directory, argument)) and (repo.root / argument).exists():
        directory = str(repo.root)
    path = path_for(argument, repo, directory)
    return path + "/" * (bool(path) and (repo.root / path).is_dir()), line


def _row(finding: Finding, tenure: Tenure) -> list[str]:
    owner = str(findings.owner_of(finding, tenure) or "-")
    what = one_line(finding.text) + f" ({finding.section})" * bool(finding.section)
    return [str(finding.id), finding.bucket, finding.state, owner, finding.place or "-", what]
