"""The one decider: effects and a caller in, a refusal or nothing out."""

from collections.abc import Iterable

from remit.effects import Commit, Effect, Stage, Unreadable, Write
from remit.rules.committing import judge_commit
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.rules.staging import judge_stage
from remit.rules.writing import judge_write

__all__ = ["Context", "Refusal", "judge"]


def judge(effects: Iterable[Effect], context: Context) -> Refusal | None:
    """The refusal of the first effect that the caller may not have."""
    return next(filter(None, (_judge_one(effect, context) for effect in effects)), None)


def _judge_one(effect: Effect, context: Context) -> Refusal | None:
    match effect:
        case Write():
            return judge_write(effect, context)
        case Stage():
            return judge_stage(effect, context)
        case Commit():
            return judge_commit(effect, context)
        case Unreadable():
            return Refusal(
                f"this command cannot be checked: {effect.reason}.",
                "Split it into smaller commands.",
            )
    raise NotImplementedError(f"no rule judges {type(effect).__name__}")
