"""The run lock: one run at a time in the test environment."""

from collections.abc import Mapping
from importlib import import_module
from typing import cast

from remit.errors import RemitError
from remit.lock import local
from remit.lock.local import prepare, tidy
from remit.lock.record import DEFAULT, RUNS_VARIABLE, Holder
from remit.lock.turns import BackEnd, Request, Turn, check_name
from remit.repo import Repo

__all__ = [
    "DEFAULT",
    "Holder",
    "Request",
    "Turn",
    "acquire",
    "blocker",
    "environment",
    "held",
    "holder",
    "local",
    "prepare",
    "tidy",
]


def acquire(repo: Repo, request: Request) -> Turn | None:
    """Take the lock or raise BusyError. None if the caller's own run already holds it."""
    return _back_end(repo).acquire(repo, request)


def holder(repo: Repo, name: str = DEFAULT) -> Holder | None:
    """Who is using the resource. Clears what a killed run left behind."""
    check_name(name)
    return _back_end(repo).holder(repo, name)


def blocker(repo: Repo, name: str = DEFAULT) -> Holder | None:
    """The holder, unless the caller, known by `repo.env`, is part of the holder's own run."""
    found = holder(repo, name)
    return None if found and found.encloses(repo.env) else found


def held(repo: Repo) -> list[Holder]:
    """The holder of every name that has one."""
    return _back_end(repo).held(repo)


def environment(turn: Turn | None, env: Mapping[str, str]) -> dict[str, str]:
    """`env`, marked so that processes which have it count as part of this turn's run."""
    if not turn:
        return dict(env)
    return {**env, RUNS_VARIABLE: f"{env.get(RUNS_VARIABLE, '')} {turn.holder.run}".strip()}


def _back_end(repo: Repo) -> BackEnd:
    if not repo.env.get("REMIT_LOCK_URL"):
        return local
    try:
        import_module("psycopg")
    except ImportError:
        raise RemitError(
            "REMIT_LOCK_URL is set, but psycopg cannot be imported. Nothing ran.\n"
            "Install remit with its PostgreSQL extra, remit[postgres]."
        ) from None
    return cast(BackEnd, import_module("remit.lock.postgres"))
