"""What hook.sh calls, with git's process id first.

`prepare STAGE [UPDATE...]`, then `plain`, `masked` or `narrowed` with `STAGE HOOK ARGUMENT...`.
"""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from remit import foreground
from remit.errors import RemitError
from remit.githooks.evidence import work_of
from remit.githooks.scripts import READY, REFUSED
from remit.githooks.wiring import repair
from remit.launch import Request
from remit.repo import Repo
from remit.sessions import callers

# At any other stage, what is staged is not what the hook is about, and may be a peer's.
_STAGES_ABOUT_THE_INDEX = ("pre-commit", "pre-merge-commit")


def prepare(repo: Repo, pid: str, stage: str) -> int:
    try:
        repair(repo)
    except RemitError as error:
        print(f"remit: {error}", file=sys.stderr)
    return 0 if _allows(repo, pid, stage, warn=True) else REFUSED


def check_transaction(repo: Repo, pid: str, updates: Sequence[str]) -> int:
    from remit.githooks.transaction import check_updates

    if refusal := check_updates(repo, callers.of_process(repo.env, repo), pid, updates):
        print(refusal, file=sys.stderr)
    return REFUSED if refusal else 0


def run_hook(repo: Repo, pid: str, stage: str, command: list[str], how: str) -> int:
    """Run the user's hook, and judge the commit again if it, or a peer, has staged more."""
    foreground.current.insist()
    before = repo.committing_git.index_entries()
    if how == "plain":
        status = _run(command, repo.env)
    else:
        status = _run_masked(repo, stage, command, narrow=how == "narrowed")
    if status:
        return status
    return 0 if repo.committing_git.index_entries() == before or _allows(repo, pid, stage) else 1


def _run_masked(repo: Repo, stage: str, command: list[str], *, narrow: bool) -> int:
    from remit.githooks.mask import masked_index

    with masked_index(repo, show_staged=stage in _STAGES_ABOUT_THE_INDEX, narrow=narrow) as index:
        status = _run(command, index.env)
        if changes := index.changes():
            if not _allows(replace(repo, env=index.env), None, stage):
                return 1
            index.apply(changes)
        return status


def _allows(repo: Repo, pid: str | None, stage: str, *, warn: bool = False) -> bool:
    """Judge the index. What passes is approved for git process `pid`, which need not ask again."""
    if stage in ("pre-push", "pre-rebase"):
        return _may_publish(repo)
    if stage != "pre-commit":
        return True
    from remit.githooks import gating
    from remit.guard import check_commit
    from remit.sessions import authors, holds

    caller = callers.of_process(repo.env, repo)
    with _still_index(repo) as still:
        verdict = check_commit(still, caller, work_of)
        if not (verdict.refusal or caller.is_person):
            verdict = replace(verdict, refusal=gating.refusal_of_index(still, caller))
        if pid and not (verdict.refusal or caller.is_person):
            with suppress(RemitError, OSError):
                git = still.committing_git
                head = git.resolve("HEAD")
                authors.approve(repo, caller, head, git.staged_changes(head), pid)
        if caller.is_person:
            with suppress(RemitError, OSError):
                holds.expect_commit(still)
    for message in filter(None, [*(verdict.warnings if warn else ()), verdict.refusal]):
        print(message, file=sys.stderr)
    return verdict.refusal is None


def _may_publish(repo: Repo) -> bool:
    from remit.effects import Publish
    from remit.guard import check_effects
    from remit.rules import Context

    context = Context(callers.of_process(repo.env, repo), str(repo.root), repo.env)
    refusal = None if context.caller.is_person else check_effects([Publish()], context).refusal
    if refusal:
        print(refusal, file=sys.stderr)
    return refusal is None


@contextmanager
def _still_index(repo: Repo) -> Iterator[Repo]:
    """The repository with a copy of its index, which no peer changes or waits for."""
    copy = repo.git_dir / f"remit-index-{os.urandom(6).hex()}"
    try:
        with suppress(FileNotFoundError):
            shutil.copy2(repo.root / repo.env.get("GIT_INDEX_FILE", repo.git_dir / "index"), copy)
        yield replace(repo, env={**repo.env, "GIT_INDEX_FILE": str(copy)})
    finally:
        copy.unlink(missing_ok=True)


def _run(command: list[str], env: Mapping[str, str]) -> int:
    # Through sh, which like git runs a script that has no `#!` line.
    hook = subprocess.Popen(["/bin/sh", "-c", '"$0" "$@"', *command], env=env, close_fds=False)
    # An interrupted framework needs the masked index until it has put its stash back.
    for interruption in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(interruption, signal.SIG_IGN)
    status = hook.wait()
    return status if status >= 0 else 128 - status


def _repo_of_hook(root: Path, env: Mapping[str, str]) -> Repo:
    # Git starts a hook at the root, and names the git directory unless that is ./.git.
    if git_dir := env.get("GIT_DIR"):
        return Repo(root, (root / git_dir).resolve(), env)
    return Repo.find(root, env)


def respond(request: Request) -> int:
    pid, action, stage, *command = request.arguments
    try:
        repo = _repo_of_hook(Path.cwd(), dict(os.environ))
        if action == "probe":
            print(READY, file=sys.stderr)
            return 0
        if stage == "reference-transaction":
            return check_transaction(repo, pid, command)
        if action == "prepare":
            return prepare(repo, pid, stage)
        return run_hook(repo, pid, stage, command, action)
    except RemitError as error:
        print(f"remit: {error}", file=sys.stderr)
        return REFUSED
