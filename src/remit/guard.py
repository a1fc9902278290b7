"""The questions that hooks ask. Each joins a reader to the rules, and fails closed."""

import os
import re
import shlex
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from remit.effects import Commit, CreateBranch, Effect, Publish, Write
from remit.errors import BrokenFileError, RemitError
from remit.identity import Caller
from remit.ownership.partition import load_settings
from remit.ownership.settings import Options
from remit.repo import Repo
from remit.rules import Context, Refusal, judge
from remit.rules.agreeing import judge_embargo
from remit.rules.committing import staged_commit
from remit.rules.refusal import Abroad
from remit.sessions import branches, presence, refusals
from remit.sessions.tenure import Tenure
from remit.text import some_of

# What still passes when the shell reader itself is broken, so that the session can look into it.
_PLAIN_READING = re.compile(
    r"\s*(cd|ls|pwd|cat|head|tail|grep|wc|git (status|diff|log|show)|remit (doctor|check|status))"
    r"(?!.*--output)( [\w ./:=,~*'\"-]*)?"
)

_Evidence = Callable[[Repo, Caller, Sequence[str]], list[str]]


@dataclass(frozen=True)
class Verdict:
    refusal: str | None = None
    warnings: tuple[str, ...] = ()
    abroad: Abroad | None = None


def check_writes(paths: Iterable[str], context: Context) -> Verdict:
    """Judge a file tool's call."""
    writes = [Write(os.path.join(context.directory, path), by_hand=True) for path in paths]
    return _decide(lambda: writes, context)


def check_command(command: str, context: Context) -> Verdict:
    """Judge a shell tool's call."""

    def read() -> list[Effect]:
        try:
            return effects_of(command, context)
        except Exception:
            if all(map(_PLAIN_READING.fullmatch, re.split(r"&&|\|", command))):
                return []
            raise

    return _decide(read, context)


def check_commit(repo: Repo, caller: Caller, work_of: _Evidence | None = None) -> Verdict:
    """Judge the commit that a git hook was called for.

    `work_of` picks the paths that hold an owner's work. Without it, a person is warned of all.
    """
    context = Context(caller, str(repo.root), repo.env)
    if not caller.is_person:
        return _decide(lambda: [staged_commit(repo)], context)
    try:
        commit = staged_commit(repo)
        if refusal := judge([commit], context):
            return Verdict(str(refusal))
        return Verdict(warnings=tuple(_warnings_for_person(commit, repo, work_of)))
    except Exception as error:
        return Verdict(warnings=(f"remit: this commit was not checked: {_cause(error)}",))


def check_effects(effects: Sequence[Effect], context: Context) -> Verdict:
    """Judge what git is about to do."""
    return _decide(lambda: effects, context)


def check_publishing(arguments: Sequence[str], context: Context) -> Verdict:
    """Judge a git command that is running, only by whether it must wait for a room's approval."""
    if not judge_embargo(context):
        return Verdict()
    effects = effects_of(shlex.join(["git", *arguments]), context)
    return check_effects([it for it in effects if isinstance(it, Publish)], context)


def effects_of(command: str, context: Context) -> list[Effect]:
    if command not in context.effects:
        context.effects[command] = _read(command, context)
    return context.effects[command]


def _read(command: str, context: Context) -> list[Effect]:
    # Imported here because a file tool's call needs no parser, and should not wait for one.
    from remit.shell import read_command

    options = Options()
    if context.home:
        # Broken settings must not stop reading. The rules report them at the first write.
        with suppress(BrokenFileError):
            options = load_settings(context.home).options
    return read_command(
        command,
        context.directory,
        context.env,
        options.programs,
        options.wrappers,
        options.lock.commands,
        options.gate.check,
    )


def failure(error: Exception) -> Refusal:
    """The refusal for a call that could not be judged."""
    remedy = "Reading still works. Tell the user. To see what is wrong: remit doctor"
    return Refusal(f"nothing may be written until this is mended: {_cause(error)}", remedy)


def _decide(read: Callable[[], Sequence[Effect]], context: Context) -> Verdict:
    try:
        effects = read()
        refusal = judge(effects, context)
    except Exception as error:
        effects, refusal = [], failure(error)
    # The verdict stands even if it cannot be noted, on a full disk or in a sandbox.
    with suppress(RemitError, OSError):
        _remember(effects, refusal, context)
    return Verdict(str(refusal), abroad=refusal.abroad) if refusal else Verdict()


def _remember(effects: Sequence[Effect], refusal: Refusal | None, context: Context) -> None:
    if context.home is None:
        return
    if not context.noted_in:
        presence.note(context.home, context.caller)
    if refusal:
        refusals.record(context.home, context.caller, refusal.summary)
        return
    for effect in effects:
        if isinstance(effect, CreateBranch) and (tree := context.guarded_tree(effect.directory)):
            branches.record(tree.repo, context.caller, effect.branch)


def _cause(error: Exception) -> str:
    if isinstance(error, RemitError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"


def _warnings_for_person(commit: Commit, repo: Repo, work_of: _Evidence | None) -> list[str]:
    tenure = Tenure(repo)
    taken: dict[Caller, list[str]] = {}
    for path in commit.paths:
        for owner in tenure.sessions_with(path):
            taken.setdefault(owner, []).append(path)
    if work_of:
        taken = {owner: work_of(repo, owner, paths) for owner, paths in taken.items()}
    return [
        f"remit: warning: this commit takes files that belong to {owner} ({some_of(paths)})."
        for owner, paths in taken.items()
        if paths
    ]
