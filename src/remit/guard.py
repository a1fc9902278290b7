"""The questions that hooks ask. Each joins a reader to the rules, and fails closed."""

import os
import re
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from remit.effects import Commit, Effect, Write
from remit.errors import BrokenFileError, RemitError
from remit.identity import Caller
from remit.ownership.partition import Partition
from remit.repo import Repo
from remit.rules import Context, Refusal, judge
from remit.text import some_of

# What still passes when the shell reader itself is broken, so that the session can look into it.
_PLAIN_READING = re.compile(
    r"\s*(cd|ls|pwd|cat|head|tail|grep|wc|git (status|diff|log|show)|remit (doctor|check|status))"
    r"(?!.*--output)( [\w ./:=,~*'\"-]*)?"
)


@dataclass(frozen=True)
class Verdict:
    refusal: str | None = None
    warnings: tuple[str, ...] = ()


def check_writes(paths: Iterable[str], context: Context) -> Verdict:
    writes = [Write(os.path.join(context.directory, path)) for path in paths]
    return _failing_closed(lambda: judge(writes, context))


def check_command(command: str, context: Context) -> Verdict:
    def decide() -> Refusal | None:
        try:
            effects = _read(command, context)
        except Exception:
            if all(map(_PLAIN_READING.fullmatch, re.split(r"&&|\|", command))):
                return None
            raise
        return judge(effects, context)

    return _failing_closed(decide)


def check_commit(repo: Repo, caller: Caller) -> Verdict:
    """Judge the commit that a git hook was called for."""
    warnings: list[str] = []

    def decide() -> Refusal | None:
        commit = Commit(str(repo.root), tuple(_authored_paths(repo)))
        if refusal := judge([commit], Context(caller, str(repo.root), repo.env)):
            return refusal
        if caller.is_person:
            warnings.extend(_warnings_for_person(commit, repo))
        return None

    def decide_for_person() -> Refusal | None:
        try:
            return decide()
        except Exception as error:
            warnings.append(f"remit: this commit was not checked: {_cause(error)}")
            return None

    verdict = _failing_closed(decide_for_person if caller.is_person else decide)
    return Verdict(verdict.refusal, tuple(warnings))


def failure(error: Exception) -> Refusal:
    """The refusal for a call that could not be judged."""
    remedy = "Reading still works. Tell the user, who can see the cause with: remit check"
    if not isinstance(error, BrokenFileError):
        remedy = "Reading still works. Tell the user."
    return Refusal(f"nothing may be written until this is mended: {_cause(error)}", remedy)


def _failing_closed(decide: Callable[[], Refusal | None]) -> Verdict:
    try:
        refusal = decide()
    except Exception as error:
        refusal = failure(error)
    return Verdict(str(refusal) if refusal else None)


def _cause(error: Exception) -> str:
    if isinstance(error, RemitError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"


def _read(command: str, context: Context) -> list[Effect]:
    # Imported here because a file tool's call needs no parser, and should not wait for one.
    from remit.shell import read_command

    return read_command(command, context.directory, context.env)


def _authored_paths(repo: Repo) -> list[str]:
    """What is being committed, less what a merge brings in by itself."""
    git, base = repo.committing_git, None
    if (repo.git_dir / "MERGE_HEAD").exists():
        merge = ["merge-tree", "--write-tree", "--allow-unrelated-histories", "HEAD", "MERGE_HEAD"]
        base = git.run(*merge, ok=(0, 1)).partition("\n")[0]
    return git.staged_paths(base)


def _warnings_for_person(commit: Commit, repo: Repo) -> list[str]:
    partition = Partition.load(repo)
    taken: dict[str, list[str]] = {}
    for path in commit.paths:
        for owner in partition.owners(path):
            taken.setdefault(owner, []).append(path)
    return [
        f"remit: warning: this commit takes files that belong to {owner} ({some_of(paths)})."
        for owner, paths in taken.items()
    ]
