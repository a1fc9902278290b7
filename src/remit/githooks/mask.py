"""A copy of the index in which only the commit's own files can look changed.

Frameworks revert whatever `git diff` shows them while their hooks run. Git neither compares nor
overwrites a file that is marked skip-worktree, so on this index they leave peers' files alone.
"""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from remit import files
from remit.errors import RemitError
from remit.git import Git, GitError, literal, nul_separated
from remit.githooks.scripts import MASK_PREFIX, fill
from remit.identity import from_environment
from remit.repo import Repo
from remit.sessions import presence
from remit.sessions.tenure import Tenure
from remit.text import some_of

_LOCK_PATIENCE = 10


class MaskedIndex:
    def __init__(self, repo: Repo, folder: Path, *, show_staged: bool, narrow: bool) -> None:
        self._real = repo.committing_git
        path = folder / "index"
        # In a sparse checkout, git would clear the mark on every file that exists.
        marked = self._real.with_config("sparse.expectFilesOutsideOfPatterns", "true")
        self._git = marked.without_hooks().with_env(GIT_INDEX_FILE=str(path))
        original = repo.env.get("GIT_INDEX_FILE", "")
        with suppress(FileNotFoundError):
            # Git relies on the index's own time to notice a file that changed just after it.
            shutil.copy2(repo.root / (original or repo.git_dir / "index"), path)
        self._mask(repo, show_staged, narrow)
        self._before = self._git.index_entries()

        search_path = repo.env.get("PATH", os.defpath)
        values = {
            "git": shutil.which("git", path=search_path) or "git",
            "git_dir": str(repo.git_dir),
            "masked": str(path),
            "original": original,
        }
        script = fill("git.sh", **{name: shlex.quote(value) for name, value in values.items()})
        files.replace(folder / "bin" / "git", script, 0o755)
        self.env = {
            **repo.env,
            **marked.env,
            "GIT_INDEX_FILE": str(path),
            "PATH": f"{folder / 'bin'}{os.pathsep}{search_path}",
        }
        """The environment in which a hook sees this index."""

    def _mask(self, repo: Repo, show_staged: bool, narrow: bool) -> None:
        # Frameworks take intent-to-add entries out of the index, and fail if those are marked.
        listing = ["diff-files", "-z", "--name-only", "--diff-filter=A"]
        self._update(self._git, "--force-remove", self._git.records(*listing))
        shown = set(self._git.staged_paths() if show_staged else ())
        shown -= self._still_in_peers_hands(repo, shown)
        if narrow and (hidden := sorted(set(self._git.staged_paths()) - shown)):
            # No mark keeps `git reset --hard` off a file that is staged.
            unstage = ["reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"]
            self._git.run(*unstage, stdin=nul_separated(map(literal, hidden)))
            if show_staged:
                note = f"remit: a session is working on {some_of(hidden)}: not shown to this hook."
                print(note, file=sys.stderr)
        merged = (path for path, entry in self._git.index_entries().items() if entry.endswith(" 0"))
        self._update(self._git, "--skip-worktree", [path for path in merged if path not in shown])

    def _still_in_peers_hands(self, repo: Repo, staged: set[str]) -> set[str]:
        """A person may commit a file that its owner has edited since, or is about to."""
        if not staged or not from_environment(repo.env).is_person:
            return set()
        edited = set(self._git.records("diff", "-z", "--name-only", "--no-relative"))
        try:
            tenure, at_work = Tenure(repo), set(presence.active(repo))
            owners = {path: set(tenure.sessions_with(path)) for path in staged}
        except RemitError:
            return staged & edited
        return {path for path, of in owners.items() if of & at_work or (of and path in edited)}

    def changes(self) -> list[str]:
        """What hooks have staged here, as lines for `git update-index --index-info`."""
        before, after = self._before, self._git.index_entries()
        removed = [f"0 {before[path].split()[1]}\t{path}" for path in before.keys() - after.keys()]
        changed = [f"{entry}\t{path}" for path, entry in after.items() if before.get(path) != entry]
        return removed + changed

    def apply(self, changes: list[str]) -> None:
        """Stage `changes` in the real index, leaving what peers have staged there meanwhile."""
        deadline = time.monotonic() + _LOCK_PATIENCE
        while True:
            try:
                return self._update(self._real, "--index-info", changes)
            except GitError as error:
                if ".lock" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    @staticmethod
    def _update(git: Git, option: str, records: list[str]) -> None:
        if records:
            source = [] if option == "--index-info" else ["--stdin"]
            git.run("update-index", "-z", option, *source, stdin=nul_separated(records))


@contextmanager
def masked_index(repo: Repo, *, show_staged: bool, narrow: bool = False) -> Iterator[MaskedIndex]:
    """A masked copy of the index that is being committed.

    Staged files stay visible on request. If `narrow`, those that are masked do not look staged.
    """
    with TemporaryDirectory(prefix=MASK_PREFIX, dir=repo.git_dir) as folder:
        yield MaskedIndex(repo, Path(folder), show_staged=show_staged, narrow=narrow)
