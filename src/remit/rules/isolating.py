"""Worktrees as wholes: making and removing one, and the branch that another tree stands on."""

import os

from remit.effects import AddWorktree, Effect, RemoveWorktree, SetBranch
from remit.identity import Kind
from remit.repo import Repo
from remit.rules.access import Access
from remit.rules.context import Context
from remit.rules.refusal import Refusal, how_to_land, whose_worktree, worktree_command
from remit.sessions import worktrees
from remit.text import printable


def judge_addition(addition: AddWorktree, context: Context) -> Refusal | None:
    access = context.guarded_tree(addition.directory)
    if access and access.caller.kind in (Kind.NAMED, Kind.UNNAMED):
        access.aftermath.new_worktrees.append(os.path.realpath(addition.folder))
    return None


def judge_removal(removal: RemoveWorktree, context: Context) -> Refusal | None:
    access = context.guarded_tree(removal.folder)
    if access is None or access.worktree is None:
        return None
    abandoned = access.worktree.holder is None and access.builds
    if abandoned and removal.by_git and not (removal.forced and access.repo.git.status()):
        return None
    return refuse_removal(access, removal)


def refuse_removal(access: Access, effect: Effect) -> Refusal | None:
    """None if the worktree is one that the caller may do away with."""
    worktree, root = access.worktree, printable(str(access.repo.root))
    if worktree is None:
        return None
    if worktree.owner != access.caller:
        whose = whose_worktree((str(worktree.holder),) if worktree.holder else ())
        return Refusal(f"would remove {root}, {whose}.", "Leave it, or ask the user.", effect)
    if not worktree.started:
        return None
    remedy = f"{how_to_land(access)}\nOr give it up: {worktree_command('drop', access.caller)}"
    return Refusal(f"would remove your worktree, {root}, with any work in it.", remedy, effect)


def judge_branch(change: SetBranch, context: Context) -> Refusal | None:
    access = context.guarded_tree(change.directory)
    if access is None or not access.worktrees:
        return None
    trees = [access.repo.main, *(it.repo for it in access.worktrees)]
    for tree in (it for it in trees if worktrees.branch_of(it) == change.branch):
        if _is_out_of_reach(tree, access, context):
            where = printable(str(tree.root)) if tree.is_linked_worktree else "the shared tree"
            problem = f"would move {printable(change.branch)}, which {where} has checked out."
            own = "Use a branch of your own."
            return Refusal(problem, own if tree.is_linked_worktree else how_to_land(access), change)
    return None


def _is_out_of_reach(tree: Repo, access: Access, context: Context) -> bool:
    from_outside = access.repo.is_linked_worktree and not tree.is_linked_worktree
    return from_outside or context.access(tree).barrier is not None
