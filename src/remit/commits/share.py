"""The caller's share of what is staged, and what it is told of the rest."""

from collections.abc import Iterable, Sequence

from remit.git import Git, nul_separated
from remit.rules import Context, Refusal
from remit.rules.access import Access, Obstacle, Why
from remit.rules.committing import own_commit
from remit.rules.history import is_lone_and_unnamed
from remit.rules.refusal import files_in_the_way, way_forward
from remit.text import some_of

_BY_NAME = "remit commit -m MESSAGE PATH"


def split(access: Access, staged: Iterable[str]) -> tuple[list[str], list[Obstacle]]:
    """What an absent session left staged is free to take over, but is not taken in passing."""
    free, obstacles = access.split(staged, recording=True)
    own = []
    for path in free:
        claim = access.tenure.claims.get(access.repo.spelling(path))
        if claim and not access.is_own(path) and not is_lone_and_unnamed(access):
            obstacles.append(Obstacle(path, Why.HELD, (str(claim.holder),)))
        else:
            own.append(path)
    return own, obstacles


def hide_others(access: Access, private: Git) -> None:
    """Keep git from offering others' changes at a prompt."""
    changed = private.records("diff-files", "-z", "--name-only", "--diff-filter=u")
    if others := [obstacle.path for obstacle in split(access, changed)[1]]:
        private.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_separated(others))


def nothing_staged(access: Access, obstacles: Sequence[Obstacle], context: Context) -> Refusal:
    problem = f"nothing of yours is staged, only {files_in_the_way(obstacles)}."
    if not (access.has_remit or access.writes_documents):
        return Refusal(problem, way_forward(obstacles[0], access))
    return Refusal(problem, own_commit(None, access, context))


def left_out(access: Access, obstacles: Sequence[Obstacle]) -> str | None:
    """A peer's staged file is no news. Any other, the caller may believe it has committed."""
    alone = access.worktree is not None
    if unexpected := [obstacle for obstacle in obstacles if alone or not obstacle.owners]:
        return f"left out of this commit, and still staged: {files_in_the_way(unexpected)}."
    return None


def unheld(access: Access, changed: Iterable[str]) -> str | None:
    """What a script wrote is held by nobody, and looks just like a person's work."""
    if free := access.split(sorted(changed))[0]:
        return f"left out, since you do not hold it: {some_of(free)}. If it is yours: {_BY_NAME}"
    return None
