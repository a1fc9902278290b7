import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import click

from remit.checkpoints import history, restoring, wait_for_all
from remit.checkpoints.history import Version
from remit.cli import completion
from remit.cli.common import (
    current_caller,
    current_directory,
    current_repo,
    hint,
    json_option,
    print_json,
    print_table,
)
from remit.effects import Write
from remit.errors import RemitError, UsageError
from remit.identity import Caller
from remit.repo import Repo, resolve
from remit.rules import Context, judge
from remit.text import age, command_line, printable, quote


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", shell_complete=completion.files)
@click.option("--list", "listing", is_flag=True, help="List the versions, and change nothing.")
@click.option("--diff", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--version", "number", type=int, metavar="N", help="Take this version of the list.")
@click.option("--undo", is_flag=True, help="Take what the last restore replaced.")
@json_option
def restore(
    paths: tuple[str, ...], listing: bool, diff: bool, number: int | None, undo: bool, as_json: bool
) -> None:
    """A folder stands for the files in it that have lost uncommitted work."""
    repo, listing = current_repo(), listing or as_json
    if (listing and (diff or undo or number is not None)) or (undo and number is not None):
        raise UsageError("choose one of --list, --version and --undo; a list has no --diff")
    if not (paths or listing):
        raise UsageError("name a file or a folder. To see what is kept: remit restore --list")
    if paths:
        # A worktree's files have their own versions, wherever they are named from.
        first = resolve(os.path.join(current_directory(), paths[0]), follow=False)
        tree = Repo.guarding(os.path.dirname(first) if os.path.islink(first) else first, os.environ)
        repo = tree if tree and tree.common_dir == repo.common_dir else repo
    names = [_from_root(path, repo) for path in paths] or [""]
    wait_for_all(repo)
    found = {name: history.beneath(repo, name) for name in names}
    versions = sorted({version for some in found.values() for version in some}, reverse=True)
    if listing:
        _list(versions, as_json)
        return
    for name, some in found.items():
        if not some:
            raise RemitError(f"there is no checkpoint of {printable(name or '.')}")
    steps = restoring.plan(repo, _choose(repo, versions, names, number, undo))
    if not steps:
        hint("Nothing to restore. For an earlier version, give --version a number from this list:")
        hint(f"  {command_line(['remit', 'restore', '--list', '--', *paths])}")
    elif diff:
        for step in steps:
            lines = os.fsdecode(restoring.diff(repo, step)).split("\n")[:-1]
            click.echo("\n".join("\t".join(map(printable, line.split("\t"))) for line in lines))
    else:
        _apply(repo, _permitted(repo, steps, names))


def _from_root(path: str, repo: Repo) -> str:
    resolved = resolve(os.path.join(current_directory(), path), follow=False)
    if not path or not repo.holds(resolved):
        raise UsageError(f"{quote(path)} is not in the repository")
    return repo.relative(resolved)


def _choose(
    repo: Repo, versions: Sequence[Version], names: Sequence[str], number: int | None, undo: bool
) -> list[Version]:
    if number is not None:
        if chosen := [version for version in versions if version.id == number]:
            return chosen
        raise RemitError(f"there is no version {number} of {', '.join(map(printable, names))}")
    choices = (
        restoring.replaced(some) if undo else restoring.last_good(repo, some, named=path in names)
        for path, some in sorted(restoring.by_file(versions).items())
    )
    return list(filter(None, choices))


def _permitted(
    repo: Repo, steps: list[restoring.Step], names: Sequence[str]
) -> list[restoring.Step]:
    """In a folder, a session passes over the files of others."""
    context = Context(current_caller(), current_directory(), os.environ)
    if context.caller.is_person:
        return steps
    permitted, refusal = [], None
    for step in steps:
        path = step.version.path
        if not (found := judge([Write(str(repo.root / path), replaces_link=True)], context)):
            permitted.append(step)
        elif (refusal := found) and path in names:
            permitted = []
            break
        else:
            hint(f"left {printable(path)} alone: it is not yours")
    if not permitted:
        raise RemitError(str(refusal).removeprefix("remit: "))
    return permitted


def _apply(repo: Repo, steps: Sequence[restoring.Step]) -> None:
    restoring.restore(repo, current_caller(), steps)
    for version, wanted, _ in steps:
        verb = "restored" if wanted.mode else "deleted"
        when = age(time.time() - version.time)
        click.echo(f"{verb} {printable(version.path)} (version {version.id}, {when} ago)")
    paths = [os.path.relpath(repo.root / step.version.path, current_directory()) for step in steps]
    hint(f"To undo: {command_line(['remit', 'restore', '--undo', '--', *paths])}")


def _list(versions: Sequence[Version], as_json: bool) -> None:
    if as_json:
        print_json([_described(version) for version in versions])
    elif not versions:
        hint("No checkpoints.")
    else:
        header = ["VERSION", "AGE", "STANDING", "BYTES", "KEPT FOR", "WHEN", "PATH"]
        print_table(map(_row, versions), header)


def _row(version: Version) -> list[str]:
    size = str(version.size) if version.mode else "no file"
    facts = [str(version.id), age(time.time() - version.time), version.standing, size]
    return [*facts, str(Caller.from_key(version.session)), version.reason, version.path]


def _described(version: Version) -> dict[str, object]:
    return {
        "version": version.id,
        "path": version.path,
        "time": datetime.fromtimestamp(version.time, UTC).isoformat(timespec="seconds"),
        "standing": version.standing,
        "session": Caller.from_key(version.session).name or None,
        "reason": version.reason,
        "mode": f"{version.mode:o}" if version.mode else None,
        "object": version.oid or None,
        "bytes": version.size,
    }
