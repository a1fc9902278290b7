"""Turning what a person types after `assign` into an allowlist line."""

import os

from remit.errors import UsageError
from remit.ownership.allowlist import literal_pattern
from remit.repo import Repo, resolve
from remit.text import quote


def pattern_for(argument: str, repo: Repo, directory: str) -> str:
    """A path is taken literally. Only a name that has `*` or `?`, and no file, is a pattern."""
    exists = os.path.lexists(os.path.join(directory, argument))
    if argument.startswith("!") and not exists:
        return "!" + pattern_for(argument[1:], repo, directory)
    if not argument.strip():
        raise UsageError("a path is empty")
    if exists or not {"*", "?"} & set(argument):
        return _literal(argument, repo, directory)
    segments = argument.split("/")
    first_glob = next(at for at, segment in enumerate(segments) if {"*", "?"} & set(segment))
    folder = path_for("".join(f"{name}/" for name in segments[:first_glob]), repo, directory)
    glob = "/".join(segments[first_glob:])
    if "/" not in argument.rstrip("/"):
        return f"{literal_pattern(folder)}/**/{glob}" if folder else glob
    return f"{literal_pattern(folder).rstrip('/')}/{glob}"


def _literal(argument: str, repo: Repo, directory: str) -> str:
    path = path_for(argument, repo, directory)
    if not path:
        return "*"
    on_disk = repo.root / path
    is_folder = argument.endswith("/") or (on_disk.is_dir() and not on_disk.is_symlink())
    # Git records a submodule as one entry, which a pattern for a folder would leave out.
    return literal_pattern(path) + "/" * (is_folder and not (on_disk / ".git").exists())


def path_for(argument: str, repo: Repo, directory: str) -> str:
    """A leading slash means the repository's root, unless the path is a real absolute one."""
    path = resolve(os.path.join(directory, argument), follow=False)
    if not repo.holds(path) and argument.startswith("/"):
        anchored = resolve(f"{repo.root}{argument}", follow=False)
        if os.path.lexists(anchored) or not os.path.lexists(path):
            path = anchored
    if not repo.holds(path):
        raise UsageError(f"{quote(argument)} is outside the repository")
    return repo.relative(path)
