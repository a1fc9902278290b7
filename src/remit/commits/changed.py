"""What `remit commit` calls: how many of the words are for `git commit`, those, then paths."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from remit.commits.routine import Committer
from remit.errors import RemitError, UsageError
from remit.git import literal
from remit.launch import Request
from remit.repo import Repo, resolve
from remit.sessions import callers
from remit.text import quote


def commit(repo: Repo, directory: str, arguments: Sequence[str], paths: Sequence[str]) -> int:
    caller = callers.of_process(repo.env, Repo.guarding(directory, repo.env))
    if caller.is_person:
        raise RemitError("this commits a session's files, and you are a person. Use: git commit")
    if not repo.uses_remit:
        raise RemitError("this repository does not use remit. Use: git commit")
    within = [_from_root(path, repo, directory) for path in paths]
    return Committer(repo, caller, repo.git.at(Path(directory))).commit_changes(arguments, within)


def _from_root(argument: str, repo: Repo, directory: str) -> str:
    path = resolve(os.path.join(directory, argument), follow=False)
    if not (argument and repo.holds(path)):
        raise UsageError(f"{quote(argument)} is not a path in this repository")
    relative = repo.relative(path)
    if not os.path.lexists(path) and not repo.git.status(literal(relative)):
        raise UsageError(f"there is no file {quote(argument)}")
    return relative


def respond(request: Request) -> int:
    count, *words = request.arguments
    try:
        if request.rest:
            return request.rest()
        repo = Repo.find(directory := os.getcwd(), dict(os.environ))
        return commit(repo, directory, words[: int(count)], words[int(count) :])
    except (RemitError, OSError) as error:
        print(f"remit: {error}", file=sys.stderr)
        return error.exit_code if isinstance(error, RemitError) else 1
