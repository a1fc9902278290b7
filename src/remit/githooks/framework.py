"""The hooks of .pre-commit-hooks.yaml: `python -m remit.githooks.framework NAME`."""

import os
import sys

from remit import lock
from remit.errors import RemitError
from remit.githooks.wiring import is_installed
from remit.guard import Verdict, check_commit
from remit.identity import Caller
from remit.ownership.check import check_partition
from remit.ownership.partition import sources
from remit.repo import Repo
from remit.sessions import callers

_NOT_WIRED = (
    "remit's git hooks are not installed in this clone, so pre-commit reverts"
    " other sessions' unstaged files during each commit.\nRun: remit init"
)


def staged(repo: Repo, caller: Caller) -> Verdict:
    verdict = check_commit(repo, caller)
    # An installed hook has given these warnings already.
    return Verdict(verdict.refusal) if is_installed(repo) else verdict


def partition(repo: Repo, _: Caller) -> Verdict:
    return Verdict("\n".join(check_partition(sources(repo), repo).messages) or None)


def run_lock(repo: Repo, caller: Caller) -> Verdict:
    try:
        holder = lock.blocker(repo)
    except RemitError as error:
        # A lock server that is down must not stop commits, which do not use the environment.
        return Verdict(warnings=(f"remit: warning: the run lock was not checked: {error}",))
    if holder is None:
        return Verdict()
    return _binding_sessions(
        f"the test environment is in use by {holder}.\nSee when it is free: remit lock status",
        caller,
    )


CHECKS = {"staged": staged, "partition": partition, "run-lock": run_lock}


def _binding_sessions(problem: str, caller: Caller) -> Verdict:
    if caller.is_person:
        return Verdict(warnings=(f"remit: warning: {problem}",))
    return Verdict(f"remit: {problem}")


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] not in CHECKS:
        print(f"usage: python -m remit.githooks.framework {'|'.join(CHECKS)}", file=sys.stderr)
        return 2
    caller = callers.of_process(os.environ, Repo.guarding(os.getcwd(), os.environ))
    try:
        repo = Repo.find(os.getcwd(), os.environ)
        verdicts = [CHECKS[arguments[0]](repo, caller)]
        if not is_installed(repo):
            verdicts.append(_binding_sessions(_NOT_WIRED, caller))
    except RemitError as error:
        verdicts = [Verdict(f"remit: {error}")]
    for verdict in verdicts:
        for message in filter(None, [*verdict.warnings, verdict.refusal]):
            print(message, file=sys.stderr)
    return int(any(verdict.refusal for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
