"""`checkout`, `switch`, `restore` and `reset`: each moves HEAD, or puts files back, or both."""

import os

from remit.effects import Action, Pool, Scoped
from remit.shell.invocation import Outcome
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.git import pathspecs, refs
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.pathspecs import (
    FROM_FILE,
    RESTORE,
    RESTORE_BOTH,
    UNSTAGE,
    restoring,
    sweep,
)
from remit.shell.values import Unknown, Value, listings_of

_COMMON = "q|quiet progress m|merge conflict= recurse-submodules=?"
_BRANCHES = "d|detach t|track=? orphan= guess overwrite-ignore ignore-other-worktrees"
_FILES = f"2|ours 3|theirs p|patch U|unified= overlay ignore-skip-worktree-bits {FROM_FILE}"
_CHECKOUT = Syntax(f"{_COMMON} {_BRANCHES} {_FILES} b= B= l f|force")
_SWITCH = Syntax(f"{_COMMON} {_BRANCHES} c|create= C|force-create= f|discard-changes|force")
_RESTORE = Syntax(f"{_COMMON} {_FILES} s|source= S|staged W|worktree ignore-unmerged")
_RESET = Syntax(f"q|quiet soft mixed hard merge keep p|patch N|intent-to-add refresh {FROM_FILE}")


def checkout(git: GitCall) -> Outcome:
    arguments = _CHECKOUT.parse(git.arguments)
    if arguments.has("b", "B", "orphan", "detach", "track"):
        return _change_branch(git, arguments)
    revision, paths = _revision_and_paths(git, arguments)
    if not paths and not arguments.has("patch"):
        return _change_branch(git, arguments)
    if revision is None:
        sweep(git, Action.DISCARD, Pool.UNSTAGED, paths, _from_index(arguments))
    else:
        instead = restoring(revision, RESTORE_BOTH)
        sweep(git, Action.DISCARD, Pool.CHANGED, paths, instead, source=revision)
    return Outcome()


def switch(git: GitCall) -> Outcome:
    return _change_branch(git, _SWITCH.parse(git.arguments))


def restore(git: GitCall) -> Outcome:
    arguments = _RESTORE.parse(git.arguments)
    paths, source = pathspecs.given(git, arguments), arguments.value("source")
    if not paths and not arguments.has("patch"):
        return Outcome()
    if not arguments.has("staged"):
        pool = Pool.UNSTAGED if source is None else Pool.CHANGED
        action, instead = Action.DISCARD, _from_index(arguments)
    elif arguments.has("worktree"):
        action, pool, instead = Action.DISCARD, Pool.CHANGED, RESTORE_BOTH
    else:
        action, pool, instead = Action.UNSTAGE, Pool.STAGED, UNSTAGE
    sweep(git, action, pool, paths, restoring(source, instead), source=source)
    return Outcome()


def reset(git: GitCall) -> Outcome:
    arguments = _RESET.parse(git.arguments)
    if arguments.has("soft", "hard", "merge", "keep"):
        revision, paths = next(iter(arguments.operands), None), list[Value]()
    else:
        revision, paths = _revision_and_paths(git, arguments)
    if paths or arguments.has("patch"):
        instead = restoring(revision, UNSTAGE)
        sweep(git, Action.UNSTAGE, Pool.STAGED, paths, instead, source=revision)
        return Outcome()
    if revision is not None and not refs.is_head(git, revision):
        refs.move(git, revision)
        git.record.committed = False
    if arguments.has("hard", "merge"):
        pool = Pool.CHANGED if arguments.has("hard") else Pool.STAGED
        sweep(git, Action.DISCARD, pool, [], RESTORE_BOTH)
    elif not arguments.has("soft"):
        sweep(git, Action.UNSTAGE, Pool.STAGED, [], UNSTAGE)
    return Outcome()


def _from_index(arguments: Arguments) -> Scoped:
    sides = [f"--{side}" for side in ("ours", "theirs", "merge") if arguments.has(side)]
    return Scoped(("git", "restore", *sides, "--")) if sides else RESTORE


def _revision_and_paths(git: GitCall, arguments: Arguments) -> tuple[Value | None, list[Value]]:
    operands = arguments.operands
    if arguments.before_dashes is not None:
        has_revision = arguments.before_dashes > 0
    else:
        has_revision = bool(operands) and _is_revision(git, operands[0])
    return operands[0] if has_revision else None, pathspecs.given(git, arguments, has_revision)


def _is_revision(git: GitCall, word: Value) -> bool:
    """Git tries a revision first, then a path, then a remote's branch of that name."""
    if isinstance(word, Unknown):
        return not listings_of(word) and not os.path.isdir(_folder_of(git, word.prefix))
    if word in ("-", "HEAD") or "..." in word.rpartition("/")[2] or git.commit(word):
        return True
    if word in git.record.new_branches:
        return True
    path = git.call.path(word)
    if word.startswith((":", ".", "/")) or set(word) & set("*?[") or os.path.lexists(str(path)):
        return False
    if git.ask("ls-files", "--with-tree=HEAD", "--", word):
        return False  # A deleted file.
    # An earlier program may have fetched the branch.
    return git.reading.disk.disturbed or refs.on_a_remote(git, word) is not None


def _folder_of(git: GitCall, start: str) -> str:
    folder = start.rpartition("/")[0]
    return os.path.join(git.directory or "", folder) if folder else ""


def _change_branch(git: GitCall, arguments: Arguments) -> Outcome:
    if arguments.has("ignore-other-worktrees") and arguments.operands:
        refs.set_local(git, arguments.operands[0])
    start = next(iter(arguments.operands), None)
    new = arguments.value("b", "B", "create", "force-create", "orphan")
    if new is None and arguments.has("track") and isinstance(start, str):
        new = start.removeprefix("refs/").removeprefix("remotes/").partition("/")[2]
    target = start if new is None else new
    stays = not arguments.has("detach") and (
        target in (None, "HEAD", "@") or target == refs.current_branch(git)
    )
    if not stays or (new is not None and start is not None and not refs.is_head(git, start)):
        refs.move(git, _as_start(git, target) if new is None else new)
        git.record.branch = target if isinstance(target, str) else None
        git.record.committed = False
    if new is not None and not stays:
        refs.create(git, new, force=arguments.has("B", "force-create"))
    if arguments.has("force"):
        sweep(git, Action.DISCARD, Pool.CHANGED, [], RESTORE_BOTH)
    return Outcome()


def _as_start(git: GitCall, target: Value | None) -> Value | None:
    """The name under which a worktree could start from `target`."""
    if isinstance(target, str) and not git.commit(target):
        return refs.on_a_remote(git, target) or target
    return target
