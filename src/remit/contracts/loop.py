"""The steps of working under a contract, as skills and subagent definitions."""

from collections.abc import Iterator

from remit.repo import Repo


def install(repo: Repo, kind: str) -> Iterator[str]:
    yield from ()
