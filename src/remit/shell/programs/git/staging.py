"""Subcommands that put work into the index, and `git commit`."""

import os

from remit.effects import Action, Amend, CopyFolder, Pool, Scoped
from remit.repo import resolve
from remit.shell import targets
from remit.shell.invocation import Outcome
from remit.shell.options import Syntax
from remit.shell.programs.git import pathspecs
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.pathspecs import FROM_FILE, sweep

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
        sweep(git, Action.STAGE, Pool.CHANGED, paths)
    if not arguments.has("amend"):
        git.record.committed = True
    elif not git.record.committed and (directory := git.shared_directory):
        git.report(Amend(directory))
    git.record.moved = True
    return Outcome()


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
