"""Which branches are a session's own: those that it made, and those named after it."""

import os

from remit import state
from remit.identity import Caller, Kind
from remit.repo import Repo


def record(repo: Repo, caller: Caller, branch: str) -> None:
    """The caller is about to create `branch`."""
    if repo.git.resolve(f"refs/heads/{branch}") is None:
        state.execute(repo, "REPLACE INTO branches VALUES (?, ?)", os.fsencode(branch), caller.key)


def is_own(repo: Repo, caller: Caller, branch: str) -> bool:
    makers = state.query(repo, "SELECT session FROM branches WHERE name = ?", os.fsencode(branch))
    if makers:
        return (caller.key,) in makers
    return caller.kind is Kind.NAMED and caller.name in branch.split("/")[:-1]
