"""The file system as a command will find it: what is there now, and what it has made so far."""

import os
from pathlib import Path

from remit.shell.git_record import GitRecord
from remit.shell.limits import MAX_CHARACTERS, Budget
from remit.shell.values import UNKNOWN, Unknown, Value, printed


class Disk:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._folders: set[str] = set()
        self._files: dict[str, Value] = {}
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
        if os.path.normpath(path) in self._folders or os.path.isdir(path):
            return True
        return None if self.disturbed else False

    def names(self, folder: str) -> list[str]:
        try:
            names = os.listdir(folder)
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
