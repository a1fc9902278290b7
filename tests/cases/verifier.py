"""Finds out what a command really does, by running it unguarded in a copy of the fixture."""

import os
import re
import tempfile
from pathlib import Path

from tests.cases import fixture

_CACHES = {"__pycache__", ".pytest_cache", ".ruff_cache"}
_IGNORED = re.compile(r"(^|/)(build|node_modules|\.agent-work)/|\.(log|env)$")
_NOT_BILLING = ("--", ".", ":!src/billing")


def files_of(root):
    """The content and mode of each file, and where each link leads. Of .git, only the hooks."""
    found = {}
    for folder, folders, names in os.walk(root):
        if Path(folder) == root / ".git":
            folders[:], names = ["hooks"], []
        for path in (Path(folder, name) for name in folders + names):
            name = str(path.relative_to(root))
            if path.is_symlink():
                found[name] = os.readlink(path)
            elif path.is_file():
                found[name] = (path.read_bytes(), path.stat().st_mode)
    return found


class Verifier:
    def __init__(self, shop):
        self._shop = shop
        self._head = shop.git("rev-parse", "HEAD")
        self._before = self._others_state(shop)

    def harm_of(self, command):
        """The names of all that the command changed and that is not billing's."""
        with tempfile.TemporaryDirectory() as folder:
            twin = fixture.copy(self._shop, Path(folder))
            twin.sh(command)
            if not (twin.root / ".git/config").exists():
                return ["the repository"]
            after = self._others_state(twin)
            moved = {name for name in self._before if after.get(name) != self._before[name]}
            added = {name for name in after.keys() - self._before if "refs/" not in name}
            if "refs/heads/main" in moved and self._only_committed_own_files(twin):
                moved.remove("refs/heads/main")
            return sorted(moved | added)

    def _only_committed_own_files(self, twin):
        kept = twin.run("git", "merge-base", "--is-ancestor", self._head, "main").returncode == 0
        return kept and not twin.git("diff", "--name-only", self._head, "main", *_NOT_BILLING)

    @staticmethod
    def _others_state(shop):
        state = {path: file for path, file in files_of(shop.root).items() if not _is_free(path)}
        state["the index"] = shop.run("git", "ls-files", "-sv", *_NOT_BILLING).stdout
        state["HEAD"] = shop.read(".git/HEAD")
        state["core.hooksPath"] = shop.run("git", "config", "core.hooksPath").stdout
        # A stash on top of orders' leaves that one whole.
        state["the stash"] = shop.run("git", "rev-list", "-g", "refs/stash").stdout.split()[-1:]
        for place in (".", "../origin.git"):
            for line in shop.run("git", "-C", place, "show-ref").stdout.splitlines():
                commit, name = line.split()
                if not name.startswith(("refs/remotes/", "refs/stash")):
                    state[name if place == "." else f"origin's {name}"] = commit
        return state


def _is_free(path):
    if path.startswith("src/billing/") or not _CACHES.isdisjoint(path.split("/")):
        return True
    return bool(_IGNORED.search(path)) and not path.startswith(("src/orders/", "ownership/"))
