"""The paths that a piece of prose names, and whether they exist."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from remit.repo import Repo

_WORD = re.compile(r"`([^`\s]+)`|`([^`\n]*/[^`\n]*)`|([^\s`\"',;()]+\(?)")
_PATH = re.compile(r"[\w.@+\[\]-]+(/[\w.@+\[\]-]+)*/?")
_SUFFIX = re.compile(r"(::.*|(:\d+)+(-\d+)?|#.*)$")
_EXTENSION = re.compile(r"\w\.[a-z][a-z0-9]{0,6}$")
# Without a slash, only these tell a file from a module or an attribute.
_PLAIN_FILE = re.compile(r"\w\.(pyi?|[jt]sx?|mjs|rs|rb|java|kt|cpp|php|md|toml|ya?ml)$")
_NO_FILE = re.compile(r"(.*/)?[A-Z]\w*\.js|[\w-]+(\.[\w-]+)+/.*|@.*|\.\..*")
"""Node.js, a host's page, a package, or a path from who knows where."""


@dataclass(frozen=True)
class Tree:
    repo: Repo

    def missing(self, prose: str) -> list[str]:
        return [path for path in dict.fromkeys(self._named(prose)) if not self._has(path)]

    def _named(self, prose: str) -> Iterator[str]:
        for code, spaced, plain in _WORD.findall(prose):
            if spaced:  # A path with spaces in it, or else a command.
                if not self._is_folder(spaced.partition("/")[0]):
                    yield from self._named(spaced)
                elif _EXTENSION.search(spaced) and not self._has(spaced.split()[0]):
                    yield spaced
                continue
            word = code or re.sub(r"^\*\*|\*\*$", "", plain.rstrip(".:!?"))
            word = _SUFFIX.sub("", word).removeprefix("./")
            if not _PATH.fullmatch(word):
                continue
            top, slash, rest = word.partition("/")
            anchored = bool(slash) and top != ".." and self._is_folder(top)
            if _NO_FILE.fullmatch(word) and not anchored:
                continue
            is_file = _EXTENSION.search(rest) if slash else _PLAIN_FILE.search(word)
            if is_file or word.endswith("/") or (code and anchored):
                yield word

    def _is_folder(self, path: str) -> bool:
        return bool(path) and os.path.isdir(self.repo.root / path)

    def _has(self, path: str) -> bool:
        """People leave out the folders at the top, and a module's extension."""
        path = path.rstrip("/")
        endings = (f"/{path}{after}" for after in "\0/.")
        return os.path.lexists(self.repo.root / path) or any(it in self._listing for it in endings)

    @cached_property
    def _listing(self) -> str:
        gone = set(self.repo.git.records("ls-files", "-z", "--deleted"))
        return "".join(f"/{path}\0" for path in self.repo.git.visible_files() if path not in gone)
