"""Commands that do a refused job to the caller's own files, ready to paste where it stands."""

import os
from collections.abc import Sequence

from remit.effects import Scoped
from remit.repo import Repo
from remit.rules.access import Access
from remit.rules.context import Context
from remit.text import command_line

FEW_NAMES = 12
_MOST_NAMES = 60


def scoped_command(
    command: Scoped, paths: Sequence[str], access: Access, context: Context, *, by_name: int = 0
) -> str:
    """`paths` are from the root. More than `by_name` of them are given as folders, if possible."""
    if command.takes_folders and len(paths) > by_name:
        paths = _as_folders(paths, access)
    repo, here, before = access.repo, os.path.realpath(context.directory), command.before
    is_git = before[0] == "git"
    if is_git and next(Repo.around(here, context.env), None) != repo:
        here, before = str(repo.root), ("git", "-C", str(repo.root), *before[1:])
    names = [_word(os.path.relpath(repo.root / path, here), is_git) for path in paths[:_MOST_NAMES]]
    rest = f"  # and likewise {len(paths) - _MOST_NAMES} more" if len(paths) > _MOST_NAMES else ""
    return command_line([*before, *names, *command.after]) + rest


def _as_folders(paths: Sequence[str], access: Access) -> list[str]:
    """Each path, or the widest folder around it that is wholly the caller's."""
    widest = {folder: _widest_own(folder, access) for folder in set(map(os.path.dirname, paths))}
    return list(dict.fromkeys(widest[os.path.dirname(path)] or path for path in paths))


def _widest_own(folder: str, access: Access) -> str | None:
    names = folder.split("/")
    parents = ("/".join(names[:depth]) for depth in range(1, len(names) + 1))
    held = [it.path for it in access.tenure.claims.values() if it.holder != access.caller]
    free = (it for it in parents if not any(access.repo.is_within(path, it) for path in held))
    return next(filter(access.covers, free), None)


def _word(path: str, is_git: bool) -> str:
    if is_git and set(path) & set("*?[\\"):
        return f":(literal){path}"
    return f"./{path}" if path.startswith(("-", ":")) else path
