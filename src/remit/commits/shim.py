"""What the shim calls: how many of the words are git's own options, then git's command line."""

import os
import shlex
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from remit import foreground
from remit.commits import index, locks, queue
from remit.errors import RemitError
from remit.git import OPTIONS_WITH_VALUE, Git
from remit.identity import from_environment
from remit.launch import Request
from remit.repo import Repo
from remit.sessions.routes import shim_folder

_INDEX_WRITERS = (
    *("add", "stage", "rm", "mv", "restore", "reset", "checkout", "apply", "stash"),
    *("update-index", "read-tree", "write-tree", "checkout-index"),
)
_PUBLISHING = ("push", "merge", "pull", "rebase", "cherry-pick", "revert", "am")


def run(git: Git, options: list[str], words: list[str]) -> int:
    repo = _locate(git, options)
    # An index write asks no rule, so it need not import them, nor learn who exactly is calling.
    caller = from_environment(git.env)
    if repo is None or not repo.uses_remit or caller.is_person:
        return git.hand_over(*options, *words)
    options, (command, *arguments) = _expand_aliases(repo, git, options, words)
    if command == "commit" and not {"-h", "--help"}.intersection(arguments[:1]):
        from remit.commits.routine import Committer
        from remit.sessions import callers

        return Committer(repo, callers.of_process(repo.env, repo), git, options).commit(arguments)
    if command in _PUBLISHING:
        _require_approval(repo, [command, *arguments])
    if not _is_brief_write(repo, git, command, arguments):
        return git.hand_over(*options, command, *arguments)
    queue.tidy(repo, caller)
    with index.draft(repo, f"{caller}'s git {command}", locks.deadline_of(repo)) as draft:
        git = git.with_env(GIT_INDEX_FILE=str(draft))
        return git.hand_over(*options, command, *arguments, then=partial(_publish, repo, draft))


def _require_approval(repo: Repo, words: list[str]) -> None:
    from remit import guard
    from remit.rules import Context
    from remit.sessions import callers

    context = Context(callers.of_process(repo.env, repo), str(repo.root), repo.env)
    if refusal := guard.check_publishing(words, context).refusal:
        raise RemitError(refusal.removeprefix("remit: "))


def _publish(repo: Repo, draft: Path, status: int) -> int:
    index.publish(repo, draft)
    return status


def _locate(git: Git, options: Sequence[str]) -> Repo | None:
    """None where there is no working tree, or it is not the repository's own."""
    if not options and not {"GIT_DIR", "GIT_WORK_TREE"} & git.env.keys():
        return Repo.find(git.directory, git.env)
    root, git_dir = (
        git.run(*options, "rev-parse", query, ok=(0, 128))
        for query in ("--show-toplevel", "--absolute-git-dir")
    )
    return Repo(Path(root), Path(git_dir).resolve(), git.env) if root else None


def _expand_aliases(
    repo: Repo, git: Git, options: list[str], words: list[str]
) -> tuple[list[str], list[str]]:
    seen = {"commit", *_INDEX_WRITERS, *_PUBLISHING}
    while (name := words[0]) not in seen:
        seen.add(name)
        alias = git.run(*options, "config", "--get", f"alias.{name}", ok=(0, 1))
        if alias.startswith("!"):
            # Git puts its own folder first on the PATH of the shell that it starts.
            shims = shlex.quote(str(shim_folder(repo)))
            return [*options, "-c", f'alias.{name}=!PATH={shims}:"$PATH"; {alias[1:]}'], words
        try:
            expansion, count = shlex.split(alias), 0
            while expansion[count].startswith("-"):
                count += 2 if expansion[count] in OPTIONS_WITH_VALUE else 1
        except (ValueError, IndexError):  # It is no alias, or one that git will complain of.
            break
        options, words = [*options, *expansion[:count]], [*expansion[count:], *words[1:]]
    return options, words


def _is_brief_write(repo: Repo, git: Git, command: str, arguments: Sequence[str]) -> bool:
    """Nobody's `git add` is to wait for someone at a prompt, or for a change of branch."""
    asking = {"-p", "--patch", "-i", "--interactive", "-e", "--edit"}.intersection(arguments)
    if command not in _INDEX_WRITERS:
        return False
    if asking:
        foreground.current.insist()
        if os.isatty(0):
            return False
    if command != "checkout":
        return True
    bases = (git.directory, repo.root)
    names_a_file = any(os.path.lexists(base / word) for base in bases for word in arguments)
    return names_a_file or "--" in arguments[:-1]


def respond(request: Request) -> int:
    count, *words = request.arguments
    try:
        if request.rest:
            return request.rest()
        git = Git(Path.cwd(), dict(os.environ))
        return run(git, words[: int(count)], words[int(count) :])
    except (RemitError, OSError) as error:
        print(f"remit: {error}", file=sys.stderr)
        return error.exit_code if isinstance(error, RemitError) else 1
