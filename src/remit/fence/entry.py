"""Putting this process behind a session's fence, for good."""

import os
from collections.abc import Mapping

from remit import files
from remit.errors import RemitError
from remit.fence import namespace
from remit.fence.layout import Layout, outermost
from remit.git import Git, include_keys
from remit.identity import FENCE_VARIABLE
from remit.ownership.partition import Partition
from remit.repo import Repo

MAX_PATHS = 10_000

# Git cannot note a branch's upstream in its read-only configuration. With these it needs none.
_GIT_SETTINGS = """\
# remit fence, format 1
[branch]
autoSetupMerge = false
[push]
autoSetupRemote = true
"""


def enter(repo: Repo, session: str, directory: str, env: Mapping[str, str]) -> dict[str, str]:
    """Gives back `env` as programs inside need it. After an error, nothing may be started."""
    folder = repo.state_dir / "fence"
    alias, settings = folder / "alias", folder / "git.config"
    try:
        bubblewrap = namespace.find_bubblewrap(env)
        layout = Layout(repo)
        theirs = layout.of_peers(session, Partition.load(repo))
        paths = outermost({path.rstrip("/") for path in theirs} | layout.of_guard())
        _require_within_limit(paths)
        namespace.join_new(bubblewrap)
        files.replace(settings, _GIT_SETTINGS)
        # Only what exists can be mounted on. Git does not see an empty folder.
        for needed in (str(alias), *(path for path in theirs if path.endswith("/"))):
            os.makedirs(needed, exist_ok=True)
        namespace.protect(paths, alias.resolve())
        os.chdir(directory)
    except (RemitError, OSError) as error:
        raise RemitError(
            f"cannot put up the fence: {error}.\n"
            f"Nothing ran. To do without: remit run --no-fence {session} -- COMMAND"
        ) from None
    git = Git(repo.root, env)
    for key in include_keys(repo.common_dir):
        git = git.with_config(key, str(settings))
    return {**git.env, FENCE_VARIABLE: "1"}


def _require_within_limit(paths: list[str]) -> None:
    if len(paths) > MAX_PATHS:
        raise RemitError(
            f"it takes up to {MAX_PATHS} paths, and this one needs {len(paths)}. "
            "Assign whole folders, which count as one each"
        )
