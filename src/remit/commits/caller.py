"""The one place where the commit route asks who is calling."""

from remit.identity import Caller, identify
from remit.repo import Repo


def caller_of(repo: Repo) -> Caller:
    return identify(repo.env)
