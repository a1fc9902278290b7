"""Finding the ways in which the guard fails without a word, by running it."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from remit import stores, wiring
from remit.errors import RemitError
from remit.fence import namespace, restart
from remit.githooks import health
from remit.githooks.wiring import OWN_HOOKS
from remit.identity import FENCE_VARIABLE, IDENTITY_VARIABLES, PROBE_VARIABLE, Kind
from remit.ownership.check import check_partition
from remit.ownership.partition import Partition, load_settings, sources
from remit.ownership.stale import survey
from remit.repo import OWNERSHIP, Repo
from remit.runtimes import RUNTIMES, Runtime, skills
from remit.runtimes.base import TIMEOUT_SECONDS, Finding
from remit.sessions import halts, heard, presence, worktrees
from remit.text import command_line, some_of
from remit.worktrees.finding import command_for

_INIT = "remit init"
_PROBED_PATH = f"{OWNERSHIP}/doctor-probe"


@dataclass(frozen=True)
class Check:
    name: str
    findings: list[Finding]
    last_fired: dict[str, float | None] = field(default_factory=dict)
    """For hooks, the time of each event, or None if it never came."""


def examine(repo: Repo) -> list[Check]:
    """One broken thing never hides another, and is reported only by the first check to meet it."""
    checks = list(_checks(repo.main))
    seen: set[str] = set()
    for check in checks:
        fresh = {it.problem: it for it in check.findings if it.problem not in seen}
        check.findings[:] = fresh.values()
        seen.update(fresh)
    return checks


def _checks(repo: Repo) -> Iterator[Check]:
    yield Check("allowlists", _found(_allowlists, repo))
    yield Check("state", _found(stores.trouble, repo) + _found(_sessions, repo))
    if not repo.install_record.exists():
        yield Check("hooks", [Finding("none are installed in this clone", _INIT)])
        return
    fired = {stage: health.last_fired(repo, stage) for stage in OWN_HOOKS}
    yield Check("git", _found(_git, repo), fired)
    wired: list[Runtime] = []
    with suppress(RemitError, OSError):  # The state's check has reported it.
        wired = wiring.wired_runtimes(repo)
    for runtime in RUNTIMES.values():
        if runtime in wired or runtime.is_present(repo):
            yield _runtime_check(runtime, repo)
    if _wants_fence(repo):
        yield Check("fence", _found(_fence, repo))


def _found(look: Callable[[Repo], Iterator[Finding]], repo: Repo) -> list[Finding]:
    findings: list[Finding] = []
    try:
        findings.extend(look(repo))
    except (RemitError, OSError) as error:
        findings.append(stores.finding_for(error, repo))
    return findings


def _allowlists(repo: Repo) -> Iterator[Finding]:
    yield from (records := list(stores.contract_records(repo)))
    findings = check_partition(sources(repo), repo)
    for message in findings.messages:
        if not any(it.problem in message for it in records):
            yield Finding(message, "Edit that file until `remit check` passes.")
    if not (findings.errors or records):
        for stale in survey(repo, Partition.load(repo).pattern_lists).stale:
            yield Finding(str(stale), "remit check --fix")


def _sessions(repo: Repo) -> Iterator[Finding]:
    for session, reds in halts.reds(repo).items():
        if reds.halted:
            problem = f"{session} is halted by a red gate: {halts.log_of(repo, reds)}"
            yield Finding(problem, halts.resume_command(session))
    for tree in worktrees.all_of(repo):
        if tree.started and not tree.exists:
            problem = f"the worktree of {tree.owner} has been deleted: {tree.repo.root}"
            yield Finding(problem, command_for("drop", tree, "--force"))


def _git(repo: Repo) -> Iterator[Finding]:
    for stage in OWN_HOOKS:
        if trouble := health.trouble_with(repo, stage):
            yield Finding(f"the {stage} hook does not guard: {trouble}", _INIT)


def _runtime_check(runtime: Runtime, repo: Repo) -> Check:
    def look(repo: Repo) -> Iterator[Finding]:
        fix = f"{_INIT} --runtime {runtime.name}"
        if (probe := runtime.probe(repo, str(repo.main_root / _PROBED_PATH))) is None:
            yield Finding("its hooks are not installed", fix)
            return
        if trouble := _trouble_with_hook(*probe, repo):
            yield Finding(trouble, fix)
        yield from runtime.findings(repo)
        for tree in wiring.linked_trees(repo):
            if not (runtime.is_installed(tree) or runtime.brings_hooks_to(tree)):
                yield Finding(f"its hooks are not installed in the worktree {tree.root}", fix)
        for tree in repo, *wiring.linked_trees(repo):
            if absent := skills.missing(tree, runtime, wiring.definitions(repo)):
                problem = f"{tree.root} lacks these skills and subagents: {some_of(absent)}"
                yield Finding(problem, fix)

    fired: dict[str, float | None] = {}
    with suppress(RemitError, OSError):
        fired.update(heard.last(repo, runtime.name))
    return Check(runtime.title, _found(look, repo), fired or {"any hook": None})


def _trouble_with_hook(command: str, payload: bytes, repo: Repo) -> str | None:
    """Ask the installed command for a write that no session may make."""
    env = {name: value for name, value in repo.env.items() if name not in IDENTITY_VARIABLES}
    try:
        result = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=repo.main_root,
            env={**env, PROBE_VARIABLE: "1"},
            input=payload,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"its hook gave no answer in {TIMEOUT_SECONDS} s"
    if b"remit: " in result.stdout:
        return None
    if said := os.fsdecode(result.stderr).strip():
        return f"its hook cannot start remit: {said.splitlines()[-1]}"
    return "its hook let a forbidden write pass"


def _wants_fence(repo: Repo) -> bool:
    try:
        return load_settings(repo).options.fence
    except (RemitError, OSError):  # The allowlists' check has reported it.
        return False


def _fence(repo: Repo) -> Iterator[Finding]:
    try:
        if not repo.env.get(FENCE_VARIABLE):
            namespace.require_working(namespace.find_bubblewrap(repo.env))
    except RemitError as error:
        fix = "Mend that, or set fence = false in ownership/remit.toml."
        yield Finding(f"remit.toml asks for a fence, but {error}", fix)
    for session in presence.active(repo):
        named = session.kind is Kind.NAMED
        if not (presence.is_launched(repo, session) and restart.is_fenced(repo, session.name)):
            start = command_line(["remit", "run", session.name if named else "NAME", "--"])
            yield Finding(f"{session} is at work outside a fence", f"Restart it: {start} COMMAND")
