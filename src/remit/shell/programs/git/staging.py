"""`git add`, and the staging that `git commit` does itself."""

import os

from remit.effects import Action, Matching, Pool, Sweep
from remit.shell.invocation import Outcome
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.git.call import GitCall
from remit.shell.syntax.escapes import unescape
from remit.shell.values import UNKNOWN, Unknown, Value

_SHARED = "h|help v|verbose p|patch U|unified= pathspec-from-file= pathspec-file-nul"
_ADD = Syntax(
    f"{_SHARED} n|dry-run i|interactive e|edit f|force u|update renormalize N|intent-to-add"
    " A|no-ignore-removal|all ignore-removal refresh ignore-errors ignore-missing sparse chmod="
)
_COMMIT = Syntax(
    f"{_SHARED} q|quiet F|file= author= date= m|message= c|reedit-message= C|reuse-message= fixup="
    " squash= reset-author trailer= s|signoff t|template= e|edit cleanup= status S|gpg-sign=?"
    " a|all i|include interactive o|only n|no-verify dry-run short branch ahead-behind porcelain"
    " long z|null amend no-post-rewrite u|untracked-files=? allow-empty allow-empty-message"
)
_MAGIC_OF_VARIABLE = {
    "GIT_LITERAL_PATHSPECS": "literal",
    "GIT_NOGLOB_PATHSPECS": "literal",
    "GIT_GLOB_PATHSPECS": "glob",
    "GIT_ICASE_PATHSPECS": "icase",
}


def add(git: GitCall) -> Outcome:
    arguments = _ADD.parse(git.arguments)
    if not arguments.has("help", "dry-run", "refresh"):
        tracked_only = arguments.has("update", "renormalize", "patch", "edit")
        pathspecs = _pathspecs(git, arguments)
        if pathspecs or tracked_only or arguments.has("all", "interactive"):
            _stage(git, pathspecs, tracked_only, forced=arguments.has("force"))
    return Outcome()


def commit(git: GitCall) -> Outcome:
    arguments = _COMMIT.parse(git.arguments)
    if not arguments.has("help", "dry-run", "short", "porcelain", "long", "null"):
        pathspecs = [] if arguments.has("all") else _pathspecs(git, arguments)
        if pathspecs or arguments.has("all", "patch", "interactive"):
            _stage(git, pathspecs, tracked_only=True)
    return Outcome()


def _pathspecs(git: GitCall, arguments: Arguments) -> list[Value]:
    if (file := arguments.value("pathspec-from-file")) is None:
        return arguments.operands
    disk = git.reading.disk
    text = disk.resolve(git.call.stdin if file == "-" else disk.content(git.call.path(file)))
    if isinstance(text, Unknown):
        return [UNKNOWN]
    if arguments.has("pathspec-file-nul"):
        return [name for name in text.split("\0") if name]
    return [unescape(line[1:-1]) if line[0] == '"' else line for line in text.splitlines() if line]


def _stage(git: GitCall, pathspecs: list[Value], tracked_only: bool, forced: bool = False) -> None:
    known = [spec for spec in pathspecs if isinstance(spec, str) and "\0" not in spec]
    # Exclusions on their own would stand for everything else.
    selects = any(not spec.startswith((":!", ":^", ":(exclude")) for spec in known)
    if "" in known or (len(known) < len(pathspecs) and not selects):
        return
    if (directory := git.directory) is None or _has_own_index(git):
        return
    switches = _MAGIC_OF_VARIABLE.items()
    if magic := {word for name, word in switches if git.variable(name) not in (None, "", "0")}:
        literal = git.variable("GIT_LITERAL_PATHSPECS")
        prefix = f":({','.join(sorted(magic))})"
        known = [spec if spec[0] == ":" and not literal else prefix + spec for spec in known]
    pool = Pool.CHANGED if tracked_only else Pool.CHANGED | Pool.UNTRACKED
    files = Matching(directory, tuple(known), pool | Pool.IGNORED if forced else pool)
    git.reading.effects.append(Sweep(Action.STAGE, files, source=git.call.source))


def _has_own_index(git: GitCall) -> bool:
    """Whether the index is one that the command brought itself, which nobody shares."""
    new = git.reading.disk.new_repositories
    if new and git.root in new:
        return True
    index = git.call.assignments.get("GIT_INDEX_FILE")
    if not index or isinstance(path := git.call.path(index), Unknown):
        return False
    return os.path.basename(path) != "index" or ".git" not in path.split("/")
