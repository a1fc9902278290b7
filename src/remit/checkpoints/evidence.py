"""What git and the client's settings can say about a file that has changed."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from remit.checkpoints import objects
from remit.checkpoints.history import Version
from remit.git import literal
from remit.repo import Repo

_MAX_PATHSPECS = 200
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}


@dataclass
class Status:
    """One `git status`, and the commits that were made before it."""

    repo: Repo
    head: str = ""
    uncommitted: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    _commits: dict[str, dict[str, set[str]]] = field(default_factory=dict)

    @classmethod
    def of(cls, repo: Repo, paths: Collection[str]) -> "Status":
        status = cls(repo)
        while len(paths) > _MAX_PATHSPECS:
            paths = {os.path.dirname(path) for path in paths}
        magic = ":(top,literal,icase){}".format if repo.folds_case else literal
        options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
        options += ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--"]
        for line in repo.git.records(
            "status", *options, *([] if "" in paths else map(magic, paths))
        ):
            if line.startswith("# branch.oid "):
                status.head = line.split()[2].replace("(initial)", "")
            elif fields := _FIELDS_BEFORE_PATH.get(line[0]):
                found = status.ignored if line[0] == "!" else status.uncommitted
                found.add(line.split(" ", fields)[-1].rstrip("/"))
        return status

    def committed_since(self, head: str, path: str) -> set[str]:
        """The blobs that commits after `head` gave to `path`. A deletion is the empty string."""
        if head == self.head or not self.head:
            return set()
        if head not in self._commits:
            options = ["--raw", "-z", "--root", "--no-renames", "--no-abbrev", "--format=", "-n200"]
            commits = [self.head, *[f"^{head}"] * bool(head), "--"]
            records = self.repo.git.records(
                "log", "--no-show-signature", *options, *commits, ok=(0, 128)
            )
            blobs = self._commits[head] = {}
            for change, name in zip(records[::2], records[1::2], strict=True):
                oid = change.split()[3]
                blobs.setdefault(name, set()).add(oid if oid.strip("0") else "")
        return self._commits[head].get(path, set())

    def committed_elsewhere(self, head: str, path: str, since: float) -> bool:
        """Whether a commit made since then has changed `path`, on a branch that was then left."""
        commits = ["--branches", f"--max-age={int(since)}", *[f"^{head}"] * bool(head)]
        return bool(self.repo.git.run("rev-list", "-1", *commits, "--", literal(path), ok=(0, 128)))

    def has_committed(self, head: str, version: Version) -> bool:
        blobs = self.committed_since(head, version.path)
        if version.oid in blobs or not (blobs and version.oid):
            return version.oid in blobs
        # Filters, line endings or SHA-256 may have given it another name.
        (data,) = objects.read(self.repo, [version.oid])
        naming = ["hash-object", "--stdin", f"--path={version.path}"]
        return self.repo.git.run(*naming, stdin=data or b"") in blobs


def client_has_hooks(repo: Repo) -> bool:
    """Whether the user has the client run a hook of theirs, such as a formatter, after an edit."""
    from remit.runtimes.settings_file import read_json

    for folder in {repo.root, repo.main_root, Path(repo.env.get("HOME", "/"))}:
        for file in folder.glob(".claude/settings*.json"):
            for entry in read_json(file).get("hooks", {}).get("PostToolUse", []):
                if any("remit.hook" not in str(handler) for handler in entry.get("hooks", [])):
                    return True
    return False
