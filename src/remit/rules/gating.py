"""The full check is for the gate to run, and a session that it has halted commits nothing."""

from remit.effects import RunFullCheck
from remit.rules.access import Access
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.sessions import halts


def judge_full_check(run: RunFullCheck, context: Context) -> Refusal | None:
    access = context.guarded_tree(run.directory)
    # Another repository's check is not the one that was looked for.
    if not (access and context.home and access.repo.common_dir == context.home.common_dir):
        return None
    remedy = "While you work, check single files. When your change is complete, run: remit gate"
    return Refusal("is the full check, which only the gate runs.", remedy, run)


def judge_halt(access: Access) -> Refusal | None:
    halt = halts.why_halted(access.repo, access.caller)
    return Refusal(*halt) if halt else None
