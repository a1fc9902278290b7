"""Which files of the plan's repository a command depends on.

Those that it names, those that they mention in turn, and whatever else is in the plan's folder,
unless it is prose, a plan, evidence, or leads back only to other commands.
"""

import hashlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from remit.git import Git
from remit.plans.ledger import SUFFIX, Inputs

_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s;&|()<>'"=]+)""")
_MENTION = re.compile(r"[\w-]+")
_PLAN = re.compile(rb"^(\xef\xbb\xbf)?change_id *:", re.MULTILINE)
_MOST_LISTED = 20
_LOADED_UNASKED = ("conftest.py", "__init__.py")


@dataclass(frozen=True)
class Scripts:
    git: Git
    commit: str
    folder: str
    """The plan's, from the root of its repository."""
    commands: tuple[str, ...]
    """All that the plan has."""
    among_code: bool
    """The folder is the root of a repository that the plan changes."""
    _reached: dict[str, set[str]] = field(default_factory=dict)
    _mentions: dict[str, set[str]] = field(default_factory=dict)

    def inputs(self, command: str) -> Inputs:
        # One that names no file, such as a bare `pytest`, may find any of them.
        reached = self._reach(command) or (set() if self.among_code else self._own)
        paths = sorted(reached | self._unclaimed)
        listed = {f"script {path}": self._blobs[path] for path in paths}
        if len(listed) <= _MOST_LISTED:
            return listed
        return {"scripts": hashlib.sha256(ascii(listed).encode()).hexdigest()}

    @cached_property
    def _blobs(self) -> dict[str, str]:
        listing = self.git.records("ls-tree", "-r", "-z", "--full-tree", self.commit)
        entries = (line.partition("\t") for line in listing)
        blobs = {path: about.split()[2] for about, _, path in entries if f"{SUFFIX}/" not in path}
        yaml = [it for it in blobs if it.endswith((".yaml", ".yml")) and self._is_ours(it)]
        for path, content in zip(
            yaml, self.git.read_objects(map(blobs.__getitem__, yaml)), strict=True
        ):
            if _PLAN.search(content or b""):
                del blobs[path]
        return blobs

    def _is_ours(self, path: str) -> bool:
        return not self.folder or path.startswith(f"{self.folder}/")

    @cached_property
    def _own(self) -> set[str]:
        return {it for it in self._blobs if self._is_ours(it) and not it.endswith(".md")}

    @cached_property
    def _unclaimed(self) -> set[str]:
        if self.among_code:
            return set()
        implicit = {path for path in self._own if posixpath.basename(path) in _LOADED_UNASKED}
        return self._closure(implicit | self._own.difference(*map(self._reach, self.commands)))

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        """A file goes by its name less its endings, and by that of each folder above it."""
        found = defaultdict(set)
        for path in self._own:
            for part in PurePosixPath(path).relative_to(self.folder).parts:
                found[part.lstrip(".").partition(".")[0]].add(path)
        return found

    def _reach(self, command: str) -> set[str]:
        if command not in self._reached:
            self._reached[command] = self._closure(self._named_by(command))
        return self._reached[command]

    def _closure(self, new: set[str]) -> set[str]:
        reached: set[str] = set()
        while new:
            reached |= new
            new = self._mentioned_in(new) - reached
        return reached

    def _named_by(self, command: str) -> set[str]:
        named: set[str] = set()
        for word in map("".join, _WORD.findall(command)):
            word = re.sub(r"^\$\{?REMIT_PLAN_DIR\}?/|::.*", "", word)
            path = posixpath.normpath(posixpath.join(self.folder, word))
            if path in self._blobs:
                named.add(path)
            elif word and path != (self.folder or "."):
                inside = {it for it in self._blobs if it.startswith(f"{path}/")}
                named |= inside or self._called(_MENTION.findall(word))
        return named

    def _mentioned_in(self, paths: set[str]) -> set[str]:
        unread = sorted(paths - self._mentions.keys())
        contents = self.git.read_objects(self._blobs[path] for path in unread) if unread else []
        for path, content in zip(unread, contents, strict=True):
            text = (content or b"").decode(errors="replace")
            # A script that names its own folder does not mean all that is in it.
            words = set(_MENTION.findall(text)).difference(PurePosixPath(path).parts[:-1])
            self._mentions[path] = self._called(words)
        return {found for path in paths for found in self._mentions[path]}

    def _called(self, words: Iterable[str]) -> set[str]:
        return {path for word in words for path in self._by_name.get(word, ())}
