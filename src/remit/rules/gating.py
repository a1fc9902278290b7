"""The full check is for the gate to run."""

from remit.effects import RunFullCheck
from remit.rules.context import Context
from remit.rules.refusal import Refusal


def judge_full_check(run: RunFullCheck, context: Context) -> Refusal | None:
    if context.guarded_tree(run.directory) is None:
        return None
    return Refusal("is the full check, which only the gate runs.", "Run: remit gate", run)
