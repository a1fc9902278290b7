"""Everything that `status` shows, as plain values, and as a Mermaid graph."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from remit.plans import order
from remit.plans.evidence import Piece
from remit.plans.ledger import Deployed, HandedOff, Proved, Question, Tried
from remit.plans.model import Step
from remit.plans.order import Move
from remit.plans.progress import Progress, State
from remit.text import printable, some_of


@dataclass(frozen=True)
class Row:
    name: str
    repository: str
    state: str
    cleanup: bool
    merge_after: tuple[str, ...]
    deploy_after: tuple[str, ...]
    candidate: str | None
    merged_as: str | None
    release: str | None
    evidence: list[Piece]
    waited_seconds: int


@dataclass(frozen=True)
class Signals:
    stops_for_missing_rules: int
    candidates_with_undeclared_paths: int
    locally_green_invalidated: int
    waiting_seconds: int


@dataclass(frozen=True)
class Board:
    version: int
    change_id: str
    contract_revision: str
    plan_commit: str | None
    steps: list[Row]
    remove_after: Piece | None
    open_questions: list[dict[str, str]]
    next: list[Move]
    signals: Signals
    complete: bool
    missing: list[str]
    unreadable: list[str]


def of(progress: Progress) -> Board:
    plan = progress.plan
    rows, missing = [_row(progress, step) for step in plan.steps], _missing(progress)
    failed = {(it.step, it.candidate) for it in progress.all(Proved) if not it.run.passed}
    failed |= {(it.step, it.candidate) for it in progress.all(Tried) if not it.passed}
    strays = {(it.step, it.candidate) for it in progress.all(HandedOff) if it.undeclared}
    waited = sum(row.waited_seconds for row in rows)
    return Board(
        version=1,
        change_id=plan.change_id,
        contract_revision=plan.contract_revision,
        plan_commit=plan.commit,
        steps=rows,
        remove_after=_removal(progress),
        open_questions=[
            {"id": it.id, "step": it.step, "text": it.text} for it in progress.open_questions()
        ],
        next=order.moves(progress),
        signals=Signals(len(progress.all(Question)), len(strays), len(failed), waited),
        complete=not missing,
        missing=missing,
        unreadable=progress.problems,
    )


def _removal(progress: Progress) -> Piece | None:
    if not progress.plan.remove_after:
        return None
    piece = progress.removal()
    if piece.verdict == "stale" and not progress.removal_is_open():
        return replace(piece, verdict="stands", why="clean-up has been deployed since")
    return piece


def _row(progress: Progress, step: Step) -> Row:
    state, deployed, pieces = progress.state(step), progress.deployment(step), []
    if progress.handoff(step):
        pieces += [progress.local(step), *progress.proofs(step)]
        pieces += [progress.approval(step)] if state < State.MERGED else []
        pieces += [progress.observation(step)] if deployed else _setbacks(progress, step)
    return Row(
        name=step.name,
        repository=step.repository,
        state=str(state),
        cleanup=step.cleanup,
        merge_after=step.merge_after,
        deploy_after=step.deploy_after,
        candidate=progress.candidate(step),
        merged_as=progress.landing(step),
        release=deployed.release if deployed else None,
        evidence=pieces,
        waited_seconds=_waited(progress, step),
    )


def _setbacks(progress: Progress, step: Step) -> list[Piece]:
    """How the last attempt to merge or deploy this candidate failed, if it did."""
    verb = "deploy" if progress.landing(step) else "merge"
    candidate, pieces = progress.candidate(step), []
    proofs = {it.proof: it for it in progress.all(Proved, step) if it.during == verb}
    for name, it in proofs.items():
        if it.candidate == candidate and not it.run.passed:
            why = f"proof {name} ended with status {it.run.status}"
            pieces.append(Piece(f"last {verb}", "failed", why, it.id, it.run.log))
    for tried in progress.all(Tried, step)[-1:] if verb == "merge" else ():
        if tried.candidate == candidate and not tried.passed:
            run = tried.runs[-1] if tried.runs else None
            why = f"`{run.command}` failed" if run else f"conflicts in {some_of(tried.conflicts)}"
            pieces.append(Piece("last merge", "failed", why, tried.id, run.log if run else None))
    for last in progress.all(Deployed, step)[-1:]:
        if last.candidate == candidate:
            why = "no release was named" if last.run.passed else f"status {last.run.status}"
            pieces.append(Piece("last deploy", "failed", why, last.id, last.run.log))
    return pieces


def _waited(progress: Progress, step: Step) -> int:
    """From the candidate's first green handoff until its merge, or until now."""
    candidate, landing = progress.candidate(step), progress.landing(step)
    greens = [it for it in progress.all(HandedOff, step) if it.passed and it.candidate == candidate]
    if not greens:
        return 0
    end = datetime.now(UTC).timestamp()
    if tries := [it for it in progress.all(Tried, step) if landing and it.commit == landing]:
        end = tries[-1].at.timestamp()
    elif landing:
        git = progress.repo(step.repository).git
        end = int(git.run("rev-list", "-1", "--timestamp", landing, "--").split()[0])
    return max(0, int(end - greens[0].at.timestamp()))


def _missing(progress: Progress) -> list[str]:
    plan = progress.plan
    states = ((step.name, progress.state(step)) for step in plan.steps)
    missing = [f"{name} is {state}, not observed" for name, state in states if state < max(State)]
    if (removal := _removal(progress)) and not removal.stands and plan.remove_after:
        # With no step to clean up, a condition that somebody owns is work for later.
        owned = plan.remove_after.owner and not any(step.cleanup for step in plan.steps)
        missing += [] if owned else [str(removal)]
    missing += [f"question {it.id} has no answer" for it in progress.open_questions()]
    return missing + [f"unreadable: {problem}" for problem in progress.problems]


def mermaid(board: Board) -> str:
    nodes = {row.name: f"s{number}" for number, row in enumerate(board.steps)}
    lines = ["flowchart TD"]
    for row in board.steps:
        label = "<br>".join(map(_escaped, (row.name, f"{row.repository}: {row.state}")))
        lines.append(f'  {nodes[row.name]}["{label}"]')
    for row in board.steps:
        for name in dict.fromkeys(row.merge_after + row.deploy_after):
            arrow = "-->" if name in row.deploy_after else "-->|merge|"
            arrow = arrow if name in row.merge_after else "-.->|deploy|"
            lines.append(f"  {nodes[name]} {arrow} {nodes[row.name]}")
    if removal := board.remove_after:
        lines.append(f'  removal{{{{"{_escaped(removal.name)}<br>{removal.verdict}"}}}}')
        lines += [f"  removal -.-> {nodes[row.name]}" for row in board.steps if row.cleanup]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return "".join(it if it.isalnum() or it in " -." else f"#{ord(it)};" for it in printable(text))
