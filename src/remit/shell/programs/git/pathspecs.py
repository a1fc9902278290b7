"""From a subcommand's pathspecs to the sweep that it makes of them."""

import os
from collections.abc import Callable

from remit.effects import Action, Matching, Pool, Scoped, Sweep
from remit.shell.options import Arguments
from remit.shell.programs.git.call import GitCall
from remit.shell.syntax.escapes import unescape
from remit.shell.targets import sweep_pathspec
from remit.shell.values import Unknown, Value

FROM_FILE = "pathspec-from-file= pathspec-file-nul"
RESTORE = Scoped(("git", "restore", "--"))
RESTORE_BOTH = Scoped(("git", "restore", "--staged", "--worktree", "--"))
UNSTAGE = Scoped(("git", "restore", "--staged", "--"))

_MAGIC_OF_VARIABLE = {
    "GIT_LITERAL_PATHSPECS": "literal",
    "GIT_NOGLOB_PATHSPECS": "literal",
    "GIT_GLOB_PATHSPECS": "glob",
    "GIT_ICASE_PATHSPECS": "icase",
}


def given(git: GitCall, arguments: Arguments, skip: int = 0) -> list[Value]:
    """The pathspecs in a file, or else the operands after the first `skip`."""
    if (file := arguments.value("pathspec-from-file")) is None:
        return arguments.operands[skip:]
    return names_in(git.content(file), arguments.has("pathspec-file-nul"))


def names_in(text: Value, nul_separated: bool) -> list[Value]:
    if isinstance(text, Unknown):
        return [text]
    if nul_separated:
        return [name for name in text.split("\0") if name]
    return [unescape(line[1:-1]) if line[0] == '"' else line for line in text.splitlines() if line]


def sweep(
    git: GitCall,
    action: Action,
    pool: Pool,
    pathspecs: list[Value],
    instead: Scoped | None = None,
    *,
    source: Value | None = None,
    accepts: Callable[[str], bool] | None = None,
) -> None:
    """No pathspecs mean the whole tree. `source` is the revision that the files are taken from."""
    directory = git.shared_directory
    index_only = action in (Action.STAGE, Action.UNSTAGE)
    if directory is None or "" in pathspecs or (index_only and has_own_index(git)):
        return
    if isinstance(source, Unknown):
        pool, source = pool | Pool.TRACKED, None
    revision = None if source in ("HEAD", "@") else source
    for spec in pathspecs:
        where = {"directory": directory, "differing_from": revision}
        sweep_pathspec(git.call, git.reading, spec, action, pool, instead=instead, **where)
    known = [spec for spec in pathspecs if isinstance(spec, str) and "\0" not in spec]
    # Exclusions on their own would stand for everything else.
    selects = any(not spec.startswith((":!", ":^", ":(exclude")) for spec in known)
    if selects or len(known) == len(pathspecs):
        files = Matching(directory, _with_magic(git, known), pool, revision, accepts)
        git.report(Sweep(action, files, instead=instead))


def restoring(source: Value | None, plain: Scoped) -> Scoped:
    """A `git restore` that takes its files from `source`."""
    if not isinstance(source, str) or source in ("HEAD", "@"):
        return plain
    return Scoped((*plain.before[:-1], f"--source={source}", "--"))


def _with_magic(git: GitCall, pathspecs: list[str]) -> tuple[str, ...]:
    switches = _MAGIC_OF_VARIABLE.items()
    magic = {word for name, word in switches if git.variable(name) not in (None, "", "0")}
    prefix = f":({','.join(sorted(magic))})" if magic else ""
    literal = git.variable("GIT_LITERAL_PATHSPECS")
    return tuple(spec if spec[0] == ":" and not literal else prefix + spec for spec in pathspecs)


def has_own_index(git: GitCall) -> bool:
    """Whether the index is one that the command brought itself, which nobody shares."""
    index = git.call.assignments.get("GIT_INDEX_FILE")
    if not index or isinstance(path := git.call.path(index), Unknown):
        return False
    return os.path.basename(path) != "index" or ".git" not in path.split("/")
