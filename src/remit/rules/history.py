"""Moving and rewriting branches, which every session in a tree stands on."""

from itertools import count

from remit.effects import Amend, Effect, MoveBranch, OverwriteBranch
from remit.identity import FENCE_VARIABLE, Kind
from remit.ownership.roles import is_builder
from remit.rules.access import Access, Obstacle, Why
from remit.rules.context import Context
from remit.rules.refusal import (
    Refusal,
    files_in_the_way,
    how_to_land,
    where_to_work,
    whose_worktree,
    worktree_command,
)
from remit.rules.role_advice import your_role
from remit.sessions import authors, branches, worktrees
from remit.text import command_line, printable, some_of

_TRUNKS = ("main", "master")
"""A worktree may stand on one of these, but that does not make it its session's."""


def judge_move(move: MoveBranch, context: Context) -> Refusal | None:
    access = context.guarded_tree(move.directory)
    if access is None or access.is_private:
        return None
    if access.barrier:
        return _kept_out(access, move)
    if context.env.get(FENCE_VARIABLE):
        hindrance = "from inside a fence, where git cannot update other sessions' files"
    elif not access.has_remit:
        hindrance = "and you have no remit here"
    elif company := _company(access):
        hindrance = f"while {company}"
    else:
        return None
    problem = f"would move the branch that this tree's sessions share, {hindrance}."
    if not is_builder(access.role):
        return Refusal(problem, your_role(access), move)
    return Refusal(problem, _worktree_remedy(move.target, access), move)


def judge_amend(amend: Amend, context: Context) -> Refusal | None:
    access = context.guarded_tree(amend.directory)
    if access is None or access.is_private or is_lone_and_unnamed(access):
        return None
    if access.barrier:
        return _kept_out(access, amend)
    git = access.repo.git
    if (head := git.resolve("HEAD")) is None:
        return None
    if author := authors.author_of(access.repo, head):
        if author == access.caller:
            return None
        reason = f"{printable(str(author))} made it"
    elif obstacles := access.split(git.paths_of(head))[1]:
        reason = f"it has {files_in_the_way(obstacles)}"
    else:
        return None
    problem = f"would rewrite a commit that is not yours: {reason}."
    return Refusal(problem, "Make a new commit: remit commit -m MESSAGE", amend)


def judge_overwrite(overwrite: OverwriteBranch, context: Context) -> Refusal | None:
    access, branch = context.guarded_tree(overwrite.directory), overwrite.branch
    if access is None or (branch and branches.is_own(access.repo, access.caller, branch)):
        return None
    if branch and _is_workplace_branch(access, branch):
        return None
    # Branches are shared with the sessions in worktrees too.
    if is_lone_and_unnamed(access) and not access.others_anywhere:
        return None
    what = f"the branch {printable(branch)}, which is" if branch else "branches that are"
    own = command_line(["git", "branch", _new_branch(access)])
    remedy = f"Ask the user, or use a branch of your own: {own}"
    return Refusal(f"would overwrite or delete {what} not yours.", remedy, overwrite)


def _company(access: Access) -> str | None:
    """A clause that says who else depends on this tree, if anyone does."""
    if unfinished := _peers_changes(access):
        return f"there is uncommitted work in {files_in_the_way(unfinished)}"
    if others := [str(other) for other in access.others_at_work]:
        return f"{some_of(others)} {'is' if len(others) == 1 else 'are'} at work"
    return None


def _peers_changes(access: Access) -> list[Obstacle]:
    obstacles = access.split(change.path for change in access.changes.of())[1]
    return [
        obstacle for obstacle in obstacles if obstacle.why in (Why.OWNED, Why.HELD, Why.CONTESTED)
    ]


def is_lone_and_unnamed(access: Access) -> bool:
    return access.caller.kind is Kind.UNNAMED and access.has_remit and _company(access) is None


def _new_branch(access: Access) -> str:
    names = (f"{access.caller.short_name}/work{f'-{n}' * (n > 1)}" for n in count(1))
    return next(name for name in names if not access.repo.git.resolve(f"refs/heads/{name}"))


def _worktree_remedy(target: str | None, access: Access) -> str:
    git, options = access.repo.git, []
    if target and git.resolve(target):
        options = ["--from", target]
    elif target and not git.attempt("check-ref-format", "--branch", target).returncode:
        options = ["--branch", target]
    return f"Do it in a worktree of your own: {worktree_command('start', access.caller, *options)}"


def _kept_out(access: Access, effect: Effect) -> Refusal:
    if access.worktree is None:
        problem = "would move the shared tree's branch, while you work in a worktree."
        return Refusal(problem, f"{where_to_work(access)}\n{how_to_land(access)}", effect)
    holder = access.worktree.holder
    whose = whose_worktree([str(holder)] if holder else [])
    return Refusal(f"would move the branch of {whose}.", where_to_work(access), effect)


def _is_workplace_branch(access: Access, branch: str) -> bool:
    own = access.is_private and branch == worktrees.branch_of(access.repo)
    return own and branch not in _TRUNKS
