"""The full check is for the gate to run, and a session that it has halted commits nothing."""

from remit.effects import Effect, RunFullCheck
from remit.repo import GATE_CHECKOUTS
from remit.rules.access import Access
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.sessions import halts
from remit.text import printable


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


def judge_checkout(path: str, effect: Effect, context: Context) -> Refusal | None:
    """A check's output names files in its checkout, and an edit there would be lost."""
    _, inside, rest = path.partition(f"/{GATE_CHECKOUTS}/")
    if not inside or context.caller.is_person or "/tree/" not in rest:
        return None
    own = rest.partition("/tree/")[2].partition("/")[2]
    problem = f"{printable(path)} is in the gate's checkout, which every run resets."
    remedy = f"Make the change in your own working tree: {printable(own or '.')}"
    return (
        Refusal(f"would be lost: {problem}", remedy, effect)
        if effect.source
        else Refusal(problem, remedy)
    )
