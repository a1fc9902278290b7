"""Git: its global options and aliases, and the way to each subcommand's reader."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from remit.git import Git, GitError
from remit.shell.invocation import CLEARED, Invocation, Outcome, Reading
from remit.shell.options import Syntax
from remit.shell.programs.git import (
    branches,
    checkout,
    cleaning,
    hooks,
    plumbing,
    publishing,
    replaying,
    repositories,
    staging,
    submodules,
)
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.listing import LISTINGS
from remit.shell.values import Unknown, Value, after, known_start

_GLOBAL = Syntax(
    "C= c= git-dir= work-tree= namespace= super-prefix= config-env= attr-source= exec-path=?"
    " h|help v|version",
    in_order=True,
    abbreviated=False,
)
_VARIABLE_OF_OPTION = {
    "git-dir": "GIT_DIR",
    "work-tree": "GIT_WORK_TREE",
    "literal-pathspecs": "GIT_LITERAL_PATHSPECS",
    "glob-pathspecs": "GIT_GLOB_PATHSPECS",
    "noglob-pathspecs": "GIT_NOGLOB_PATHSPECS",
    "icase-pathspecs": "GIT_ICASE_PATHSPECS",
}
# The command may choose which configuration an alias is looked up in, but not what the lookup
# runs or writes, as it could through PATH or GIT_TRACE.
_SELECTS_CONFIGURATION = ("GIT_CONFIG", "GIT_DIR", "HOME", "XDG_CONFIG_HOME")
_BUILT_IN = """
    annotate archive blame bundle cat-file check-attr check-ignore check-ref-format cherry
    count-objects describe diff diff-files diff-index diff-tree difftool fast-export
    for-each-ref format-patch fsck gc grep hash-object help log ls-files ls-remote
    ls-tree maintenance merge-base merge-tree mergetool mktag mktree name-rev notes pack-refs prune
    range-diff reflog remote repack replace rerere rev-list shortlog show show-branch show-ref
    status tag var verify-commit verify-tag version whatchanged write-tree
"""
_UNREAD = frozenset(_BUILT_IN.split())
_LEAVING_FILES_ALONE = (
    "add",
    "stage",
    "commit",
    "config",
    "rev-parse",
    "branch",
    "diff",
    "ls-files",
)

SUBCOMMANDS: dict[str, Callable[[GitCall], Outcome]] = {
    "add": staging.add,
    "stage": staging.add,
    "commit": staging.commit,
    "rm": staging.rm,
    "mv": staging.mv,
    "checkout": checkout.checkout,
    "switch": checkout.switch,
    "restore": checkout.restore,
    "reset": checkout.reset,
    "clean": cleaning.clean,
    "stash": cleaning.stash,
    "sparse-checkout": cleaning.sparse_checkout,
    "apply": replaying.apply,
    "am": replaying.am,
    "format-patch": replaying.format_patch,
    "archive": replaying.archive,
    "merge": replaying.merge,
    "rebase": replaying.rebase,
    "pull": replaying.pull,
    "bisect": replaying.bisect,
    "cherry-pick": replaying.pick,
    "revert": replaying.pick,
    "filter-branch": replaying.filter_history,
    "filter-repo": replaying.filter_history,
    "branch": branches.branch,
    "push": branches.push,
    "fetch": branches.fetch,
    "update-index": plumbing.update_index,
    "read-tree": plumbing.read_tree,
    "checkout-index": plumbing.checkout_index,
    "commit-tree": plumbing.commit_tree,
    "fast-import": plumbing.fast_import,
    "update-ref": plumbing.update_ref,
    "symbolic-ref": plumbing.symbolic_ref,
    "merge-file": plumbing.merge_file,
    "submodule": submodules.submodule,
    "config": hooks.config,
    "init": repositories.init,
    "clone": repositories.clone,
    "worktree": repositories.worktree,
    "rev-parse": repositories.rev_parse,
    **LISTINGS,
    **dict.fromkeys(["diff", "show"], replaying.print_patch),
}


def read_git(call: Invocation, reading: Reading) -> Outcome:
    same_path = call.variable("PATH", reading.env) == reading.env.get("PATH")
    looked_up = call.words[0] == "git" and same_path and CLEARED not in call.assignments
    return _read(GitCall(call, reading, {}, by_path_lookup=looked_up), frozenset())


def _read(git: GitCall, expanded: frozenset[str]) -> Outcome:
    arguments = _GLOBAL.parse(git.arguments)
    if arguments.has("help", "version") or not arguments.operands:
        return Outcome()
    call, settings = git.call._replace(words=arguments.operands), dict(git.settings)
    prefix = git.prefix
    for option, value in arguments.options:
        if option == "C":
            call = call._replace(directory=_normal(call.path(value)))
            prefix += ("-C", value)
        elif option in ("c", "config-env"):
            key = known_start(value).partition("=")[0]
            setting = after(value, len(key) + 1)
            if option == "config-env":
                setting = git.variable(known_start(setting)) or ""
            settings[key.lower()] = setting
        elif variable := _VARIABLE_OF_OPTION.get(option):
            call = call._replace(assignments={**call.assignments, variable: value or "1"})
    git, name = git._replace(call=call, settings=settings, prefix=prefix), call.words[0]
    if name in SUBCOMMANDS and git.arguments[:1] in (["-h"], ["--help"]):
        return Outcome()
    publishing.read_subcommand(call, git.reading)
    plumbing.write_output(git)
    if isinstance(name, str) and name in SUBCOMMANDS:
        outcome = SUBCOMMANDS[name](git)
        # Last, so that the command which a refusal suggests has passed everything else.
        hooks.report_bypass(git)
        git.reading.disk.disturbed |= name not in _LEAVING_FILES_ALONE
        return outcome
    git.reading.disk.disturbed = True
    if isinstance(name, Unknown) or name in _UNREAD or name in expanded:
        return Outcome()
    with git.reading.budget:
        return _follow_alias(git, name, expanded | {name})


def _normal(path: Value) -> Value:
    """Git really changes directory, so `..` leads out of a symlink's target."""
    if isinstance(path, Unknown):
        return path
    return os.path.realpath(path) if ".." in path.split("/") else os.path.normpath(path)


def _follow_alias(git: GitCall, name: str, expanded: frozenset[str]) -> Outcome:
    call, reading = git.call, git.reading
    key = f"alias.{name.lower()}"
    alias = git.settings.get(key) or reading.disk.git_settings.get(key) or _configured(git, key)
    if not isinstance(alias, str):
        return Outcome()
    if not alias.startswith("!"):
        try:
            words = ["git", *shlex.split(alias), *git.arguments]
        except ValueError:
            return Outcome(False, "")
        return _read(git._replace(call=call._replace(words=words)), expanded)
    reading.disk.git_settings |= git.settings
    if isinstance(call.directory, str):
        call = call._replace(directory=git.root or call.directory)
    text, first = alias[1:] + ' "$@"' * bool(git.arguments), len(reading.effects)
    outcome = reading.script(text, call, call.words)
    reading.effects[first:] = [replace(it, source=call.source) for it in reading.effects[first:]]
    return outcome


def _configured(git: GitCall, key: str) -> str | None:
    git.reading.budget.spend(2000)
    env = dict(git.reading.env)
    for name, value in git.call.assignments.items():
        if name.startswith(_SELECTS_CONFIGURATION) and isinstance(value, str):
            env[name] = value
    directory = known_start(git.call.directory)
    try:
        return Git(Path(directory if os.path.isdir(directory) else "/"), env).config(key)
    except GitError:
        return None
