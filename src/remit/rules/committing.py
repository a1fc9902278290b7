"""Committing: only the caller's own paths, and never a broken partition."""

import os

from remit.effects import Commit, Scoped
from remit.ownership.check import check_partition
from remit.ownership.partition import staged_sources
from remit.repo import OWNERSHIP, Repo
from remit.rules.context import Context
from remit.rules.refusal import Refusal, files_in_the_way, way_forward
from remit.rules.suggestions import FEW_NAMES, scoped_command


def judge_commit(commit: Commit, context: Context) -> Refusal | None:
    repo = Repo.find(commit.directory, context.env)
    if context.caller.is_person:
        return _judge_partition(commit, repo)
    place = context.place(str(repo.root))
    if place is None:
        return None
    access = place.access
    own, obstacles = access.split(os.path.join(place.path, path) for path in commit.paths)
    if not obstacles:
        return None
    problem = f"this commit would take {files_in_the_way(obstacles)}."
    if not own:
        return Refusal(problem, way_forward(obstacles[0], access))
    # Naming paths commits those alone, and leaves what a peer has staged as it is.
    by_path = Scoped(("git", "commit", "-m", "MESSAGE", "--"))
    command = scoped_command(by_path, own, access, context, by_name=FEW_NAMES)
    return Refusal(problem, f"Commit only your own: {command}")


def _judge_partition(commit: Commit, repo: Repo) -> Refusal | None:
    if not any(path.startswith(f"{OWNERSHIP}/") for path in commit.paths):
        return None
    messages = check_partition(staged_sources(repo), repo).messages
    if not messages:
        return None
    problem = "\n".join(["this commit would record a broken partition.", *messages])
    return Refusal(problem, f"Mend it until `remit check` passes, and stage {OWNERSHIP}/ again.")
