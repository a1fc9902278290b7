"""Starting a step: a worktree at its base, in which the guard holds it to its paths."""

from remit import wiring
from remit.commits import locks
from remit.errors import RemitError
from remit.identity import Caller, Kind
from remit.ownership.assign import check_name
from remit.plans import authority, questions, tasks
from remit.plans.ledger import Started
from remit.plans.model import Step
from remit.plans.progress import Progress
from remit.repo import Repo
from remit.rules.access import Access
from remit.runtimes import RUNTIMES
from remit.sessions import worktrees
from remit.sessions.worktrees import Worktree
from remit.text import Say, command_line, printable
from remit.worktrees import finding, starting


def start(progress: Progress, step: Step, caller: Caller, name: str | None, say: Say) -> Worktree:
    """If the step has a worktree already, that is held to the plan as it is now."""
    repo = finding.shared_tree(progress.repo(step.repository))
    task, home = tasks.task_of(progress, step), progress.home.main
    turn = locks.folder_of(home) / "plan-start"
    with locks.held(turn, f"the start of {step.name}", locks.deadline_of(home)):
        progress.refresh()
        progress.require_sound()
        if progress.landing(step):
            raise RemitError(f"{step.name} is merged already.")
        tree = tasks.worktree_of(progress, step)
        session = _session(progress, step, caller, name, tree)
        if tree is None:
            questions.require_unblocked(progress, step, progress.start_waits(step))
            _require_free(repo, session)
        base = progress.base(step)
        if not repo.install_record.exists():
            _wire(repo, step, say)
        if tree is None:
            # The record takes the step's place among those under way, while set-up takes its time.
            progress.add(Started(step=step.name, base=base or ""), session)
        elif tree.exists:
            task.record(tree.repo)
            say(f"remit: {step.name} has its worktree already; it now follows this plan's paths")
    revision = None if tree else _starting_point(progress, step, base)
    return Worktree.at(starting.start(repo, session, say, revision=revision, task=task))


def _starting_point(progress: Progress, step: Step, base: str | None) -> str | None:
    """A forge may have squashed the step before, and then its candidate is not on the target."""
    landing = step.builds_on and progress.landing(progress.plan.step(step.builds_on))
    squashed = landing and base and not progress.target(step.repository).contains(landing, base)
    return landing if squashed else base


def _session(
    progress: Progress, step: Step, caller: Caller, name: str | None, tree: Worktree | None
) -> Caller:
    governs, repo = authority.governs(progress, caller), progress.repo(step.repository).main
    if name:
        session = Caller(Kind.NAMED, check_name(name))
    elif not governs:
        session = caller
    else:
        session = tree.owner if tree and tree.owner else Caller(Kind.NAMED, check_name(step.name))
    if tree and tree.owner != session:
        where = printable(str(tree.repo.root))
        raise RemitError(f"{step.name} has been started already, by {tree.owner}, in {where}.")
    may_build = caller.kind in (Kind.NAMED, Kind.UNNAMED) and (
        not repo.uses_remit or Access(repo, caller).builds
    )
    if session != caller or not may_build:
        command = tasks.task_of(progress, step).commands["start"]
        authority.require_governor(progress, caller, f"start a step for {session}", command)
    authority.refuse_coordinator(progress, session, "implement a step")
    return session


def _require_free(repo: Repo, session: Caller) -> None:
    if other := worktrees.started_for(repo, session):
        drop = f"{command_line(['cd', str(repo.root)])} && {finding.command_for('drop', other)}"
        raise RemitError(
            f"{session} has a worktree for other work: {printable(str(other.repo.root))}.\n"
            f"Name another session with --session, or once that work is merged: {drop}"
        )


def _wire(repo: Repo, step: Step, say: Say) -> None:
    say(f"remit: {step.repository} has no guard yet, so it is wired now, as by `remit init`:")
    found = [runtime for runtime in RUNTIMES.values() if runtime.is_present(repo)]
    for done in wiring.install(repo, found or [RUNTIMES["claude"]]):
        say(f"  {done}")
