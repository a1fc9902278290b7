"""The subcommands that print the names of files."""

import os
from collections.abc import Callable, Sequence

from remit.effects import Matching, Pool
from remit.shell.invocation import Outcome
from remit.shell.listing import Listing, Step
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.listings.search import GREP_OPTIONS, Search
from remit.shell.values import Unknown, Value, all_known, known_start, printed

_LS_FILES = Syntax(
    "c|cached d|deleted m|modified o|others i|ignored u|unmerged x|exclude= X|exclude-from="
    " exclude-standard full-name"
)
_DIFF = Syntax("staged|cached diff-filter= relative=? S= G= n= U=? M=?", abbreviated=False)
_STATUS = Syntax("s|short porcelain=? u|untracked-files=? ignored=?")
_GREP = Syntax(f"{GREP_OPTIONS} untracked full-name")
_CODES_OF_PRESENT = {Pool.UNSTAGED: [" M"], Pool.STAGED: ["M ", "A "], Pool.UNTRACKED: ["??"]}
_CODES_OF_ABSENT = {Pool.UNSTAGED: [" D"], Pool.STAGED: ["D "]}

Show = Callable[[str, str], list[str]]
"""The lines for a file, given its absolute path and its name as git prints it."""


def _listed(
    git: GitCall,
    pathspecs: Sequence[Value],
    pool: Pool,
    show: Show = lambda path, name: [name],
    *,
    from_root: bool,
    revision: str | None = None,
) -> Value:
    directory, root, known = git.directory, git.root, all_known(pathspecs)
    if not directory or not root or known is None or "" in known:
        return Unknown()

    def name_of(entry: str) -> str:
        return (
            entry if from_root else os.path.relpath(f"{root}/{entry}", os.path.realpath(directory))
        )

    steps: tuple[Step] = (lambda entry: show(f"{root}/{entry}", name_of(entry)),)
    return Unknown(
        listings=(Listing(root, steps, Matching(directory, tuple(known), pool, revision)),)
    )


def _ls_files(git: GitCall) -> Outcome:
    arguments = _LS_FILES.parse(git.arguments)
    has, pool = arguments.has, Pool(0)
    if has("others"):
        pool = Pool.UNTRACKED if has("exclude-standard") else Pool.UNTRACKED | Pool.IGNORED
        pool = Pool.IGNORED if has("ignored") and has("exclude-standard") else pool
    if has("modified", "deleted"):
        pool |= Pool.UNSTAGED
    if has("unmerged") or (has("ignored") and not has("others")):
        return Outcome()
    only_deleted = has("deleted") and not has("modified", "others", "cached")

    def show(path: str, name: str) -> list[str]:
        return [] if only_deleted and os.path.lexists(path) else [name]

    pool |= Pool.TRACKED if has("cached") or not pool else pool
    pathspecs = arguments.operands or ["."]
    return Outcome(None, _listed(git, pathspecs, pool, show, from_root=has("full-name")))


def _diff(git: GitCall) -> Outcome:
    """Also `show` and `diff-tree`, which compare one commit with its parent."""
    arguments = _DIFF.parse(git.arguments)
    wanted = known_start(arguments.value("diff-filter") or "")
    if not arguments.has("name-only", "name-status") or wanted == "U":
        return Outcome()
    revisions, pathspecs = _revisions_and_paths(git, arguments)
    if revisions is None:
        return Outcome()
    if not revisions and git.call.words[0] != "diff":
        revisions = ["HEAD"]
    revision: str | None = "..".join(revisions)
    if git.call.words[0] != "diff" and len(revisions) == 1 and ".." not in revisions[0]:
        revision = f"{revision}^..{revision}"
    if revision and ".." in revision:
        pool = Pool(0)
    else:
        pool = (
            Pool.STAGED if arguments.has("cached") else Pool.CHANGED if revision else Pool.UNSTAGED
        )
        revision = None if revision in ("", "HEAD") else revision

    def show(path: str, name: str) -> list[str]:
        codes = "MART" if os.path.lexists(path) else "D"
        kept = [
            it
            for it in codes
            if it.lower() not in wanted and (it in wanted or not wanted.isupper())
        ]
        return [f"{code}\t{name}" if arguments.has("name-status") else name for code in kept]

    from_root = not arguments.has("relative")
    return Outcome(
        None, _listed(git, pathspecs, pool, show, from_root=from_root, revision=revision)
    )


def _revisions_and_paths(
    git: GitCall, arguments: Arguments
) -> tuple[list[str] | None, list[Value]]:
    operands, count = arguments.operands, arguments.before_dashes
    if count is None:
        paths = (known_start(git.call.path(it)) for it in operands)
        named = (index for index, it in enumerate(paths) if "*" in it or os.path.lexists(it))
        count = next(named, len(operands))
    return all_known(operands[:count]), operands[count:]


def _status(git: GitCall) -> Outcome:
    arguments = _STATUS.parse(git.arguments)
    if not arguments.has("short", "porcelain", "z"):
        return Outcome()

    def of_kind(pool: Pool) -> Value:
        def show(path: str, name: str) -> list[str]:
            codes = _CODES_OF_PRESENT if os.path.lexists(path) else _CODES_OF_ABSENT
            return [f"{code} {name}" for code in codes.get(pool, [])]

        return _listed(git, arguments.operands, pool, show, from_root=not arguments.has("short"))

    pools = [Pool.UNSTAGED, Pool.STAGED]
    pools += [Pool.UNTRACKED] * (arguments.value("untracked-files") != "no")
    return Outcome(None, printed(map(of_kind, pools)))


def _grep(git: GitCall) -> Outcome:
    arguments = _GREP.parse(git.arguments)
    search = Search(arguments, "basic")
    pool = Pool.VISIBLE if arguments.has("untracked") else Pool.TRACKED
    pathspecs, from_root = search.operands or ["."], arguments.has("full-name")
    return Outcome(None, _listed(git, pathspecs, pool, search.lines_for, from_root=from_root))


LISTINGS: dict[str, Callable[[GitCall], Outcome]] = {
    **dict.fromkeys(["diff", "show", "diff-tree"], _diff),
    "ls-files": _ls_files,
    "status": _status,
    "grep": _grep,
}
