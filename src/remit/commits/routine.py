"""The real `git commit`, on an index of HEAD and the caller's own staged entries."""

import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from remit.commits import index, locks, queue
from remit.commits.arguments import CommitArguments
from remit.commits.attempt import Attempt
from remit.effects import Amend, Commit, Effect
from remit.errors import BusyError, RemitError
from remit.git import Git, literal, nul_separated
from remit.identity import Caller
from remit.repo import Repo
from remit.rules import Context, judge
from remit.rules.access import Access
from remit.sessions import refusals
from remit.text import some_of

JUDGED_VARIABLE = "REMIT_JUDGED"
"""`HEAD:INDEX`, if that index was found to differ from that commit only in the caller's files."""


@dataclass(frozen=True)
class Committer:
    repo: Repo
    caller: Caller
    git: Git
    """Git as it was called: in the caller's directory, with the caller's environment."""
    git_options: Sequence[str] = ()

    def commit(self, arguments: Sequence[str]) -> int:
        """`git commit ARGUMENT...`, and its exit status."""
        access = Access(self.repo, self.caller)
        with queue.turn(self.repo, self.caller, locks.deadline_of(self.repo)):
            return self._commit(access, arguments)

    def commit_changes(self, arguments: Sequence[str], paths: Sequence[str]) -> int:
        """Stage the caller's changed files, within `paths` from the root if any, and commit."""
        repo, deadline = self.repo, locks.deadline_of(self.repo)
        with queue.turn(repo, self.caller, deadline):
            access = Access(repo, self.caller)
            changes = repo.git.status(*map(literal, paths))
            own = {change.path for change in changes}.intersection(access.own_changes())
            named = [change.path for change in changes if change.path in paths]
            self._require(Commit(str(repo.root), tuple(named)))
            if not own:
                where = f" in {some_of([path or '.' for path in paths])}" if paths else ""
                raise RemitError(f"nothing to commit: no file of yours has changed{where}.")
            unstaged = [
                literal(each.path) for each in changes if each.unstaged and each.path in own
            ]
            if unstaged:
                with index.draft(repo, f"{self.caller}'s remit commit", deadline) as draft:
                    add = ["add", "--pathspec-from-file=-", "--pathspec-file-nul"]
                    index.on(repo, draft).run(*add, stdin=nul_separated(unstaged))
            return self._commit(access, arguments, only=own)

    def _commit(
        self, access: Access, arguments: Sequence[str], only: Collection[str] | None = None
    ) -> int:
        repo, asked = self.repo, CommitArguments.read(arguments)
        stdin = sys.stdin.buffer.read() if asked.reads_paths_from_stdin else None
        base, attempt, status = repo.git.resolve("HEAD"), Attempt.begin(repo), None
        try:
            private = index.on(repo, attempt.index)
            staged, incoming = index.staged(private, base), self._incoming()
            own = [path for path in access.split(staged)[0] if only is None or path in only]
            left_out = sorted(staged.keys() - own - incoming)
            index.set_entries(private, {path: staged[path].committed for path in left_out})

            git = self.git.with_env(GIT_INDEX_FILE=str(attempt.index))
            if not asked.only_looks:
                self._judge(git, asked, arguments, stdin, incoming)
            judged = not (asked.reads_working_tree or incoming)
            variables = {
                queue.ATTEMPT_VARIABLE: attempt.folder.name,
                JUDGED_VARIABLE: f"{base or ''}:{attempt.index}" if judged else "",
            }
            attempt.announce(self.caller, base, left_out)
            command = [*self.git_options, "commit", *arguments]
            status = git.with_env(**variables).hand_over(*command, stdin=stdin, first=attempt.hold)
            if status == 0 and base and self._undo_if_overtaken(base):
                status = BusyError.exit_code
                raise BusyError("someone else committed at the same instant. Run it again.")
        finally:
            try:
                attempt.finish(locks.deadline_of(repo), status)
            except BusyError:
                _say("the index is busy, so the next `git add` or commit will bring it up to date.")
        if status == 1 and left_out and not own and not asked.reads_working_tree:
            _say(f"what is staged is not yours to commit, and stays staged ({some_of(left_out)}).")
        return status

    def _incoming(self) -> set[str]:
        """The paths that a merge, cherry-pick or revert in progress brings in."""
        git, git_dir = self.repo.git, self.repo.git_dir
        paths: set[str] = set()
        with suppress(FileNotFoundError):
            for head in (git_dir / "MERGE_HEAD").read_text().split():
                options = ["-z", "--name-only", "--no-messages", "--allow-unrelated-histories"]
                tree, *conflicts = git.records("merge-tree", *options, "HEAD", head, ok=(0, 1))
                paths.update(git.changed_between("HEAD", tree), conflicts)
        for name in "CHERRY_PICK_HEAD", "REVERT_HEAD":
            if (git_dir / name).exists():
                paths.update(git.paths_of(name))
        return paths

    def _judge(
        self,
        git: Git,
        asked: CommitArguments,
        arguments: Sequence[str],
        stdin: bytes | None,
        incoming: set[str],
    ) -> None:
        """Refuse what the index alone does not rule out. The runtime may have turned hooks off."""
        root = str(self.repo.root)
        if asked.amends:
            self._require(Amend(root, source="git commit --amend"))
        if asked.reads_working_tree and not asked.asks:
            quiet = ["-c", "status.renames=false", "-c", f"core.hooksPath={os.devnull}"]
            trial = [*self.git_options, *quiet, "commit", "--porcelain", "-z", "-uno", *arguments]
            lines = os.fsdecode(git.attempt(*trial, stdin=stdin or b"").stdout).split("\0")[:-1]
            taken = {line[3:] for line in lines if line[0] not in " ?"} - incoming
            if asked.amends:  # Git has then compared with the commit before.
                taken &= {change.path for change in self.repo.git.status()}
            self._require(Commit(root, tuple(sorted(taken))))
        if incoming:
            from remit.guard import check_commit

            if refusal := check_commit(replace(self.repo, env=git.env), self.caller).refusal:
                raise RemitError(refusal.removeprefix("remit: "))

    def _require(self, effect: Effect) -> None:
        context = Context(self.caller, str(self.git.directory), self.repo.env)
        if refusal := judge([effect], context):
            with suppress(RemitError, OSError):
                refusals.record(self.repo, self.caller, refusal.summary)
            raise RemitError(str(refusal).removeprefix("remit: "))

    def _undo_if_overtaken(self, base: str) -> bool:
        """A person does not queue. Our index, if made just before their commit, reverts it."""
        git = self.repo.git
        landed = git.run("rev-list", "--first-parent", f"{base}..HEAD", "--").split()
        if len(landed) < 2:
            return False
        ours, theirs = landed[:2]
        if set(git.changed_between(base, theirs)) <= set(git.changed_between(base, ours)):
            return False
        unguarded = git.with_config("core.hooksPath", os.devnull)
        unguarded.run("update-ref", "-m", "remit: overtaken", "HEAD", theirs, ours)
        return True


def _say(message: str) -> None:
    print(f"remit: {message}", file=sys.stderr)
