"""Subcommands that put work into the index, and `git commit`."""

import os
from dataclasses import replace

from remit.effects import (
    Action,
    Amend,
    CommitAll,
    CommitIndex,
    CopyFolder,
    LandCommit,
    Pool,
    Scoped,
    Sweep,
)
from remit.repo import resolve
from remit.shell import targets
from remit.shell.invocation import Outcome
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.git import pathspecs
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.pathspecs import FROM_FILE, has_own_index, sweep
from remit.shell.values import all_known

_SHARED = f"h|help v|verbose p|patch U|unified= {FROM_FILE}"
_ADD = Syntax(
    f"{_SHARED} n|dry-run i|interactive e|edit f|force u|update renormalize N|intent-to-add"
    " A|no-ignore-removal|all ignore-removal refresh ignore-errors ignore-missing sparse chmod="
)
COMMIT = Syntax(
    f"{_SHARED} q|quiet F|file= author= date= m|message= c|reedit-message= C|reuse-message= fixup="
    " squash= reset-author trailer= s|signoff t|template= e|edit cleanup= status S|gpg-sign=?"
    " a|all i|include interactive o|only n|no-verify dry-run short branch ahead-behind porcelain"
    " long z|null amend no-post-rewrite u|untracked-files=? allow-empty allow-empty-message verify"
)
_RM = Syntax(f"n|dry-run q|quiet cached f|force r ignore-unmatch sparse {FROM_FILE}")
_MV = Syntax("v|verbose n|dry-run f|force k sparse")


def add(git: GitCall) -> Outcome:
    arguments = _ADD.parse(git.arguments)
    if not arguments.has("help", "dry-run", "refresh"):
        tracked_only = arguments.has("update", "renormalize", "patch", "edit")
        paths = pathspecs.given(git, arguments)
        if paths or tracked_only or arguments.has("all", "interactive"):
            pool = Pool.CHANGED if tracked_only else Pool.CHANGED | Pool.UNTRACKED
            sweep(git, Action.STAGE, pool | Pool.IGNORED if arguments.has("force") else pool, paths)
    return Outcome()


def commit(git: GitCall) -> Outcome:
    arguments = COMMIT.parse(git.arguments)
    if arguments.has("help", "dry-run", "short", "porcelain", "long", "null"):
        return Outcome()
    paths = [] if arguments.has("all") else pathspecs.given(git, arguments)
    if paths or arguments.has("all", "patch", "interactive"):
        first = len(git.reading.effects)
        sweep(git, Action.STAGE, Pool.CHANGED, paths)
        if arguments.has("all") and not arguments.has("amend"):
            git.reading.effects[first:] = [
                CommitAll(it.action, it.files, _message(git, arguments), source=it.source)
                for it in git.reading.effects[first:]
                if isinstance(it, Sweep)
            ]
    if not arguments.has("amend"):
        git.record.committed = True
    elif not git.record.committed and (directory := git.shared_directory):
        git.report(Amend(directory))
    if arguments.has("include") or not (paths or arguments.has("only", "all")):
        _commit_index(git, arguments)
    git.record.moved = True
    return Outcome()


def _commit_index(git: GitCall, arguments: Arguments) -> None:
    if not (directory := git.shared_directory):
        return
    if has_own_index(git):
        git.report(LandCommit(directory))
        return
    effect = CommitIndex(directory, _message(git, arguments), git.by_path_lookup)
    if arguments.has("amend"):
        typed = None if arguments.operands else all_known(git.arguments)
        words = [word for word in typed or ["--amend", "-m", "MESSAGE"] if word != "--"]
        effect = replace(effect, instead=Scoped(("git", "commit", *words, "--only", "--")))
    git.report(effect)


def _message(git: GitCall, arguments: Arguments) -> str | None:
    # A file's text is not repeated in a refusal, but what the command itself holds is.
    typed = [git.content("-")] if arguments.value("file") == "-" else arguments.values("message")
    return "\n\n".join(all_known(typed) or ()).strip() or None


def rm(git: GitCall) -> Outcome:
    arguments = _RM.parse(git.arguments)
    if (paths := pathspecs.given(git, arguments)) and not arguments.has("dry-run"):
        action = Action.STAGE if arguments.has("cached") else Action.DELETE
        flags = [f"--{flag}" for flag in ("cached", "force") if arguments.has(flag)]
        sweep(git, action, Pool.TRACKED, paths, Scoped(("git", "rm", "-r", *flags, "--")))
    return Outcome()


def mv(git: GitCall) -> Outcome:
    arguments, call, reading = _MV.parse(git.arguments), git.call, git.reading
    if arguments.has("dry-run") or len(arguments.operands) < 2 or not git.shared_directory:
        return Outcome()
    *origins, last = map(call.path, arguments.operands)
    into = isinstance(last, str) and (last.endswith("/") or reading.disk.is_folder(last))
    for origin in origins:
        targets.remove(call, reading, origin, recursive=True)
        name = os.path.basename(origin.rstrip("/")) if isinstance(origin, str) else ""
        new = os.path.join(last, name) if into and isinstance(last, str) else last
        if isinstance(origin, str) and isinstance(new, str) and _is_real_folder(origin):
            git.report(CopyFolder(origin, new))
            inside = git.ask("-C", origin, "ls-files", "-z").split("\0")[:-1]
            staged = [os.path.join(new, name) for name in inside]
        else:
            targets.write(call, reading, new, replaces_link=True)
            staged = [new] if isinstance(new, str) else []
        # The new name is staged even where it is ignored, and so free to write.
        git.sweep_listed(Action.STAGE, [resolve(path, follow=False) for path in staged])
    return Outcome()


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
