"""`remit plan`: check a plan, and take one step from its envelope to its handoff."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import click
import msgspec

from remit.cli import completion, plan_progress
from remit.cli.common import current_caller, current_directory, hint, json_option, print_json
from remit.errors import RemitError
from remit.plans import manifest, questions, tasks
from remit.plans.envelope import command_for, envelope_of, lines_of, steps_named
from remit.plans.handoff import Outcome, hand_off
from remit.plans.model import Condition, Plan, Proof, Step
from remit.plans.progress import Progress
from remit.plans.schema import json_schema
from remit.repo import Repo
from remit.text import command_line, count, printable

_file_argument = click.argument("file", shell_complete=completion.files)
_step_argument = click.argument("name", metavar="REPO")


@click.group()
def plan() -> None:
    """REPO is a step's name, or a repository's, which means its first step that is not merged."""


@plan.command()
@_file_argument
@json_option
def check(file: str, as_json: bool) -> None:
    """List every problem in a plan, with its line."""
    try:
        draft = manifest.read_draft(file)
    except manifest.InvalidPlanError as error:
        if as_json:
            print_json({"valid": False, "problems": [it._asdict() for it in error.problems]})
        else:
            click.echo(error)
        sys.exit(1)
    if as_json:
        print_json({"valid": True, "problems": []})
        return
    number = len(draft.repositories)
    repositories = "1 repository" if number == 1 else f"{number} repositories"
    click.echo(f"{draft.change_id} is valid: {repositories}, {count(len(draft.steps), 'step')}")
    gates: list[Proof | Condition] = [*draft.proofs, *filter(None, [draft.remove_after])]
    if idle := [printable(it.name) for it in gates if not it.run]:
        hint(f"These can be evidence only once they have a `run` command: {', '.join(idle)}")


@plan.command()
def schema() -> None:
    """Print the manifest's JSON Schema."""
    print_json(json_schema())


@plan.command()
@_file_argument
@_step_argument
@click.option("--draft", is_flag=True, help="Read the file on disk, and not its last commit.")
@json_option
def envelope(file: str, name: str, draft: bool, as_json: bool) -> None:
    """Print the task to give to an agent."""
    committed = None
    with suppress(manifest.UncommittedPlanError):
        committed = None if draft else _committed(file)
    if committed:
        progress = Progress(committed, os.environ)
        step = tasks.step_meant(progress, name, _here())
        base = step.base
        with suppress(RemitError):  # The repository need not be on this machine.
            base = base or progress.base(step)
        task = envelope_of(committed, step, base, questions.answered(progress, step))
    else:
        drafted = manifest.read_draft(file)
        step = steps_named(drafted, name)[0]
        task = envelope_of(drafted, step, step.base)
        hint("remit: this is a draft. Commit the plan before work starts.")
    if as_json:
        print_json(asdict(task))
    else:
        click.echo("\n".join(lines_of(task)))


@plan.command()
@_file_argument
@_step_argument
@click.option("--session", metavar="NAME", help="Who works there. The default is the step's name.")
def start(file: str, name: str, session: str | None) -> None:
    """Make a step's guarded worktree, and print its path."""
    progress, step = _open(file, name)
    caller = current_caller()
    from remit.plans import starting  # It brings in the runtimes, which no other command needs.

    tree = starting.start(progress, step, caller, session, hint)
    click.echo(tree.repo.root)
    enter = command_line(["cd", str(tree.repo.root)])
    if tree.owner and tree.owner != caller:
        run = command_line(["remit", "run", tree.owner.name, "--"])
        hint(f"Start the session there: {enter} && {run} COMMAND")
    else:
        hint(f"Work there from now on: {enter}")
    hint(f"The task: {command_for('envelope', progress.plan, step)}")


@plan.command()
@_file_argument
@_step_argument
@click.option("--candidate", metavar="REVISION", help="The commit. By default, the step's HEAD.")
@click.option(
    "--repository",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the repository is checked out, as in CI.",
)
@json_option
def handoff(
    file: str, name: str, candidate: str | None, repository: Path | None, as_json: bool
) -> None:
    """Check a commit against the plan, and run `accept` on it."""
    progress, step = _open(file, name, repository, in_any_clone=True)
    outcome = hand_off(progress, step, current_caller(), revision=candidate, here=_here(), say=hint)
    record = outcome.record
    if as_json:
        facts = asdict(outcome.drift) | msgspec.to_builtins(record)
        print_json({"passed": record.passed, **facts})
    else:
        click.echo("\n".join(_report(progress, step, outcome)))
    if outcome.undeclared:
        ask = command_for("ask", progress.plan, step, "QUESTION")
        hint(f"Take those changes out. If the step needs them, ask and stop: {ask}")
    sys.exit(0 if record.passed else 1)


@plan.command()
@_file_argument
@_step_argument
@click.argument("text")
@click.option("--revision", is_flag=True, help="The text proposes a change to the plan.")
def ask(file: str, name: str, text: str, revision: bool) -> None:
    """Record a question. The step waits for its answer."""
    progress, step = _open(file, name)
    question = questions.ask(progress, step, current_caller(), text, revision=revision)
    click.echo(f"recorded {question.id}")
    click.echo(
        f"Stop work on {step.name} now, and tell the user what you asked. It cannot be handed off "
        f"until {printable(progress.plan.coordinator)} or a person commits a revised plan, or "
        f"runs: {command_for('answer', progress.plan, step, 'ANSWER')}"
    )


@plan.command()
@_file_argument
@_step_argument
@click.argument("text")
@click.option("--question", metavar="ID", help="Which one, if several are open.")
def answer(file: str, name: str, text: str, question: str | None) -> None:
    """Answer a question. For a person or the coordinator."""
    progress, step = _open(file, name)
    step = next(filter(progress.open_questions, steps_named(progress.plan, name)), step)
    answered = questions.answer(progress, step, current_caller(), text, question)
    click.echo(f"answered {answered.id}: {printable(answered.text)}")
    hint(f"The agent finds it in its task: {command_for('envelope', progress.plan, step)}")


for _command in plan_progress.COMMANDS:
    plan.add_command(_command)


def _here() -> Repo | None:
    return next(Repo.around(current_directory(), os.environ), None)


def _committed(file: str) -> Plan:
    committed = manifest.read_committed(file, os.environ)
    if committed.edited:
        hint(f"remit: {printable(file)} has an uncommitted edit, which is ignored.")
    return committed


def _open(
    file: str, name: str, checkout: Path | None = None, *, in_any_clone: bool = False
) -> tuple[Progress, Step]:
    committed, here = _committed(file), _here()
    repository = steps_named(committed, name)[0].repository
    if in_any_clone and here and not checkout and tasks.is_other_clone(here, committed, repository):
        checkout = here.root
    if checkout:
        committed = replace(committed, paths=((repository, checkout.resolve()),))
    progress = Progress(committed, os.environ)
    return progress, tasks.step_meant(progress, name, here)


def _report(progress: Progress, step: Step, outcome: Outcome) -> Iterator[str]:
    record, drift = outcome.record, outcome.drift
    fork = (drift.merge_base or "none")[:12] + ", the base" * (drift.merge_base == drift.base)
    moved = "has moved" if drift.moved else "has not moved"
    yield f"candidate   {record.candidate[:12]}, {outcome.source}"
    yield f"contract    {printable(record.contract_revision)}"
    yield f"base        {drift.base[:12]}"
    yield f"merge base  {fork}"
    yield f"target      {printable(drift.target)} {moved}, and is at {drift.tip[:12]}"
    for path in record.changed:
        if why := outcome.undeclared.get(path):
            yield printable(f"undeclared  {path}: {why}")
        else:
            yield printable(f"changed     {path}")
    for run in record.runs:
        if run.passed:
            yield printable(f"passed      {run.command}")
        else:
            log = progress.ledger.folder / run.log
            yield printable(f"failed      {run.command} (status {run.status}; log: {log})")
    yield from (f"not run     {printable(it)}" for it in step.accept[len(record.runs) :])
    yield from (f"note        {note}" for note in drift.notes)
    if not step.accept:
        yield "note        the plan has no `accept` command, so nothing was tested"
    yield from (f"problem     {problem}" for problem in record.problems)
    yield f"{step.name} is {'locally verified' if record.passed else 'refused'}"
