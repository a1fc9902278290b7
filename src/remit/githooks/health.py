"""Whether git really runs remit's hooks, and when it last did."""

import os

from remit.githooks.scripts import READY, WRAPPER, marker_of
from remit.identity import PROBE_VARIABLE
from remit.repo import Repo


def trouble_with(repo: Repo, stage: str) -> str | None:
    """Have git run one hook, which under a probe starts remit and goes no further."""
    hook = repo.root / repo.git.run("rev-parse", "--git-path", "hooks") / stage
    if not os.path.lexists(hook):
        return f"git looks for it in {hook.parent}, where there is none"
    if marker_of(hook) != WRAPPER:
        return f"{hook} has been replaced"
    if not os.access(hook, os.X_OK):
        return f"{hook} is not executable"
    said = os.fsdecode(
        repo.git.with_env(**{PROBE_VARIABLE: "1"}).attempt("hook", "run", stage).stderr
    )
    return None if READY in said else f"it cannot start remit: {said.strip()}"


def last_fired(repo: Repo, stage: str) -> float | None:
    mark = repo.state_dir / f"fired-{stage}"
    return mark.stat().st_mtime if mark.exists() else None
