"""Which sessions' shells find remit's `git` first."""

import os
from collections.abc import Mapping
from pathlib import Path

from remit import files
from remit.git import SHIM_FOLDER
from remit.identity import SESSION_ID_VARIABLES, Caller
from remit.repo import Repo


def shim_folder(repo: Repo) -> Path:
    return repo.common_dir / SHIM_FOLDER


def note_shell(repo: Repo, session_id: str) -> None:
    if session_id:
        files.replace(_mark(repo, session_id), "")


def forget_shell(repo: Repo, session_id: str) -> None:
    if session_id:
        _mark(repo, session_id).unlink(missing_ok=True)


def is_routed(repo: Repo, caller: Caller, env: Mapping[str, str]) -> bool:
    """Whether the caller's shell has the shim. `env` may be a hook's, which can lack it."""
    if caller.is_person or not (shim_folder(repo) / "git").exists():
        return False
    if str(shim_folder(repo)) in env.get("PATH", "").split(os.pathsep):
        return True
    ids = filter(None, [caller.name, *map(env.get, SESSION_ID_VARIABLES)])
    return any(os.path.exists(_mark(repo, session_id)) for session_id in ids)


def _mark(repo: Repo, session_id: str) -> Path:
    return repo.state_dir / "routed" / f"{session_id.replace('/', '_')}.v1"
