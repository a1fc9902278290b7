"""An agent that finds the plan silent or wrong asks, and its step waits."""

from remit.errors import RemitError, UsageError
from remit.identity import Caller
from remit.plans import authority
from remit.plans.envelope import command_for
from remit.plans.ledger import Answer, Question
from remit.plans.model import Step
from remit.plans.progress import Progress
from remit.text import did_you_mean, printable

LONGEST = 10_000


def ask(progress: Progress, step: Step, caller: Caller, text: str, *, revision: bool) -> Question:
    text = _checked(text, "QUESTION")
    same = (
        it for it in progress.open_questions(step) if (it.text, it.revision) == (text, revision)
    )
    return next(same, None) or progress.add(
        Question(step=step.name, text=text, revision=revision, about=progress.plan_text()), caller
    )


def answer(
    progress: Progress, step: Step, caller: Caller, text: str, question_id: str | None
) -> Question:
    command = command_for("answer", progress.plan, step, text)
    authority.require_governor(progress, caller, "answer", command)
    text, waiting = _checked(text, "ANSWER"), progress.open_questions(step)
    if not waiting:
        raise RemitError(f"{step.name} has no open question.")
    chosen = [it for it in waiting if it.id.startswith(question_id or "")]
    if len(chosen) != 1:
        listing = "".join(f"\n  {it.id}  {printable(it.text)}" for it in waiting)
        close = did_you_mean(question_id or "", (it.id for it in waiting))
        raise UsageError(f"say which question, with --question ID.{close}{listing}")
    progress.add(Answer(step=step.name, question=chosen[0].id, text=text), caller)
    return chosen[0]


def answered(progress: Progress, step: Step) -> list[tuple[str, str]]:
    asked = {question.id: question.text for question in progress.all(Question, step)}
    answers = progress.all(Answer, step)
    return [(asked[it.question], it.text) for it in answers if it.question in asked]


def require_unblocked(progress: Progress, step: Step, waits: list[str]) -> None:
    if not waits:
        return
    lines = [f"{step.name} waits for {', and for '.join(waits)}."]
    if questions := progress.open_questions(step):
        lines += [f"  {it.id}  {printable(it.text)}" for it in questions]
        command = command_for("answer", progress.plan, step, "ANSWER")
        lines.append(f"A person or the coordinator commits a revised plan, or runs: {command}")
    raise RemitError("\n".join(lines))


def _checked(text: str, placeholder: str) -> str:
    if text.strip() in ("", placeholder):
        raise UsageError(f"write out the {placeholder.lower()}, in quotes")
    if len(text) > LONGEST:
        raise UsageError(f"the {placeholder.lower()} may have {LONGEST} characters at the most")
    return text.strip()
