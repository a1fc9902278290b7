"""How far git's pathspecs can reach, told without asking git."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from remit.repo import Repo, resolve

_MAGIC = re.compile(r":\((?P<long>[^)]*)\)|:(?P<short>[/!^]*):?")
_WILDCARD = re.compile(r"[*?[]")


class Shape(Enum):
    NAME = auto()
    """One file by its name, or a folder that is not on disk."""
    FOLDER = auto()
    HERE = auto()
    """Everything in a folder, asked for without naming it: `.`, `*`, `:/` or no pathspec."""
    GLOB = auto()


@dataclass(frozen=True)
class Scope:
    path: str
    """From the root. For a glob, the folder that holds all of its matches."""
    shape: Shape


def scopes(pathspecs: Sequence[str], directory: str, repo: Repo) -> list[Scope]:
    """Exclusions only narrow a scope, so they are left for git to apply."""
    if not pathspecs:
        return [Scope("", Shape.HERE)]
    parts = [_split_magic(pathspec) for pathspec in pathspecs]
    included = [(magic, text) for magic, text in parts if "exclude" not in magic] or [({"top"}, "")]
    return list(filter(None, (_scope(magic, text, directory, repo) for magic, text in included)))


def _split_magic(pathspec: str) -> tuple[set[str], str]:
    found = _MAGIC.match(pathspec)
    if not found:
        return set(), pathspec
    short = {"top" if sign == "/" else "exclude" for sign in found["short"] or ""}
    return short | set((found["long"] or "").split(",")), pathspec[found.end() :]


def _scope(magic: set[str], text: str, directory: str, repo: Repo) -> Scope | None:
    """None for a path outside the repository, which git rejects."""
    start = str(repo.root) if "top" in magic else directory
    if "icase" in magic:
        return Scope("", Shape.GLOB)
    wildcard = _WILDCARD.search(text)
    if wildcard and "literal" not in magic and not os.path.lexists(os.path.join(start, text)):
        folder = text[: text.rfind("/", 0, wildcard.start()) + 1]
        text, shape = folder, Shape.GLOB if text[len(folder) :].strip("*/") else Shape.HERE
    else:
        shape = Shape.NAME if text.strip("./") else Shape.HERE
    path = resolve(os.path.normpath(os.path.join(start, text)), follow=False)
    if not repo.holds(path):
        return None
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    if shape is Shape.NAME and (is_folder or text.endswith("/")):
        shape = Shape.FOLDER
    return Scope(repo.relative(path), shape)
