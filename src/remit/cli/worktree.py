"""`remit worktree`: a session works apart, and lands its work through the gate."""

from dataclasses import asdict

import click

from remit.cli import completion
from remit.cli.common import (
    current_caller,
    current_repo,
    hint,
    json_option,
    print_json,
    print_table,
)
from remit.errors import RemitError, UsageError
from remit.identity import Caller, Kind
from remit.ownership.assign import check_name
from remit.repo import Repo
from remit.sessions import worktrees
from remit.sessions.worktrees import Worktree
from remit.text import command_line, count, printable, some_of
from remit.worktrees import finding, removing
from remit.worktrees.finishing import Finisher
from remit.worktrees.starting import start as start_worktree

_session_argument = click.argument("session", required=False, shell_complete=completion.sessions)


@click.group()
def worktree() -> None:
    """A session may leave out its own name. Only a person or the coordinator gives another's."""


@worktree.command()
@_session_argument
@click.option("--from", "revision", metavar="REVISION", help="Start here, and not at HEAD.")
@click.option("--branch", metavar="NAME", help="Name the new branch. The default is SESSION/work.")
def start(session: str | None, revision: str | None, branch: str | None) -> None:
    """Make a worktree under .agent-work/, set it up, and print its path."""
    repo, caller = current_repo(), current_caller()
    if session is None and caller.kind not in (Kind.NAMED, Kind.UNNAMED):
        raise UsageError("say for which session: remit worktree start SESSION")
    owner = caller if session is None else Caller(Kind.NAMED, session)
    if owner.kind is Kind.NAMED:
        check_name(owner.name)
    if owner != caller:
        finding.require_governor(repo, caller, f"you are not {owner}")
    if not repo.uses_remit:
        raise RemitError("this repository does not use remit yet. First run: remit init")
    root = start_worktree(repo, owner, hint, revision=revision, branch=branch).root
    click.echo(root)
    if owner == caller:
        hint(f"Work there from now on: {command_line(['cd', str(root)])}")
    else:
        hint(f"Start the session there: {command_line(['remit', 'run', owner.name, '--'])} COMMAND")


@worktree.command()
@_session_argument
@click.option("-m", "--message", metavar="TEXT", help="The message for what is uncommitted.")
@click.option(
    "--wait",
    type=click.FloatRange(0, 86400),
    default=3600,
    metavar="SECONDS",
    help="How long to wait for other landings. The default is an hour.",
)
def finish(session: str | None, message: str | None, wait: float) -> None:
    """Land a worktree's work, and remove it.

    It commits what is left, rebases, runs the gate, and lands exactly the checked commit.
    """
    if message is not None and not message.strip():
        raise UsageError("the commit message is empty")
    repo, caller = current_repo(), current_caller()
    tree = finding.find(repo, caller, session)
    landed = Finisher(tree, caller, hint).finish(message, wait)
    branch = printable(landed.branch)
    if landed.commits:
        click.echo(f"landed {count(landed.commits, 'commit')} on {branch}, at {landed.commit[:12]}")
    else:
        click.echo(f"nothing to land: {branch} has it all")
    if landed.removed:
        _say_removed(tree, repo, caller)


@worktree.command()
@_session_argument
@click.option("--force", is_flag=True, help="Drop work that has not landed, keeping it in a ref.")
def drop(session: str | None, force: bool) -> None:
    """Remove a worktree and its branch, without landing anything."""
    repo, caller = current_repo(), current_caller()
    _say_removed(removing.drop(repo, caller, session, force=force, say=hint), repo, caller)


@worktree.command("list")
@json_option
def list_worktrees(as_json: bool) -> None:
    """Show every worktree, with its session and its work."""
    summaries = [finding.summarize(tree) for tree in worktrees.all_of(current_repo())]
    if as_json:
        print_json(list(map(asdict, summaries)))
    elif not summaries:
        hint("There is no worktree. To make one: remit worktree start SESSION")
    else:
        rows = (
            [
                it.session or "(nobody)",
                it.branch or "(detached)",
                str(it.commits),
                "(folder deleted)" if it.missing else some_of(it.uncommitted) or "-",
                it.path,
            ]
            for it in summaries
        )
        print_table(rows, ["SESSION", "BRANCH", "COMMITS", "UNCOMMITTED", "PATH"])


def _say_removed(tree: Worktree, here: Repo, caller: Caller) -> None:
    click.echo(f"removed {printable(str(tree.repo.root))}")
    if here == tree.repo or tree.owner == caller:
        hint(f"Go on in the shared tree: {command_line(['cd', str(here.main_root)])}")
