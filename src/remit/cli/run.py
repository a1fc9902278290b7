import os
import signal
import sys

import click

from remit import commits, wiring
from remit.cli import completion
from remit.cli.common import current_caller, current_directory, current_repo, hint, require_person
from remit.errors import RemitError
from remit.fence import entry, restart
from remit.identity import FENCE_VARIABLE, ORIGIN_VARIABLE, SESSION_VARIABLE, Caller, Kind
from remit.ownership.partition import Partition, unknown_session
from remit.repo import Repo
from remit.runtimes import RUNTIMES
from remit.sessions import names, worktrees
from remit.text import command_line, quote


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option(
    "--fence/--no-fence",
    default=None,
    help="Make other sessions' paths read-only (Linux). The default is `fence` in remit.toml.",
)
@click.argument("session", shell_complete=completion.sessions)
@click.argument("command", metavar="-- COMMAND...", nargs=-1, type=click.UNPROCESSED)
def run(fence: bool | None, session: str, command: tuple[str, ...]) -> None:
    """The command, and all that it starts, may write only the session's remit.

    For example: remit run billing -- claude
    """
    command = command[1:] if command[:1] == ("--",) else command
    if not command:
        raise click.UsageError("Give a command after --.")
    nested = current_caller() == Caller(Kind.NAMED, session)
    if not nested:
        require_person()
    repo = current_repo()
    partition = Partition.load(repo)
    worktree = worktrees.started_for(repo, Caller(Kind.NAMED, session))
    known = session in partition.allowlists or session in partition.settings.options.roles
    if not (known or worktree):
        assign = command_line(["remit", "assign", session])
        raise RemitError(f"{unknown_session(repo, session)}\nTo make one: {assign} PATH…")
    if not repo.install_record.exists():
        hint("remit: warning: nothing guards this session until you run: remit init")
    if worktree and worktree.exists and worktree.repo != repo:
        repo = _move_to(worktree.repo, repo)
    fenced = partition.settings.options.fence if fence is None else fence
    if not nested:
        wiring.reinstate(repo)
        names.launch(repo, session)
        restart.note_launch(repo, session, fenced=fenced)
    env = _environment(repo, session)
    if repo.is_linked_worktree:
        from remit.gate.environment import with_own_virtualenv  # Slow to import, and seldom needed.

        env = with_own_virtualenv(repo, env)
    if fenced and not (nested and env.get(FENCE_VARIABLE)):
        env = entry.enter(repo, session, current_directory(), env)
    for runtime in RUNTIMES.values():
        command = tuple(runtime.launch_command(list(command)))
    _become(command, env)


def _move_to(tree: Repo, repo: Repo) -> Repo:
    same_folder = tree.root / repo.relative(os.path.realpath(current_directory()))
    folder = same_folder if same_folder.is_dir() else tree.root
    os.chdir(folder)
    os.environ["PWD"] = str(folder)
    hint(f"remit: starting in the session's worktree: {quote(str(folder))}")
    return tree


def _environment(repo: Repo, session: str) -> dict[str, str]:
    return {
        **os.environ,
        **commits.session_environment(repo, os.environ),
        SESSION_VARIABLE: session,
        ORIGIN_VARIABLE: str(repo.main_root),
    }


def _become(command: tuple[str, ...], env: dict[str, str]) -> None:
    # Python ignores these for itself, and the command would inherit that.
    for ignored in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, env)
    except OSError as error:
        hint(f"remit: cannot run {quote(command[0])}: {error.strerror}")
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
