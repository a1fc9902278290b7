"""Remit's block in `.git/info/exclude`, which keeps its wiring out of `git status`."""

import os
import re
from pathlib import Path

from remit import files
from remit.repo import Repo

_BEGIN, _END = "# >>> remit, format 1\n", "# <<< remit\n"
_BLOCK = re.compile(f"{_BEGIN}(.*?){_END}", re.DOTALL)


def add(repo: Repo, *patterns: str) -> None:
    text = _read(repo)
    block = _BLOCK.search(text)
    present = block[1].splitlines() if block else []
    # A link may lead to a file that other repositories share, which is not ours to change.
    if set(patterns) - set(present) and _is_this_clones(repo):
        lines = "".join(f"{pattern}\n" for pattern in dict.fromkeys([*present, *patterns]))
        # Ours goes first, so the user's lines keep the last word and their exact bytes.
        files.replace(_file(repo), _BEGIN + lines + _END + _BLOCK.sub("", text))


def discard(repo: Repo, *patterns: str) -> None:
    text = _read(repo)
    if block := _BLOCK.search(text):
        lines = "".join(f"{line}\n" for line in block[1].splitlines() if line not in patterns)
        if lines != block[1]:
            files.replace(_file(repo), text[: block.start(1)] + lines + text[block.end(1) :])


def line_for(repo: Repo, path: Path) -> str:
    """The pattern for just this file."""
    return "/" + re.sub(r"[][\\*?]", r"\\\g<0>", repo.relative(str(path))).replace("\n", "?")


def remove(repo: Repo) -> None:
    text = _read(repo)
    if _BLOCK.search(text):
        files.replace(_file(repo), _BLOCK.sub("", text))


def _file(repo: Repo) -> Path:
    return (repo.common_dir / "info" / "exclude").resolve()


def _is_this_clones(repo: Repo) -> bool:
    return any(map(_file(repo).is_relative_to, [repo.common_dir, repo.main_root]))


def _read(repo: Repo) -> str:
    return os.fsdecode(_file(repo).read_bytes()) if _file(repo).exists() else ""
