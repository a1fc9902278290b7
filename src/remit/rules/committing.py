"""Committing: only the caller's own paths, and never a broken partition."""

import os
from dataclasses import replace

from remit.effects import Commit, CommitAll, CommitIndex, LandCommit, Matching
from remit.ownership.check import check_partition
from remit.ownership.partition import staged_sources
from remit.ownership.roles import job_of
from remit.repo import OWNERSHIP, Repo
from remit.rules.access import Access
from remit.rules.agreeing import judge_embargo
from remit.rules.context import Context
from remit.rules.gating import judge_halt
from remit.rules.history import is_lone_and_unnamed
from remit.rules.refusal import Refusal, files_in_the_way, way_forward
from remit.rules.role_advice import your_role
from remit.rules.suggestions import FEW_NAMES, scoped_command
from remit.rules.sweeping import judge_sweep
from remit.sessions.routes import is_routed
from remit.text import command_line

_NO_HOOKS = "since git's hooks do not run in your shell"


def judge_commit(commit: Commit, context: Context) -> Refusal | None:
    repo = Repo.find(commit.directory, context.env)
    if context.caller.is_person:
        return _judge_partition(commit, repo)
    if embargo := judge_embargo(context):
        return embargo
    place = context.place(str(repo.root))
    if place is None:
        return None
    access = place.access
    if halt := judge_halt(access):
        return halt
    if job_of(access.role) == "evaluator":
        return Refusal("you may commit nothing.", your_role(access))
    paths = (os.path.join(place.path, path) for path in commit.paths)
    own, obstacles = access.split(paths, recording=True)
    if not obstacles:
        return None
    problem = f"this commit would take {files_in_the_way(obstacles)}."
    if commit.applied:
        return Refusal(problem, "Git has already changed and staged those files. Tell the user.")
    if not own:
        return Refusal(problem, way_forward(obstacles[0], access))
    return Refusal(problem, own_commit(None, access, context))


def judge_index(commit: CommitIndex, context: Context) -> Refusal | None:
    access = context.guarded_tree(commit.directory)
    if access is None:
        return None
    if halt := judge_halt(access):
        return halt
    if commit.by_path_lookup and is_routed(access.repo, context.caller, context.env):
        return None
    if obstacles := access.split(staged_commit(access.repo).paths, recording=True)[1]:
        problem = f"would also commit {files_in_the_way(obstacles)}."
    elif context.git_hooks_off and access.partition.settings.options.gate.required:
        problem = f"would commit without the gate being asked, {_NO_HOOKS}."
        return Refusal(problem, own_commit(commit.message, access, context), commit)
    elif _is_unwatched(access, context) and not access.repo.is_linked_worktree:
        problem = f"would commit whatever anyone has staged by the time it runs, {_NO_HOOKS}."
    else:
        return None
    if not (access.has_remit or access.writes_documents) and obstacles:
        return Refusal(problem, way_forward(obstacles[0], access), commit)
    if commit.instead is None:
        return Refusal(problem, own_commit(commit.message, access, context), commit)
    own = access.split((it.path for it in access.changes.of() if it.staged), recording=True)[0]
    command = scoped_command(commit.instead, own, access, context, by_name=FEW_NAMES)
    return Refusal(problem, f"Name the files that you mean: {command}", commit)


def judge_all(sweep: CommitAll, context: Context) -> Refusal | None:
    refusal = judge_sweep(sweep, context)
    if refusal and isinstance(sweep.files, Matching):
        access = context.guarded_tree(sweep.files.directory)
        if access and (access.has_remit or access.writes_documents):
            return replace(refusal, remedy=own_commit(sweep.message, access, context))
    return refusal


def judge_landing(landing: LandCommit, context: Context) -> Refusal | None:
    access = context.guarded_tree(landing.directory)
    if access is None or not _is_unwatched(access, context):
        return None
    problem = f"would put a commit on a branch unchecked, {_NO_HOOKS}."
    return Refusal(problem, own_commit(None, access, context), landing)


def staged_commit(repo: Repo) -> Commit:
    """What is being committed, less what a merge brings in by itself."""
    git, merging = repo.committing_git, (repo.git_dir / "MERGE_HEAD").exists()
    base = git.merged_tree("HEAD", "MERGE_HEAD") if merging else None
    return Commit(str(repo.root), tuple(git.staged_paths(base)))


def _is_unwatched(access: Access, context: Context) -> bool:
    return context.git_hooks_off and not is_lone_and_unnamed(access)


def own_commit(message: str | None, access: Access, context: Context) -> str:
    command = command_line(["remit", "commit", "-m", message or "MESSAGE"])
    if access.repo != context.home:
        command = f"{command_line(['cd', str(access.repo.root)])} && {command}"
    return f"Commit only your own: {command}"


def _judge_partition(commit: Commit, repo: Repo) -> Refusal | None:
    if not any(path.startswith(f"{OWNERSHIP}/") for path in commit.paths):
        return None
    messages = check_partition(staged_sources(repo), repo).messages
    if not messages:
        return None
    problem = "\n".join(["this commit would record a broken partition.", *messages])
    return Refusal(problem, f"Mend it until `remit check` passes, and stage {OWNERSHIP}/ again.")
