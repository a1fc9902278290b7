"""Subcommands that make, force or delete branches, here or on a remote."""

import os

from remit.shell.invocation import Outcome
from remit.shell.options import Syntax
from remit.shell.programs.git import refs
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.refs import HEADS
from remit.shell.values import Unknown, Value, after, known_start

_NO_CHANGE = (
    "list all remotes verbose show-current contains no-contains merged no-merged points-at"
    " set-upstream-to unset-upstream edit-description"
)
_BRANCH = Syntax(
    f"{_NO_CHANGE} d|delete D m|move M c|copy C f|force l|list a|all r|remotes v|verbose t|track=?"
    " u|set-upstream-to= points-at= sort= format= color=? column=? abbrev=? create-reflog"
)
PUSH = Syntax(
    "f|force force-with-lease=? force-if-includes d|delete n|dry-run branches|all mirror prune tags"
    " repo= o|push-option= exec|receive-pack= recurse-submodules= no-verify verify v|verbose"
)
_FETCH = Syntax(
    "f|force dry-run u|update-head-ok p|prune j|jobs= depth= deepen= shallow-since= refmap="
    " shallow-exclude= upload-pack= o|server-option= negotiation-tip= filter="
)


def branch(git: GitCall) -> Outcome:
    arguments = _BRANCH.parse(git.arguments)
    names, force = arguments.operands, arguments.has("force", "M", "C")
    if arguments.has("show-current"):
        return show_current(git)
    if not names or arguments.has("remotes"):
        return Outcome()
    if arguments.has("delete", "D"):
        for name in names:
            refs.delete(git, name)
    elif arguments.has("move", "M"):
        current = refs.current_branch(git)
        old = names[0] if names[1:] else current
        if old is not None and old != names[-1]:
            refs.delete(git, old)
            if old == current:
                refs.move(git, names[-1])
            refs.create(git, names[-1], force)
    elif arguments.has("copy", "C"):
        refs.create(git, names[-1], force)
    elif force or not arguments.has(*_NO_CHANGE.split()):
        refs.create(git, names[0], force)
    return Outcome()


def push(git: GitCall) -> Outcome:
    arguments = PUSH.parse(git.arguments)
    if arguments.has("dry-run"):
        return Outcome()
    forced, refspecs = arguments.has("force", "force-with-lease", "delete"), arguments.operands[1:]
    if refspecs and _is_this_repository(git, arguments.operands[0]):
        for text in map(known_start, refspecs):
            refs.set_local(git, text.removeprefix("+").rpartition(":")[2])
    if arguments.has("mirror", "prune") or (forced and arguments.has("all")):
        refs.overwrite(git, None)
    elif refspecs[:1] != ["tag"]:
        for refspec in refspecs or ["HEAD"] * (not arguments.has("tags")):
            if forced or (known_start(refspec).startswith(("+", ":")) and refspec != ":"):
                _force_on_remote(git, after(refspec, known_start(refspec).startswith("+")))
    return Outcome()


def _is_this_repository(git: GitCall, remote: Value) -> bool:
    if not isinstance(path := git.call.path(remote), str) or not os.path.isdir(path):
        return False
    question = ("rev-parse", "--path-format=absolute", "--git-common-dir")
    is_path = known_start(remote).startswith((".", "/"))
    return is_path and git.ask("-C", path, *question) == git.ask(*question)


def _force_on_remote(git: GitCall, refspec: Value) -> None:
    if isinstance(refspec, Unknown) or "*" in refspec or refspec == ":":
        refs.overwrite(git, None)
    elif (name := refspec.rpartition(":")[2]) in ("HEAD", "@"):
        refs.overwrite(git, refs.current_branch(git))
    elif name.startswith(HEADS):
        refs.overwrite(git, name.removeprefix(HEADS))
    elif not name.startswith("refs/") and not git.commit(f"refs/tags/{name}"):
        refs.overwrite(git, name)


def fetch(git: GitCall) -> Outcome:
    arguments = _FETCH.parse(git.arguments)
    for refspec in map(known_start, [] if arguments.has("dry-run") else arguments.operands[1:]):
        name = refspec.partition(":")[2].removeprefix(HEADS)
        if not name or name.startswith("refs/"):
            continue
        refs.set_local(git, name)
        if arguments.has("update-head-ok") and name == refs.current_branch(git):
            refs.move(git)
        if arguments.has("force") or refspec.startswith("+"):
            refs.delete(git, Unknown() if "*" in name else name)
    return Outcome()


def show_current(git: GitCall) -> Outcome:
    """What `$(git branch --show-current)` gives. Git keeps it in a file, so nothing is asked."""
    name = git.record.branch
    if name is None and (head := git.state_file("HEAD")):
        text = known_start(git.content(head)).strip()
        name = text.partition(HEADS)[2]
    return Outcome(True, f"{name}\n") if name and name != ".invalid" else Outcome()
