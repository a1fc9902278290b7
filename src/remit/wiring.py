"""Installing remit in one clone, and taking it out again."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress

from remit import checkpoints, exclude, files, githooks, lock
from remit.errors import RemitError
from remit.launch import python_command
from remit.repo import AGENT_WORK, Repo
from remit.runtimes import RUNTIMES, Runtime
from remit.runtimes.settings_file import read_json
from remit.text import command_line

RECORD_VERSION = 1


def install(repo: Repo, runtimes: Sequence[Runtime]) -> Iterator[str]:
    """Says each step as it is done, so that a failure leaves no doubt about the earlier ones."""
    _require_startable(repo)
    exclude.add(repo, f"/{AGENT_WORK}/")
    lock.prepare(repo)
    yield from githooks.install(repo)
    names = sorted({runtime.name for runtime in [*wired_runtimes(repo), *runtimes]})
    record = {"version": RECORD_VERSION, "runtimes": names}
    files.replace(repo.install_record, json.dumps(record) + "\n")
    for runtime in runtimes:
        yield runtime.install(repo)


def gaps(repo: Repo) -> list[str]:
    """What `init` wired that would not run now, as after `git clean -fdx` or `husky init`."""
    if not repo.install_record.exists():
        return []
    lost = [runtime.title for runtime in wired_runtimes(repo) if not runtime.is_installed(repo)]
    return lost if githooks.is_installed(repo) else ["git", *lost]


def reinstate(repo: Repo) -> None:
    """Close those gaps."""
    githooks.reinstate(repo)
    for runtime in wired_runtimes(repo):
        if not runtime.is_installed(repo):
            runtime.install(repo)


def uninstall(repo: Repo) -> Iterator[str]:
    """A settings file that cannot be read holds up no other step."""
    problems = []
    for runtime in RUNTIMES.values():
        try:
            yield from filter(None, [runtime.uninstall(repo)])
        except RemitError as error:
            problems.append(str(error))
    yield from githooks.uninstall(repo)
    if problems:
        raise RemitError("\n".join([*problems, "Mend that, and run `remit uninstall` again."]))
    exclude.remove(repo)
    repo.install_record.unlink(missing_ok=True)
    yield from filter(None, [checkpoints.farewell(repo)])
    _clear_state(repo)
    if any(entry.name != checkpoints.FOLDER for entry in repo.state_dir.glob("*")):
        yield f"kept {repo.state_dir}, which has hooks of yours or a run lock in use"


def wired_runtimes(repo: Repo) -> list[Runtime]:
    names = read_json(repo.install_record).get("runtimes", [])
    return [runtime for runtime in RUNTIMES.values() if runtime.name in names]


def _require_startable(repo: Repo) -> None:
    command = python_command("remit", "--version")
    if subprocess.run(command, env=repo.env, capture_output=True).returncode:
        raise RemitError(
            f"hooks could not start remit: `{command_line(command)}` fails. "
            "Install it with pip or pipx, and not through PYTHONPATH."
        )


def _clear_state(repo: Repo) -> None:
    # A run that holds the lock keeps its file: a second file would be a second lock.
    if lock.local.held(repo):
        return
    for entry in repo.state_dir.glob("*"):
        if not entry.is_dir():
            entry.unlink()
        elif entry.name not in (*githooks.FOLDERS_OF_USERS_HOOKS, checkpoints.FOLDER):
            shutil.rmtree(entry)
    with suppress(OSError):
        repo.state_dir.rmdir()
