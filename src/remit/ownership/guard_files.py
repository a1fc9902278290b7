"""The files that make up the guard, which no session may change whatever its allowlist says."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from remit.ownership.roles import ROLES
from remit.repo import AGENT_WORK, GATE_WORK, OWNERSHIP, Repo

# A client reads these in whichever folder it starts in, and in the user's home.
_CLIENT_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".github/hooks",
    ".opencode/plugins",
)
IN_HOME = (
    *_CLIENT_SETTINGS,
    ".copilot/config.json",
    ".copilot/hooks",
    ".copilot/settings.json",
    ".config/opencode/plugins",
    ".gemini/trustedFolders.json",
    ".config/git/config",
    ".gitconfig",
)
_IN_GIT_DIR = (
    *("hooks", "hooks.kept", "config", "config.worktree", "remit"),
    *("HEAD", "index", "objects", "refs", "packed-refs", "logs", "worktrees", "modules"),
)
AT_ROOT = (
    OWNERSHIP,
    f"{AGENT_WORK}/.run-lock",
    GATE_WORK,
    *_CLIENT_SETTINGS,
    *(f".git/{name}" for name in _IN_GIT_DIR),
)
_SKILL_FOLDERS = (".agents/skills", ".claude/skills")
_SUBAGENT_FOLDERS = (".claude/agents", ".codex/agents", ".github/agents", ".opencode/agents")
_PLACES = (*AT_ROOT, *(f"{folder}/" for folder in (*_SKILL_FOLDERS, *_SUBAGENT_FOLDERS)))


def _any_of(paths: tuple[str, ...]) -> str:
    return f"(?:{'|'.join(map(re.escape, paths))})(?:/|\\Z)"


_NAMED_SENTINEL = re.escape(f"{AGENT_WORK}/.run-lock-")
_SKILL = f"{_any_of(_SKILL_FOLDERS)}remit-"
_FROM_ROOT = f"{_any_of(AT_ROOT)}|{_NAMED_SENTINEL}|{_SKILL}|\\.git/?\\Z"
_IN_TREE = f"^(?:{_FROM_ROOT})|/{_any_of(_CLIENT_SETTINGS)}"
_IN_TREE_BY_FOLDING = {False: re.compile(_IN_TREE), True: re.compile(_IN_TREE, re.IGNORECASE)}
_USER_SETTINGS = re.compile(_any_of(IN_HOME))
_ROLE_DEFINITION = re.compile(
    rf"{_any_of(_SUBAGENT_FOLDERS)}(?:{'|'.join(ROLES)})\.(?:(?:agent\.)?md|toml)\Z", re.IGNORECASE
)
_EVIDENCE_NOTES = "remit/evidence-v1"
_LINKABLE = (OWNERSHIP, *_CLIENT_SETTINGS)
_STEPS = {step for name in _LINKABLE for step in (name, name.partition("/")[0])}


def is_guard_file(path: str, folds_case: bool) -> bool:
    """`path` is given from a working tree's root."""
    return _IN_TREE_BY_FOLDING[folds_case].search(path) is not None


def is_role_definition(path: str) -> bool:
    """Under a contract these are guard files: a builder could rewrite its evaluator's orders."""
    return _ROLE_DEFINITION.match(path) is not None


def may_lie_in(folder: str) -> bool:
    """Whether a guard file has its usual place beneath this folder."""
    return any(place.startswith(f"{folder}/") for place in _PLACES)


def is_evidence(path: str) -> bool:
    """Whether it is among a plan's records, which only remit's commands write."""
    return ".remit-evidence/" in f"{path}/".lower()


def note_evidence(repo: Repo, folder: Path) -> None:
    """So that the guard knows which folders hold evidence, without a search."""
    name = repo.relative(str(folder))
    if name not in evidence_folders(repo):
        notes = repo.common_dir / _EVIDENCE_NOTES
        notes.mkdir(parents=True, exist_ok=True)
        (notes / os.urandom(6).hex()).symlink_to(name)


def evidence_folders(repo: Repo) -> list[str]:
    """Those that this clone has written to. Any other came from git, which can restore it."""
    notes = f"{repo.common_dir}/{_EVIDENCE_NOTES}"
    if not os.access(notes, os.F_OK):
        return []
    return [os.readlink(entry) for entry in os.scandir(notes) if entry.is_symlink()]


def link_targets(repo: Repo) -> list[str]:
    """Where the guard's files really are in this tree, if the user has symlinked any."""
    root = str(repo.root)
    links = [f"{step}/" for step in _STEPS if _is_link(f"{root}/{step}")]
    names = (name for name in _LINKABLE if f"{name}/".startswith(tuple(links)))
    targets = {f"{root}/{name}": os.path.realpath(f"{root}/{name}") for name in names}
    return [repo.relative(to) for path, to in targets.items() if to != path and repo.holds(to)]


def _is_link(path: str) -> bool:
    # Most are absent, and this is told so without the cost of an exception.
    return os.access(path, os.F_OK, follow_symlinks=False) and os.path.islink(path)


def is_user_setting(resolved: str, env: Mapping[str, str]) -> bool:
    """Whether this is one of the user's own files that can switch the hooks off."""
    if not _USER_SETTINGS.search(resolved):
        return False
    home = os.path.realpath(env.get("HOME", "/")).rstrip("/") + "/"
    return resolved.startswith(home) and _USER_SETTINGS.match(resolved, len(home)) is not None
