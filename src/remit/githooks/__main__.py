"""What hook.sh calls: `prepare STAGE`, then `plain` or `masked` with `STAGE HOOK ARGUMENT...`."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from remit.errors import RemitError
from remit.githooks.scripts import REFUSED
from remit.githooks.wiring import repair
from remit.identity import identify
from remit.repo import Repo

# At any other stage, what is staged is not what the hook is about, and may be a peer's.
_STAGES_ABOUT_THE_INDEX = ("pre-commit", "pre-merge-commit")


def prepare(repo: Repo, stage: str) -> int:
    try:
        repair(repo)
    except RemitError as error:
        print(f"remit: {error}", file=sys.stderr)
    return 0 if _allows(repo, stage, warn=True) else REFUSED


def run_hook(repo: Repo, stage: str, command: list[str], *, masked: bool) -> int:
    """Run the user's hook, and judge the commit again if it, or a peer, has staged more."""
    before = repo.committing_git.index_entries()
    if status := _run_masked(repo, stage, command) if masked else _run(command, repo.env):
        return status
    return 0 if repo.committing_git.index_entries() == before or _allows(repo, stage) else 1


def _run_masked(repo: Repo, stage: str, command: list[str]) -> int:
    from remit.githooks.mask import masked_index

    with masked_index(repo, show_staged=stage in _STAGES_ABOUT_THE_INDEX) as index:
        status = _run(command, index.env)
        if changes := index.changes():
            if not _allows(replace(repo, env=index.env), stage):
                return 1
            index.apply(changes)
        return status


def _allows(repo: Repo, stage: str, *, warn: bool = False) -> bool:
    if stage != "pre-commit":
        return True
    from remit.guard import check_commit

    verdict = check_commit(repo, identify(repo.env))
    for message in filter(None, [*(verdict.warnings if warn else ()), verdict.refusal]):
        print(message, file=sys.stderr)
    return verdict.refusal is None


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


def main(action: str, stage: str, *command: str) -> int:
    try:
        repo = _repo_of_hook(Path.cwd(), dict(os.environ))
        if action == "prepare":
            return prepare(repo, stage)
        return run_hook(repo, stage, list(command), masked=action == "masked")
    except RemitError as error:
        print(f"remit: {error}", file=sys.stderr)
        return REFUSED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
