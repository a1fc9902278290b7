"""The one decider: effects and a caller in, a refusal or nothing out."""

from collections.abc import Callable, Iterable
from typing import Any

from remit import effects
from remit.rules import (
    agreeing,
    committing,
    gating,
    history,
    isolating,
    running,
    stashing,
    sweeping,
    tampering,
    writing,
)
from remit.rules.context import Context
from remit.rules.refusal import Refusal

__all__ = ["Context", "Refusal", "judge"]


def judge(wanted: Iterable[effects.Effect], context: Context) -> Refusal | None:
    """The refusal of the first effect that the caller may not have."""
    refusals = (_RULES[type(effect)](effect, context) for effect in wanted)
    return next(filter(None, refusals), None)


def _judge_landing(landing: effects.LandCommit, context: Context) -> Refusal | None:
    """What a session puts on its worktree's branch is judged when that is finished."""
    if embargo := agreeing.judge_embargo(context):
        return embargo
    access = context.guarded_tree(landing.directory)
    return None if access and access.is_private else committing.judge_landing(landing, context)


def _judge_unreadable(unreadable: effects.Unreadable, _: Context) -> Refusal:
    problem = f"this command cannot be checked: {unreadable.reason}."
    return Refusal(problem, "Split it into smaller commands.")


_RULES: dict[type[effects.Effect], Callable[[Any, Context], Refusal | None]] = {
    effects.Write: writing.judge_write,
    effects.Remove: writing.judge_remove,
    effects.CopyFolder: writing.judge_copy,
    effects.Sweep: sweeping.judge_sweep,
    effects.Commit: committing.judge_commit,
    effects.CommitIndex: committing.judge_index,
    effects.CommitAll: committing.judge_all,
    effects.LandCommit: _judge_landing,
    effects.Publish: agreeing.judge_publish,
    effects.Amend: history.judge_amend,
    effects.MoveBranch: history.judge_move,
    effects.CreateBranch: lambda *_: None,
    effects.OverwriteBranch: history.judge_overwrite,
    effects.AddWorktree: isolating.judge_addition,
    effects.RemoveWorktree: isolating.judge_removal,
    effects.SetBranch: isolating.judge_branch,
    effects.PushStash: stashing.judge_push,
    effects.UseStash: stashing.judge_use,
    effects.BypassHooks: tampering.judge_bypass,
    effects.SetVariable: tampering.judge_variable,
    effects.RunRemit: tampering.judge_remit_command,
    effects.UseEnvironment: running.judge_use,
    effects.RunFullCheck: gating.judge_full_check,
    effects.Unreadable: _judge_unreadable,
}
