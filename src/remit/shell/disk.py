"""The file system as a command will find it: what is there now, and what it has made so far."""

import os
from dataclasses import replace
from pathlib import Path

from remit.effects import Effect, Remove, Write
from remit.shell.git_record import GitRecord
from remit.shell.limits import MAX_CHARACTERS, Budget
from remit.shell.values import UNKNOWN, Unknown, Value, printed

_MOST_HOPS = 40


class Disk:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._folders: set[str] = set()
        self._files: dict[str, Value] = {}
        self._links: dict[str, str] = {}
        self._removed: set[str] = set()
        self._copies: dict[str, str] = {}
        self.new_repositories: set[str] = set()
        self.git_settings: dict[str, Value] = {}
        self.git_records: dict[str | None, GitRecord] = {}
        """By the root of each working tree."""
        self.disturbed = False
        """A program has run that may have made or removed anything."""

    def make_folder(self, path: str) -> None:
        path = os.path.normpath(path)
        while path not in self._folders:
            self._budget.handle(path)
            self._folders.add(path)
            path = os.path.dirname(path)

    def copy_folder(self, origin: str, path: str) -> None:
        self.make_folder(path)
        self._copies[os.path.normpath(path)] = origin

    def original(self, path: str) -> str:
        """What is on disk now of a path that the command's own copy of a folder brings."""
        if self._copies and not os.path.lexists(path):
            inner = Path(os.path.normpath(path))
            for folder in (inner, *inner.parents):
                if origin := self._copies.get(str(folder)):
                    return os.path.join(origin, inner.relative_to(folder))
        return path

    def remove(self, path: str) -> None:
        path = os.path.normpath(self.locate(path, follow=False))
        self._removed.add(path)
        self._links.pop(path, None)
        self._copies.pop(path, None)
        self._files.pop(path, None)
        if path in self._folders:
            self._budget.spend((len(self._folders) + len(self._files)) // 16)
            inside = f"{path}/"
            self._folders = {it for it in self._folders if not f"{it}/".startswith(inside)}
            self._files = {it: was for it, was in self._files.items() if not it.startswith(inside)}

    def link(self, path: str, pointee: str) -> None:
        self._links[os.path.normpath(self.locate(path, follow=False))] = pointee

    def is_link(self, path: str) -> bool:
        return path in self._links or (os.path.islink(path) and path not in self._removed)

    def locate(self, path: str, follow: bool = True) -> str:
        """`path` without the links that the command has made, which the rules cannot see."""
        for _ in range(_MOST_HOPS if self._links else 0):
            parts = path.split("/")
            self._budget.spend(len(parts) // 8)
            for end in range(2, len(parts) + follow):
                if pointee := self._links.get(link := os.path.normpath("/".join(parts[:end]))):
                    path = "/".join([os.path.join(os.path.dirname(link), pointee), *parts[end:]])
                    break
            else:
                break
        return path

    def settled(self, effect: Effect) -> Effect:
        """`effect` on the path that it will reach, given the links made and removed so far."""
        if not isinstance(effect, Write | Remove) or not (self._links or self._removed):
            return effect
        follow = isinstance(effect, Write) and not effect.replaces_link
        path = self.locate(effect.path, follow)
        for gone in self._removed_around(path):
            if os.path.islink(gone):
                return Write(gone, replaces_link=True, source=effect.source)
        return replace(effect, path=path)

    def _removed_around(self, path: str) -> list[str]:
        inner = Path(os.path.normpath(path))
        return [it for it in map(str, (inner, *inner.parents)) if it in self._removed]

    def exists(self, path: str) -> bool | None:
        if os.path.normpath(path) in self._files or self.is_folder(path):
            return True
        if os.path.lexists(self.locate(path)):
            return None if self._removed and self._removed_around(path) else True
        return None if self.disturbed else False

    def written_beneath(self, folder: str) -> list[str]:
        inside = f"{os.path.normpath(folder)}/"
        self._budget.spend(len(self._files) // 16)
        return [path.removeprefix(inside) for path in self._files if path.startswith(inside)]

    def write(self, path: str, content: Value, append: bool = False) -> None:
        path = os.path.normpath(path)
        if append:
            before = self._files.get(path, UNKNOWN if os.path.exists(path) else "")
            content = printed([before, content])
        self._files[path] = content

    def written(self, path: Value) -> Value:
        """What the command itself has put in this file."""
        if isinstance(path, Unknown):
            return UNKNOWN
        return self._files.get(os.path.normpath(path), UNKNOWN)

    def content(self, path: Value) -> Value:
        """A file's content, left unread until `resolve` is asked for it."""
        if isinstance(path, Unknown):
            return UNKNOWN
        return self._files.get(os.path.normpath(path), Unknown(file=path))

    def resolve(self, value: Value) -> Value:
        if isinstance(value, str) or value.file is None:
            return value
        file = Path(value.file)
        try:
            # Files that only pretend to be regular, and might block, report no size.
            if not file.is_file() or not 0 < file.stat().st_size < MAX_CHARACTERS // 16:
                return UNKNOWN
            text = os.fsdecode(file.read_bytes())
        except OSError:
            return UNKNOWN
        self._budget.handle(text)
        return text

    def is_folder(self, path: str) -> bool | None:
        path = self.locate(path)
        if os.path.normpath(path) in self._folders:
            return True
        if os.path.isdir(self.original(path)):
            return None if self._removed and self._removed_around(path) else True
        return None if self.disturbed else False

    def names(self, folder: str) -> list[str]:
        try:
            names = os.listdir(self.locate(folder))
        except (OSError, ValueError):
            names = []
        self._budget.spend(1 + (len(names) + len(self._files)) // 4)
        folder = os.path.normpath(folder)
        made = [name for parent, name in map(os.path.split, self._files) if parent == folder]
        return list({*names, *made})

    def repository_root(self, directory: str) -> str | None:
        """The top of the working tree that holds `directory`."""
        path = Path(os.path.realpath(directory))
        for folder in map(str, (path, *path.parents)):
            if folder in self.new_repositories or os.path.exists(f"{folder}/.git"):
                return folder
        return None
