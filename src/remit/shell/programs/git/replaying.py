"""Subcommands that bring changes in, from patches, commits or other branches."""

import os
from fnmatch import fnmatchcase

from remit.effects import Action, Pool
from remit.shell import targets
from remit.shell.invocation import Outcome
from remit.shell.options import Arguments, Syntax
from remit.shell.patches import paths_in_diff
from remit.shell.programs.git import refs
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.listing import LISTINGS
from remit.shell.programs.git.pathspecs import RESTORE_BOTH, sweep
from remit.shell.values import Unknown, Value, known_start, listings_of

_STEPS = "continue abort skip quit"
_PATCHES = "p= C= directory= include= exclude= whitespace= 3|3way reject"
_COMMITS = "s|strategy= X|strategy-option= S|gpg-sign=? cleanup= no-verify verify"
_APPLY = Syntax(f"{_PATCHES} stat numstat summary check apply cached index build-fake-ancestor=")
AM = Syntax(
    f"{_PATCHES} {_STEPS} r|resolved show-current-patch=? patch-format= resolvemsg= empty="
    " quoted-cr= S|gpg-sign=? n|no-verify verify"
)
_PICK = Syntax(f"{_STEPS} m|mainline= strategy= X|strategy-option= S|gpg-sign=? cleanup= empty=")
MERGE = Syntax(f"{_STEPS} {_COMMITS} m|message= F|file= into-name= autostash verify-signatures")
REBASE = Syntax(
    f"{_STEPS} {_COMMITS} onto= x|exec= C= whitespace= empty= r|rebase-merges=? autostash"
    " autosquash edit-todo show-current-patch"
)
PULL = Syntax(f"{_COMMITS} r|rebase=? autostash dry-run depth= j|jobs=? verify-signatures")
_ARCHIVE = Syntax("format= prefix= remote= o|output= add-file= mtime=")
_BISECT_MOVES = ("good", "bad", "old", "new", "skip", "next", "run", "replay")


def print_patch(git: GitCall) -> Outcome:
    """`diff` and `show`, whose output may go on to `git apply`."""
    read = LISTINGS[git.call.program]
    if listings_of((outcome := read(git)).output):
        return outcome
    words = [git.call.program, "--name-only", *git.arguments]
    names = read(git._replace(call=git.call._replace(words=words))).output
    return Outcome(None, Unknown(patched=listings_of(names)))


def format_patch(git: GitCall) -> Outcome:
    """It writes files where it runs. With `--stdout`, its output may go on to `git am`."""
    arguments = Syntax("o|output-directory= output=").parse(git.arguments)
    counts = (it[1:] for it in git.arguments if isinstance(it, str) and it.startswith("-"))
    count = next(filter(str.isdecimal, counts), None)
    revision, *paths = arguments.operands or ["HEAD"]
    if arguments.has("output-directory", "output") or isinstance(revision, Unknown):
        return Outcome()
    if ".." not in revision:
        revision = f"{revision}~{count}..{revision}" if count else f"{revision}..HEAD"
    if not arguments.has("stdout"):
        listed = git.ask("log", "--reverse", "--format=%f", "--end-of-options", revision, "--")
        if listed and not git.ask("config", "format.outputDirectory"):
            targets.write(git.call, git.reading, f"0001-{listed.split()[0][:52]}.patch")
        return Outcome()
    return print_patch(git._replace(call=git.call._replace(words=["diff", revision, "--", *paths])))


def archive(git: GitCall) -> Outcome:
    """Its output may go on to `tar`."""
    arguments = _ARCHIVE.parse(git.arguments)
    if arguments.has("prefix", "remote", "output"):
        return Outcome()
    words = ["ls-files", "--", *arguments.operands[1:]]
    names = LISTINGS["ls-files"](git._replace(call=git.call._replace(words=words))).output
    return Outcome(None, Unknown(patched=listings_of(names)))


def apply(git: GitCall) -> Outcome:
    arguments = _APPLY.parse(git.arguments)
    if arguments.has("apply") or not arguments.has("stat", "numstat", "summary", "check"):
        action = Action.STAGE if arguments.has("cached") else Action.EDIT
        git.sweep_listed(action, _patched(git, arguments, git.directory))
        _sweep_printed(git, arguments, action)
    return Outcome()


def _sweep_printed(git: GitCall, arguments: Arguments, action: Action) -> None:
    """The files in patches that git itself prints earlier in the command."""
    if not arguments.has("include", "exclude", "directory") and (root := git.root):
        patches = map(git.content, arguments.operands or ["-"])
        listings = [it for text in patches if isinstance(text, Unknown) for it in text.patched]
        if here := tuple(it for it in listings if it.folder == root):
            at_root = git._replace(call=git.call._replace(directory=root))
            sweep(at_root, action, Pool.TRACKED, [Unknown(listings=here)])


def am(git: GitCall) -> Outcome:
    arguments = AM.parse(git.arguments)
    if not _is_a_step(git, arguments, "rebase-apply", Pool.STAGED):
        git.sweep_listed(Action.REWRITE, _patched(git, arguments, git.root))
        _sweep_printed(git, arguments, Action.REWRITE)
        git.record.committed = git.record.moved = True
    return Outcome()


def _patched(git: GitCall, arguments: Arguments, directory: str | None) -> list[str]:
    """From the root. Run in a folder, git leaves out the files beyond it."""
    if not directory or not (root := git.root):
        return []
    here = os.path.relpath(os.path.realpath(directory), root)
    level, under = known_start(arguments.value("p") or "1"), arguments.value("directory") or ""
    paths: list[str] = []
    for text in map(git.content, arguments.operands or ["-"]):
        if isinstance(text, str) and isinstance(under, str) and level.isdecimal():
            start = "" if "diff --git " in text else here
            names = paths_in_diff(text, int(level[:9]))
            paths += (os.path.normpath(os.path.join(start, under, name)) for name in names)
    inside = (path for path in paths if here == "." or path.startswith(f"{here}/"))
    return [path for path in inside if _is_included(path, arguments)]


def _is_included(path: str, arguments: Arguments) -> bool:
    for option, pattern in arguments.options:
        if option in ("include", "exclude") and fnmatchcase(path, known_start(pattern)):
            return option == "include"
    return not arguments.has("include")


def pick(git: GitCall) -> Outcome:
    """`cherry-pick` and `revert`."""
    arguments = _PICK.parse(git.arguments)
    state = "REVERT_HEAD" if git.call.program == "revert" else "CHERRY_PICK_HEAD"
    if _is_a_step(git, arguments, state, Pool.STAGED):
        return Outcome()
    own = ("HEAD", "@") if git.record.committed else ()
    named = ["@{-1}" if it == "-" else it for it in arguments.operands if it not in own]
    if revisions := [it for it in named if isinstance(it, str)]:
        commits = git.ask("rev-list", "--no-walk", "--end-of-options", *revisions, "--").split()
        parent = known_start(arguments.value("mainline") or "")
        pairs = ([f"{it}^{parent}", it] if parent.isdecimal() else [it] for it in commits)
        git.sweep_listed(Action.REWRITE, [it for pair in pairs for it in git.files_changed(*pair)])
    git.record.moved = True
    return Outcome()


def merge(git: GitCall) -> Outcome:
    arguments = MERGE.parse(git.arguments)
    if not _is_a_step(git, arguments, "MERGE_HEAD", Pool.STAGED):
        others = arguments.operands or ["@{upstream}"]
        if git.record.moved or not all(_is_merged(git, other) for other in others):
            _integrate(git, arguments)
    return Outcome()


def _is_merged(git: GitCall, revision: Value) -> bool:
    # Any other name may be fetched anew before the merge runs.
    if isinstance(revision, Unknown) or not (revision == "HEAD" or refs.exists(git, revision)):
        return False
    commit = git.commit(revision)
    return commit is not None and git.ask("merge-base", commit, "HEAD") == commit


def rebase(git: GitCall) -> Outcome:
    arguments = REBASE.parse(git.arguments)
    if not _is_a_step(git, arguments, "rebase-merge rebase-apply", Pool.CHANGED):
        _integrate(git, arguments)
        for text in arguments.values("exec"):
            git.reading.script(text, git.call._replace(directory=git.root or Unknown()), ["sh"])
    return Outcome()


def pull(git: GitCall) -> Outcome:
    arguments = PULL.parse(git.arguments)
    if not arguments.has("dry-run"):
        _integrate(git, arguments)
    return Outcome()


def _integrate(git: GitCall, arguments: Arguments) -> None:
    refs.move(git)
    if arguments.has("autostash"):
        sweep(git, Action.STASH, Pool.CHANGED, [])


def _is_a_step(git: GitCall, arguments: Arguments, states: str, dropped: Pool) -> bool:
    """Whether this goes on with, or gives up, what is under way. Giving up discards changes."""
    if arguments.has("abort", "skip") and any(map(git.is_under_way, states.split())):
        # What a merge or rebase brought in by itself is nobody's unfinished work.
        brought = {*git.files_changed("REBASE_HEAD")}
        if base := git.ask("merge-base", "HEAD", "MERGE_HEAD"):
            brought |= {*git.files_changed(base, "MERGE_HEAD")}
        accepts = (lambda path: path not in brought) if brought else None
        sweep(git, Action.DISCARD, dropped, [], RESTORE_BOTH, accepts=accepts)
    return arguments.has(*_STEPS.split(), "resolved", "edit-todo", "show-current-patch")


def bisect(git: GitCall) -> Outcome:
    arguments = Syntax().parse(git.arguments)
    verb, *revisions = arguments.operands[: arguments.before_dashes] or [""]
    starts = verb == "start" and len(revisions) > 1 and not arguments.has("no-checkout")
    if starts or verb in _BISECT_MOVES or (verb == "reset" and git.is_under_way("BISECT_START")):
        refs.move(git)
    return Outcome()


def filter_history(git: GitCall) -> Outcome:
    """`filter-branch` and `filter-repo`."""
    if not {"--analyze", "--dry-run", "--version"} & set(git.arguments):
        refs.move(git)
        every = git.call.program == "filter-repo" or {"--all", "--branches"} & set(git.arguments)
        refs.overwrite(git, None if every else refs.current_branch(git))
    return Outcome()
