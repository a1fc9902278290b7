"""The four checks for any runtime or script: silent with exit 0, or a reason and exit 2."""

import os
import sys
from collections.abc import Callable

from remit import admission, guard, lock
from remit.errors import RemitError
from remit.guard import Verdict
from remit.launch import Request
from remit.repo import Repo
from remit.rules import Context, Refusal
from remit.sessions import callers
from remit.text import command_line

REFUSED = 2


def respond(request: Request) -> int:
    name, *arguments = request.arguments
    check = _CHECKS[name]
    if arguments in (["-h"], ["--help"]):
        print(check.__doc__)
        return 0
    try:
        verdict = check(arguments[1:] if arguments[:1] == ["--"] else arguments)
    except RemitError as error:
        verdict = Verdict(f"remit: {error}")
    except Exception as error:
        verdict = Verdict(str(guard.failure(error)))
    for message in filter(None, [*verdict.warnings, verdict.refusal]):
        print(message, file=sys.stderr)
    return REFUSED if verdict.refusal else 0


def check_file_ownership(paths: list[str]) -> Verdict:
    """usage: check-file-ownership PATH…  (may this session write these files?)"""
    if not paths or not all(paths):
        return Verdict(check_file_ownership.__doc__)
    return _admit(None, paths)


def check_command(words: list[str]) -> Verdict:
    """usage: check-command COMMAND  (may this session run this shell text?)"""
    if not words:
        return Verdict(check_command.__doc__)
    command = words[0] if len(words) == 1 else command_line(words)
    return _admit(command, [])


def check_staged(_: list[str]) -> Verdict:
    """usage: check-staged  (may the caller commit what is staged?)"""
    caller = callers.of_process(os.environ, Repo.guarding(os.getcwd(), os.environ))
    return guard.check_commit(Repo.find(os.getcwd(), os.environ), caller)


def check_run_lock(_: list[str]) -> Verdict:
    """usage: check-run-lock  (is the test environment free?)"""
    holder = lock.blocker(Repo.governing(os.getcwd(), os.environ))
    if holder is None:
        return Verdict()
    problem = f"the test environment is in use by {holder}."
    return Verdict(str(Refusal(problem, "Try again when it is free: remit lock status")))


def _admit(command: str | None, writes: list[str]) -> Verdict:
    caller = callers.of_agent_process(os.environ, Repo.guarding(os.getcwd(), os.environ))
    context = Context(caller, os.getcwd(), os.environ)
    verdict = admission.admit(command, writes, context)
    if not verdict.abroad:
        return verdict
    from remit.rooms.offers import with_offer

    return with_offer(verdict, context)


_CHECKS: dict[str, Callable[[list[str]], Verdict]] = {
    "check-file-ownership": check_file_ownership,
    "check-command": check_command,
    "check-staged": check_staged,
    "check-run-lock": check_run_lock,
}
