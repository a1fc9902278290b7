"""Subcommands that take files out of the working tree: `clean`, `stash` and `sparse-checkout`."""

import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from pathspec import PathSpec

from remit.effects import Action, Pool, PushStash, RemoveWorktree, Scoped, UseStash
from remit.shell.invocation import Outcome
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.git import pathspecs, refs, repositories
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.pathspecs import FROM_FILE, sweep
from remit.shell.values import Unknown, Value, all_known, known_start

_CLEAN = Syntax("q|quiet n|dry-run f|force i|interactive d e|exclude= x X")
_STASH = Syntax(
    f"k|keep-index S|staged p|patch q|quiet u|include-untracked a|all m|message= index {FROM_FILE}"
)
_SPARSE = Syntax("cone no-cone sparse-index stdin skip-checks")
_ENTRY = re.compile(r"(\d{1,9})|(?:refs/)?stash(?:@\{(\d{1,9})\})?")


def clean(git: GitCall) -> Outcome:
    arguments = _CLEAN.parse(git.arguments)
    if arguments.has("dry-run") or not (arguments.has("force", "interactive") or _is_eager(git)):
        return Outcome()
    pool = Pool.IGNORED if arguments.has("X") else Pool.UNTRACKED
    flags = "-fd" + "".join(flag for flag in "xX" if arguments.has(flag))
    instead, paths = Scoped(("git", "clean", flags, "--")), arguments.operands or ["."]
    tests: list[Callable[[str], bool]] = []
    if not arguments.has("d") and not arguments.operands:
        tests.append(_in_tracked_folder(git))
    if excluded := _patterns(arguments.values("exclude")):
        if arguments.has("X"):
            # They add to what is ignored, which is just what -X deletes.
            sweep(git, Action.DELETE, Pool.UNTRACKED, paths, accepts=excluded.match_file)
            tests.append(lambda path: excluded.check_file(path).include is not False)
        else:
            tests.append(lambda path: not excluded.match_file(path))
    accepts = (lambda path: all(test(path) for test in tests)) if tests else None
    pool |= Pool.IGNORED if arguments.has("x") else pool
    if sum(option == "force" for option, _ in arguments.options) > 1:
        _clean_worktrees(git, arguments, all_known(paths) or ["."], accepts)
    sweep(git, Action.DELETE, pool, paths, instead, accepts=accepts)
    return Outcome()


def _clean_worktrees(
    git: GitCall, arguments: Arguments, paths: list[str], accepts: Callable[[str], bool] | None
) -> None:
    """Forced twice, git deletes the working trees that lie within this one too."""
    trees = [it for it in repositories.linked_worktrees(git) if it.startswith(f"{git.root}/")]
    if not trees:
        return
    options = ["--exclude-standard"] * (not arguments.has("x")) + ["-i"] * arguments.has("X")
    listing = git.ask("ls-files", "-zo", "--directory", "--full-name", *options, "--", *paths)
    folders = tuple(it for it in listing.split("\0") if it.endswith("/"))
    for tree in trees:
        path = f"{tree.removeprefix(f'{git.root}/')}/"
        if path.startswith(folders) and (accepts is None or accepts(f"{path}.git")):
            git.report(RemoveWorktree(tree, by_git=False))


def _is_eager(git: GitCall) -> bool:
    key = "clean.requireforce"
    setting = git.settings.get(key) or git.ask("config", "--get", key)
    return known_start(setting).lower() in ("false", "no", "off", "0")


def _patterns(values: list[Value]) -> "PathSpec[Any] | None":
    try:
        lines = [value for value in values if isinstance(value, str)]
        return PathSpec.from_lines("gitignore", lines) if lines else None
    except ValueError:
        return None


def _in_tracked_folder(git: GitCall) -> Callable[[str], bool]:
    """Without -d, git does not enter a folder that it knows nothing of."""

    @cache
    def is_entered(folder: str) -> bool:
        if os.path.realpath(git.directory or "") == os.path.normpath(f"{git.root}/{folder}"):
            return True
        return is_tracked(folder)

    @cache
    def tracked_folders() -> set[str]:
        return set(map(os.path.dirname, git.ask("ls-files", "-z", "--full-name").split("\0")))

    def is_tracked(folder: str) -> bool:
        return any(f"{known}/".startswith(f"{folder}/") for known in tracked_folders())

    return lambda path: is_entered(os.path.dirname(path))


def stash(git: GitCall) -> Outcome:
    first = next(iter(git.arguments), "-")
    implied = known_start(first).startswith("-")
    arguments = _STASH.parse(git.arguments if implied else git.arguments[1:])
    match "push" if implied else first, arguments.operands:
        case "push", _:
            _push(git, arguments, pathspecs.given(git, arguments))
        case "save", _:
            _push(git, arguments, [])
        case ("pop" | "apply" | "drop") as verb, operands:
            _use(git, verb, next(iter(operands), "0"))
        case "branch", [branch, *operands]:
            refs.move(git, branch)
            refs.create(git, branch)
            _use(git, "pop", next(iter(operands), "0"))
        case "clear", _:
            clear_stash(git)
    return Outcome()


def clear_stash(git: GitCall) -> None:
    entries = git.ask("rev-list", "--walk-reflogs", "refs/stash", "--").split()
    for entry in entries:
        _report_use(git, "drop", entry)
    git.sweep_listed(Action.DISCARD, [path for it in entries for path in _files_of(git, it)])


def _push(git: GitCall, arguments: Arguments, paths: list[Value]) -> None:
    pool = Pool.STAGED if arguments.has("staged") else Pool.CHANGED
    if arguments.has("include-untracked", "all"):
        pool |= Pool.UNTRACKED
    sweep(git, Action.STASH, pool | Pool.IGNORED if arguments.has("all") else pool, paths)
    if directory := git.refs_directory:
        git.report(PushStash(directory))
    git.record.stashes += 1
    if not git.reading.disk.disturbed and (known := all_known(paths)) is not None:
        git.record.doubtful_stashes.append(lambda: _finds_nothing(git, pool, known))


def _finds_nothing(git: GitCall, pool: Pool, paths: list[str]) -> bool:
    """With nothing to save git makes no entry, so a later `pop` would take an older one."""
    untracked = f"--untracked-files={'all' if Pool.UNTRACKED in pool else 'no'}"
    has_older = git.commit("refs/stash") is not None
    return has_older and not git.ask("status", "--porcelain", untracked, "--", *paths)


def _use(git: GitCall, verb: Value, entry: Value) -> None:
    if isinstance(entry, Unknown):
        return
    if numbered := _ENTRY.fullmatch(entry):
        while git.record.doubtful_stashes:
            git.record.stashes -= git.record.doubtful_stashes.pop()()
        earlier = int(numbered[1] or numbered[2] or 0) - git.record.stashes
        git.record.stashes -= verb != "apply"
        if earlier < 0:
            _report_use(git, verb, None)
            return
        entry = f"stash@{{{earlier}}}"
    if commit := git.commit(entry):
        _report_use(git, verb, commit)
        action = Action.DISCARD if verb == "drop" else Action.REWRITE
        git.sweep_listed(action, _files_of(git, commit))


def _report_use(git: GitCall, verb: Value, entry: str | None) -> None:
    if directory := git.refs_directory:
        git.report(UseStash(directory, known_start(verb), entry))


def _files_of(git: GitCall, entry: str) -> list[str]:
    """An entry's first parent is the commit that it was made on, and its third has new files."""
    # Even an entry of a few paths records all that was staged, and may be staged still.
    options = ["--cached", "--name-only", "-z", "--no-renames", "--no-relative"]
    differing = set(git.ask("diff", *options, entry, "--").split("\0"))
    tracked = [path for path in git.files_changed(f"{entry}^", entry) if path in differing]
    return tracked + git.files_changed(f"{entry}^3")


def sparse_checkout(git: GitCall) -> Outcome:
    arguments = _SPARSE.parse(git.arguments)
    verb, *wanted = arguments.operands or [""]
    if arguments.has("stdin"):
        wanted = pathspecs.names_in(git.content("-"), nul_separated=False)
    if verb not in ("set", "init"):
        return Outcome()
    folders = [folder.strip("/") + "/" for folder in all_known(wanted) or []]
    patterns = _patterns(wanted) if arguments.has("no-cone") else None

    def is_dropped(path: str) -> bool:
        if patterns:
            return not patterns.match_file(path)
        folder = path[: path.rfind("/") + 1]
        kept = (folder.startswith(it) or it.startswith(folder) for it in folders)
        return bool(folder) and not any(kept)

    sweep(git, Action.DELETE, Pool.TRACKED, [], accepts=is_dropped)
    return Outcome()
