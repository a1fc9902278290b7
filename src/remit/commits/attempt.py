"""One commit's files. Whoever holds the queue can finish it from these, if its maker was killed."""

import os
import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from remit import files
from remit.commits import index, locks
from remit.errors import RemitError
from remit.git import nul_separated
from remit.identity import Caller
from remit.repo import Repo

# A live git holds a ref's lock for far less. Git itself gives up on one after 0.1 s.
_REF_LOCK_GRACE = 1.0


@dataclass(frozen=True)
class Attempt:
    repo: Repo
    folder: Path

    @classmethod
    def begin(cls, repo: Repo) -> "Attempt":
        attempt = cls(repo, locks.folder_of(repo) / f"attempt-{os.urandom(6).hex()}")
        attempt.folder.mkdir()
        index.snapshot(repo.git_dir / "index", attempt._before)
        index.snapshot(attempt._before, attempt.index)
        return attempt

    @classmethod
    def unfinished(cls, repo: Repo) -> list["Attempt"]:
        return [cls(repo, folder) for folder in locks.folder_of(repo).glob("attempt-*")]

    @property
    def index(self) -> Path:
        """What git commits."""
        return self.folder / "index"

    @property
    def _before(self) -> Path:
        return self.folder / "before"

    @property
    def journal(self) -> Path:
        """Git's process holds a lock on this."""
        return self.folder / "journal"

    @property
    def maker(self) -> Caller:
        return Caller.from_key(os.fsdecode(self.journal.read_bytes()).partition("\0")[0])

    def announce(self, caller: Caller, base: str | None, left_out: Iterable[str]) -> None:
        """Git is about to start."""
        files.replace(self.journal, nul_separated([caller.key or "", base or "", *left_out]))

    def git_has_ended(self) -> bool:
        try:
            with self.journal.open("rb") as journal:
                os.lockf(journal.fileno(), os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            return False
        except FileNotFoundError:
            pass
        return True

    def finish(self, deadline: float, status: int | None = None, made: Sequence[str] = ()) -> None:
        """Bring the shared index up to date.

        `status` is git's, if anyone lived to see it. `made` are its commits, latest last, if known.
        """
        if self.journal.exists():
            key, base, *left_out = os.fsdecode(self.journal.read_bytes()).split("\0")[:-1]
            killed = status is None or status > 128
            if killed:
                self._free_refs()
            caller, landed = Caller.from_key(key), list(made)
            head = made[-1] if made else self.repo.git.resolve("HEAD")
            if not made and (killed or status == 0):
                landed = self._landed(base, head)
            self._update_index(caller, base, head, bool(landed), set(left_out), deadline)
            self._record(caller, landed[:1] if killed else landed, certain=not killed)
            self.journal.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _landed(self, base: str, head: str | None) -> list[str]:
        if head in (None, base):
            return []
        span = f"{base}..{head}" if base else str(head)
        # Long after a kill, the base may have been pruned.
        listing = ["rev-list", "--first-parent", "--reverse", span, "--"]
        return self.repo.git.run(*listing, ok=(0, 128)).split()

    def _update_index(
        self,
        caller: Caller,
        base: str,
        head: str | None,
        landed: bool,
        left_out: set[str],
        deadline: float,
    ) -> None:
        repo = self.repo
        before = index.staged(index.on(repo, self._before), head)
        after = index.staged(index.on(repo, self.index), head)
        # What hooks have staged or unstaged, as they would have in the shared index.
        touched = {p for p in before.keys() | after.keys() if before.get(p) != after.get(p)}
        wanted = {
            path: after[path].indexed if path in after else before[path].committed
            for path in _own(repo, caller, touched - left_out)
        }
        if landed and head and (before or after):
            git = repo.git
            committed = git.changed_between(base, head) if base else git.paths_of(head)
            wanted = {path: wanted[path] for path in wanted.keys() - set(committed)}
            wanted |= {path: before[path].committed for path in committed if path in before}
        if not wanted:
            return
        with index.draft(repo, f"the end of {caller}'s commit", deadline) as draft:
            git = index.on(repo, draft)
            now = index.staged(git, head)
            # What was staged while the hooks ran is newer, and stays.
            index.set_entries(git, {p: e for p, e in wanted.items() if now.get(p) == before.get(p)})
            git.attempt("update-index", "-q", "--unmerged", "--refresh")

    def _record(self, caller: Caller, commits: list[str], *, certain: bool) -> None:
        from remit.sessions import authors

        # The commit stands even if it cannot be noted.
        with suppress(RemitError):
            for commit in commits:
                # After a kill, the commit that followed may be a person's.
                paths = [] if certain else self.repo.git.paths_of(commit)
                if certain or (paths and _own(self.repo, caller, paths) == paths):
                    authors.record(self.repo, caller, commit)

    def _free_refs(self) -> None:
        """Remove the lock files of a git that was killed while it moved the branch."""
        repo, began = self.repo, self.journal.stat().st_mtime
        branch = repo.git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)) or "HEAD"
        own = ("HEAD", "AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_RR")
        common = (branch, "packed-refs", "reftable/tables.list")
        names = [*(repo.git_dir / name for name in own), *(repo.common_dir / n for n in common)]
        for lock in (Path(f"{name}.lock") for name in names):
            with suppress(FileNotFoundError):
                made = lock.stat().st_mtime
                time.sleep(min(max(made + _REF_LOCK_GRACE - time.time(), 0), _REF_LOCK_GRACE))
                if began <= made == lock.stat().st_mtime:
                    lock.unlink()


def _own(repo: Repo, caller: Caller, paths: Iterable[str]) -> list[str]:
    if not (paths := list(paths)):
        return []
    from remit.rules.access import Access

    return Access(repo, caller).split(paths, recording=True)[0]
