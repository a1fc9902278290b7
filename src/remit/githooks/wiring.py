"""Getting git to run remit's hooks, in this clone only.

Wrappers go into `.git/hooks` where they can, since `pre-commit install` refuses to work beside a
core.hooksPath. Any other folder may be tracked, regenerated or shared with other repositories. It
is left alone: git is diverted to a folder of remit's, whose hooks call on to it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from remit import files
from remit.errors import RemitError
from remit.git import include_keys
from remit.githooks.folder import HookFolder
from remit.githooks.scripts import STAGES, WRAPPER, is_lfs, marker_of
from remit.repo import Repo
from remit.text import printable

OWN_HOOKS = ("pre-commit", "post-index-change", "reference-transaction")
FOLDERS_OF_USERS_HOOKS = ("hooks", "hooks.kept", "replaced-hooks")
"""Where in remit's state a hook of the user's can end up."""

_FORWARDED = (
    *STAGES,
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-auto-gc", "sendemail-validate"),
    *("pre-receive", "update", "post-receive", "post-update"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)
# Git slows down or acts differently when one of these merely exists.
_FORWARDED_IF_PRESENT = ("push-to-checkout", "proc-receive")
_INCLUDE = "remit/hooks.config"
_PUSHES_WATCHED = "pushes-watched.v1"


def install(repo: Repo) -> list[str]:
    """Wire the hooks, or bring them up to date, and say what is wired."""
    first_time = not _has_wrappers(repo)
    with _changing(repo):
        configured = _configured_path(repo)
        default, diverted = _folders(repo)
        # Husky sets core.hooksPath at the first `npm install`, which may be yet to come.
        if configured is not None or default.path.is_symlink() or (repo.root / ".husky").is_dir():
            _unwrap(default)
            _wrap_diverted(repo, diverted)
            _divert(repo, diverted.path)
            onward = _shown(repo, default.path) if configured is None else printable(configured)
            lines = [f"git hooks: in {_shown(repo, diverted.path)}; those in {onward} still run"]
        else:
            lines = _end_diversion(repo, diverted)
            default.wrap(_required(repo, default))
            lines.append(f"git hooks: in {_shown(repo, default.path)}; existing ones still run")
    if not is_installed(repo):
        active = _shown(repo, _active_path(repo))
        if first_time:
            uninstall(repo)
        raise RemitError(
            f"git will not run remit's hooks: it looks in {active}.\n"
            "See where that is set: git config --show-origin --get-all core.hooksPath"
        )
    return lines


def uninstall(repo: Repo) -> list[str]:
    """Put the user's hooks and configuration back."""
    if not _has_wrappers(repo):
        return []
    default, diverted = _folders(repo)
    with _changing(repo):
        _unwrap(default)
        return ["git hooks: removed", *_end_diversion(repo, diverted)]


def is_installed(repo: Repo) -> bool:
    """Whether a commit made in this environment would run the guard."""
    hook = _active_path(repo) / "pre-commit"
    return marker_of(hook) == WRAPPER and os.access(hook, os.X_OK)


def reinstate(repo: Repo) -> None:
    """Wire the hooks again if git has been pointed elsewhere since `remit init`."""
    if repo.install_record.exists() and not is_installed(repo):
        install(repo)


def repair(repo: Repo) -> None:
    """Wrap whatever installers have added since `install`. Does nothing where that never ran."""
    default, diverted = _folders(repo)
    with _changing(repo):
        if (repo.common_dir / _INCLUDE).exists():
            _wrap_diverted(repo, diverted)
        elif any(marker_of(default.path / name) for name in OWN_HOOKS):
            default.wrap(_required(repo, default))


def watch_pushes(repo: Repo) -> None:
    """Wrap pre-push too from now on, which only a repository whose sessions use rooms needs."""
    if _has_wrappers(repo):
        files.replace(repo.state_dir / _PUSHES_WATCHED, "")
        repair(repo)


def _required(repo: Repo, folder: HookFolder) -> tuple[str, ...]:
    watched = (repo.state_dir / _PUSHES_WATCHED).exists() and not is_lfs(folder.path / "pre-push")
    return (*OWN_HOOKS, "pre-push") if watched else OWN_HOOKS


def _folders(repo: Repo) -> tuple[HookFolder, HookFolder]:
    attic = repo.state_dir / "replaced-hooks"
    return (
        HookFolder(repo.common_dir / "hooks", repo.main_root, attic),
        HookFolder(repo.state_dir / "hooks", repo.main_root, attic),
    )


def _has_wrappers(repo: Repo) -> bool:
    return any(marker_of(hook) for folder in _folders(repo) for hook in folder.path.glob("*"))


@contextmanager
def _changing(repo: Repo) -> Iterator[None]:
    # Locking the directory itself leaves no file behind, and costs a commit no import.
    try:
        with files.locked(repo.common_dir):
            yield
    except OSError as error:
        raise RemitError(f"cannot change the git hooks: {error}") from None


def _unwrap(folder: HookFolder) -> None:
    if not folder.path.is_symlink():
        folder.unwrap()


def _wrap_diverted(repo: Repo, folder: HookFolder) -> None:
    configured = _configured_path(repo)
    if configured is None:
        configured = str(repo.common_dir / "hooks")
    present = [name for name in _FORWARDED_IF_PRESENT if (repo.root / configured / name).exists()]
    folder.wrap([*OWN_HOOKS, *_FORWARDED, *present], configured)


def _divert(repo: Repo, folder: Path) -> None:
    """Outrank the user's core.hooksPath from an included file, which husky does not rewrite."""
    include = repo.common_dir / _INCLUDE
    files.replace(include, "# remit git hooks, format 1\n")
    repo.git.run("config", "--file", str(include), "core.hooksPath", str(folder))
    # The condition fails in a repository that was moved or copied, where the path would be wrong.
    wanted = include_keys(repo.common_dir)
    if _include_keys(repo) != wanted or _active_path(repo) != folder:
        _remove_includes(repo)
        for key in wanted:
            repo.git.run("config", "--local", key, _INCLUDE)


def _end_diversion(repo: Repo, folder: HookFolder) -> list[str]:
    _remove_includes(repo)
    (repo.common_dir / _INCLUDE).unlink(missing_ok=True)
    folder.unwrap()
    for emptied in (folder.path, repo.state_dir) if folder.path.exists() else ():
        with suppress(OSError):
            emptied.rmdir()
    return [
        f"git no longer runs {_shown(repo, hook)}; run its installer again"
        for hook in sorted(folder.path.glob("*"))
    ]


def _include_keys(repo: Repo) -> list[str]:
    query = ["--name-only", "--fixed-value", "--get-regexp", r"^includeif\.", _INCLUDE]
    return repo.git.records("config", "--local", "-z", *query, ok=(0, 1))


def _remove_includes(repo: Repo) -> None:
    for key in _include_keys(repo):
        repo.git.run("config", "--local", "--fixed-value", "--unset-all", key, _INCLUDE)


def _configured_path(repo: Repo) -> str | None:
    """The core.hooksPath that the user has set for the whole clone."""
    options = ["-z", "--show-scope", "--show-origin", "--type=path", "--get-all"]
    fields = repo.git.records("config", *options, "core.hooksPath", ok=(0, 1))
    for scope, origin, path in reversed([fields[n : n + 3] for n in range(0, len(fields), 3)]):
        if scope not in ("command", "worktree") and not origin.endswith(_INCLUDE):
            return path
    return None


def _active_path(repo: Repo) -> Path:
    return repo.root / repo.git.run("rev-parse", "--git-path", "hooks")


def _shown(repo: Repo, path: Path) -> str:
    return printable(str(path.relative_to(repo.root) if path.is_relative_to(repo.root) else path))
