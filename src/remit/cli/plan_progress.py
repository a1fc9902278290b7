"""The `remit plan` commands that advance a plan, and show how far it is."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict

import click

from remit.cli import completion
from remit.cli.common import current_caller, hint, json_option, print_json, print_table
from remit.errors import UsageError
from remit.plans import board, manifest, order, releasing, verifying
from remit.plans.board import Board, Row
from remit.plans.evidence import Piece
from remit.plans.model import Step
from remit.plans.progress import Progress, State
from remit.plans.verifying import Outcome, Work
from remit.text import age, printable

_file = click.argument("file", shell_complete=completion.files)
_optional_step = click.argument("step", required=False)
_COLOURS = {"stands": "green", "stale": "yellow", "failed": "red"}


def _progress(file: str) -> Progress:
    plan = manifest.read_committed(file, os.environ)
    if plan.edited:
        hint(f"remit: {printable(file)} has uncommitted edits, which do not count")
    return Progress(plan, os.environ, f"./{file}" if file.startswith("-") else file)


def _work(file: str) -> Work:
    return Work(_progress(file), current_caller(), hint)


def _step(work: Work, name: str, until: State) -> Step:
    """A repository's name means its first step that has not got as far as `until`."""
    plan = work.progress.plan
    if any(it.name == name for it in plan.steps) or not (steps := plan.steps_of(name)):
        return plan.step(name)
    return next((it for it in steps if work.progress.state(it) < until), steps[-1])


def _report(outcomes: Iterable[Outcome], *, as_json: bool) -> None:
    seen = []
    for outcome in outcomes:
        seen.append(outcome)
        if not as_json:
            lines = map(printable, f"{outcome.step} {outcome.text}".split("\n"))
            click.echo(("" if outcome.ok else "remit: ") + "\n  ".join(lines), err=not outcome.ok)
    if as_json:
        print_json(list(map(asdict, seen)))
    if not all(outcome.ok for outcome in seen):
        raise SystemExit(1)


@click.command()
@_file
@_optional_step
@json_option
def verify(file: str, step: str | None, as_json: bool) -> None:
    """Run the seam proofs over the pinned candidates."""
    work = _work(file)
    only = _step(work, step, State.MERGED) if step else None
    _report(verifying.verify(work, only), as_json=as_json)


@click.command()
@_file
@click.argument("step")
@click.option("--candidate", metavar="REVISION", help="Refuse if the candidate is another commit.")
@json_option
def approve(file: str, step: str, candidate: str | None, as_json: bool) -> None:
    """Approve a step's verified candidate for merging."""
    work = _work(file)
    outcome = verifying.approve(work, _step(work, step, State.MERGED), candidate)
    _report([outcome], as_json=as_json)


@click.command()
@_file
@click.argument("steps", nargs=-1, metavar="[STEP]...")
@click.option("--push", is_flag=True, help="Push each step once it is merged.")
@json_option
def merge(file: str, steps: tuple[str, ...], push: bool, as_json: bool) -> None:
    """Test and merge these steps, or all that are mergeable, in order."""
    from remit.plans import train  # It brings in all the rules.

    work = _work(file)
    chosen = [_step(work, name, State.MERGED) for name in steps]
    _report(train.merge(work, chosen, push=push), as_json=as_json)


@click.command()
@_file
@_optional_step
@json_option
def deploy(file: str, step: str | None, as_json: bool) -> None:
    """Deploy a merged step, or all that are due, in order."""
    work = _work(file)
    only = _step(work, step, State.DEPLOYED) if step else None
    _report(releasing.deploy(work, only), as_json=as_json)


@click.command()
@_file
@_optional_step
@json_option
def observe(file: str, step: str | None, as_json: bool) -> None:
    """Check a deployed step, or all of them and then `remove_after`."""
    work = _work(file)
    only = _step(work, step, State.OBSERVED) if step else None
    _report(releasing.observe(work, only), as_json=as_json)


@click.command("next")
@_file
@json_option
def next_moves(file: str, as_json: bool) -> None:
    """List what may happen now, and what the rest waits for."""
    progress = _progress(file)
    progress.require_sound()
    moves = order.moves(progress)
    if as_json:
        print_json([asdict(move) | {"ready": not move.waits_for} for move in moves])
        return
    if not moves:
        click.echo("Nothing is left to do.")
    if ready := [move for move in moves if not move.waits_for]:
        click.secho("Now", bold=True)
        print_table((f"  {move.verb}", move.step, move.command) for move in ready)
    if waiting := [move for move in moves if move.waits_for]:
        click.secho("Waiting", bold=True)
        print_table(
            (f"  {move.verb}", move.step, f"for {wait}") if not line else ("", "", f"and {wait}")
            for move in waiting
            for line, wait in enumerate(move.waits_for)
        )


@click.command()
@_file
@click.option("--mermaid", is_flag=True, help="Print the graph as Mermaid.")
@json_option
def status(file: str, mermaid: bool, as_json: bool) -> None:
    """Show each step's state and evidence, and whether all is done."""
    if mermaid and as_json:
        raise UsageError("give either --mermaid or --json")
    progress = _progress(file)
    shown = board.of(progress)
    if as_json:
        print_json(asdict(shown))
    else:
        click.echo(board.mermaid(shown) if mermaid else "\n".join(_lines(shown, progress)))
    progress.require_sound()


def _lines(shown: Board, progress: Progress) -> Iterator[str]:
    heading = f"{shown.change_id}, contract revision {shown.contract_revision}"
    yield click.style(printable(heading), bold=True)
    for row in shown.steps:
        yield ""
        name = click.style(printable(row.name), bold=True)
        yield f"{name} ({printable(row.repository)}): {row.state}{printable(_where(row))}"
        yield from (f"  <- {printable(edge)}" for edge in _edges(row))
        yield from (f"  {_piece(piece, progress)}" for piece in row.evidence)
        asked = (it for it in shown.open_questions if it["step"] == row.name)
        yield from (printable(f"  question {it['id']}: {it['text']}") for it in asked)
    if shown.remove_after:
        yield f"\n{_piece(shown.remove_after, progress)}"
    signals = shown.signals
    yield f"\nStops for missing rules: {signals.stops_for_missing_rules}"
    yield f"Candidates with undeclared paths: {signals.candidates_with_undeclared_paths}"
    yield f"Locally green work invalidated: {signals.locally_green_invalidated}"
    yield f"Waiting between handoff and merge: {age(signals.waiting_seconds)}"
    yield "\nThe change is complete." if shown.complete else "\nThe change is not complete:"
    yield from (f"  {printable(missing)}" for missing in shown.missing)


def _where(row: Row) -> str:
    if row.release:
        return f", release {row.release}"
    commit = row.merged_as or row.candidate
    return f" at {commit[:7]}" if commit else ""


def _edges(row: Row) -> Iterator[str]:
    if row.merge_after and set(row.merge_after) == set(row.deploy_after):
        yield f"after {', '.join(row.merge_after)}"
        return
    for verb, names in ("merges", row.merge_after), ("deploys", row.deploy_after):
        if names:
            yield f"{verb} after {', '.join(names)}"


def _piece(piece: Piece, progress: Progress) -> str:
    failed = piece.verdict == "failed" and piece.log
    text = f"{piece}" + (f". Its log is {progress.ledger.folder}/{piece.log}" if failed else "")
    return click.style(printable(text), fg=_COLOURS.get(piece.verdict))


COMMANDS: list[click.Command] = [verify, approve, next_moves, merge, deploy, observe, status]
