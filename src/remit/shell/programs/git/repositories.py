"""Subcommands that make a working tree, or say where one is."""

import os
import re

from remit.effects import Action, AddWorktree, Pool, RemoveWorktree
from remit.shell.invocation import Outcome
from remit.shell.options import Syntax
from remit.shell.programs.git import branches, refs
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.pathspecs import sweep
from remit.shell.values import Value, known_start

_INIT = Syntax("b|initial-branch= template= separate-git-dir= object-format= ref-format= bare")
_CLONE = Syntax(
    "b|branch= o|origin= c|config= j|jobs= u|upload-pack= depth= filter= reference= template="
    " reference-if-able= separate-git-dir= shallow-since= shallow-exclude= server-option= bare"
)
_WORKTREE = Syntax("b= B= reason= d|detach f|force")


def init(git: GitCall) -> Outcome:
    arguments = _INIT.parse(git.arguments)
    if arguments.has("bare") or git.variable("GIT_DIR"):
        return _made(git, None)
    return _made(git, next(iter(arguments.operands), "."))


def clone(git: GitCall) -> Outcome:
    match _CLONE.parse(git.arguments).operands:
        case [_, folder]:
            return _made(git, folder)
        case [str(address)]:
            return _made(
                git, re.split("[/:]", address.rstrip("/").removesuffix(".git"))[-1] or None
            )
    return _made(git, None)


def worktree(git: GitCall) -> Outcome:
    arguments = _WORKTREE.parse(git.arguments)
    match arguments.operands:
        case ["add", folder, *start]:
            branch = arguments.value("b", "B")
            if branch is None and not start and not arguments.has("detach"):
                branch = os.path.basename(folder.rstrip("/")) if isinstance(folder, str) else None
            if branch:
                refs.create(git, branch, force=arguments.has("B"))
            if (directory := git.refs_directory) and isinstance(path := git.call.path(folder), str):
                git.report(AddWorktree(directory, path))
            if branch is None and start and arguments.has("force"):
                refs.set_local(git, start[0])
            _made(git, folder)
            if (new := _at(git, folder)).root in git.reading.disk.new_repositories:
                new.record.added_from = git.refs_directory
                new.record.new_branches = git.record.new_branches
                new.record.branch = branch if isinstance(branch, str) else None
        case [("remove" | "move") as verb, str(folder), *_]:
            forced = verb == "remove" and arguments.has("force")
            path = os.path.realpath(known_start(git.call.path(folder)))
            # A worktree can also be named by the last parts of its path.
            for tree in linked_worktrees(git):
                if tree == path or tree.endswith(f"/{folder}"):
                    git.report(RemoveWorktree(tree, forced=forced))
                    if forced:
                        sweep(_at(git, tree), Action.DISCARD, Pool.CHANGED | Pool.UNTRACKED, [])
    return Outcome()


def linked_worktrees(git: GitCall) -> list[str]:
    listing = git.ask("worktree", "list", "--porcelain", "-z").split("\0")
    return [it.removeprefix("worktree ") for it in listing if it.startswith("worktree ")][1:]


def _at(git: GitCall, folder: Value) -> GitCall:
    return git._replace(call=git.call._replace(directory=git.call.path(folder)))


def _made(git: GitCall, folder: Value | None) -> Outcome:
    disk = git.reading.disk
    disk.disturbed = True
    if folder is not None and isinstance(path := git.call.path(folder), str):
        # Only `init` takes over a folder that has files in it.
        if not os.path.exists(f"{path}/.git") and (
            git.call.program == "init" or not disk.names(path)
        ):
            disk.new_repositories.add(os.path.realpath(path))
        disk.make_folder(path)
    return Outcome()


def rev_parse(git: GitCall) -> Outcome:
    match git.arguments:
        case ["--show-toplevel"] if root := git.root:
            return Outcome(True, f"{root}\n")
        case ["--abbrev-ref", "HEAD"]:
            return branches.show_current(git)
        case ["--show-cdup"] if (root := git.root) and (here := git.directory):
            way_up = os.path.relpath(root, os.path.realpath(here))
            return Outcome(True, "\n" if way_up == "." else f"{way_up}/\n")
        case ["--git-dir" | "--absolute-git-dir" | "--git-common-dir"] if root := git.root:
            if os.path.isdir(f"{root}/.git"):
                return Outcome(True, f"{root}/.git\n")
    return Outcome()
