"""The real `git commit`, on an index of HEAD and the caller's own staged entries."""

import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from remit import foreground
from remit.commits import index, locks, queue, share
from remit.commits.arguments import CommitArguments
from remit.commits.attempt import Attempt
from remit.effects import Amend, Commit, Effect, Publish
from remit.errors import BusyError, RemitError
from remit.git import Git, literal, nul_separated
from remit.identity import Caller
from remit.ownership.partition import load_settings
from remit.repo import Repo
from remit.rules import Context, judge
from remit.rules.access import Access, Obstacle
from remit.sessions import authors, halts, holds, refusals
from remit.text import some_of


@dataclass(frozen=True)
class _Plan:
    """What was handed to git."""

    attempt: Attempt
    base: str | None
    approval: str | None
    only_looks: bool
    takes_from_tree: bool
    obstacles: Sequence[Obstacle]
    """Staged files that were left out, though the caller may expect them."""
    has_own: bool


@dataclass(frozen=True)
class Committer:
    repo: Repo
    caller: Caller
    git: Git
    """Git as it was called: in the caller's directory, with the caller's environment."""
    git_options: Sequence[str] = ()

    def commit(self, arguments: Sequence[str]) -> int:
        """`git commit ARGUMENT...`, and its exit status."""
        if CommitArguments.read(arguments).reads_paths_from_stdin:
            foreground.current.insist()
        with queue.turn(self.repo, self.caller, locks.deadline_of(self.repo)):
            return self._commit(arguments)

    def commit_changes(self, arguments: Sequence[str], paths: Sequence[str]) -> int:
        """Stage the caller's changed files, within `paths` from the root if any, and commit."""
        repo, deadline = self.repo, locks.deadline_of(self.repo)
        with queue.turn(repo, self.caller, deadline):
            access = Access(repo, self.caller)
            changes = repo.git.status(*map(literal, paths))
            named = [change.path for change in changes if change.path in paths]
            self._require(Commit(str(repo.root), tuple(named)))
            own = {*named, *filter(access.is_own, (change.path for change in changes))}
            if note := share.unheld(access, {change.path for change in changes} - own):
                _say(note)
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
            return self._commit(arguments, only=own)

    def _commit(self, arguments: Sequence[str], only: Collection[str] | None = None) -> int:
        repo, asked = self.repo, CommitArguments.read(arguments)
        access = Access(repo, self.caller)
        stdin = sys.stdin.buffer.read() if asked.reads_paths_from_stdin else None
        base, attempt = repo.git.resolve("HEAD"), Attempt.begin(repo)
        approval = None
        try:
            private = index.on(repo, attempt.index)
            staged, incoming = private.staged_changes(base), self._incoming()
            own, obstacles = share.split(access, sorted(staged.keys() - incoming))
            if only is not None:
                own = [path for path in staged if path in only]
            left_out = sorted(staged.keys() - own - incoming)
            unstaged = {path: index.Staged.read(staged.pop(path)).committed for path in left_out}
            index.set_entries(private, unstaged)
            if asked.asks:
                share.hide_others(access, private)

            git = self.git.with_env(GIT_INDEX_FILE=str(attempt.index))
            if not asked.only_looks:
                self._judge(git, asked, arguments, stdin, incoming)
                if not (asked.reads_working_tree or incoming):
                    if self._is_gated() and (tree := private.run("write-tree", ok=(0, 128))):
                        self._require_green(base, tree)
                    with suppress(RemitError, OSError):  # The hooks then judge for themselves.
                        approval = authors.approve(repo, self.caller, base, staged)
            attempt.announce(self.caller, base, left_out)
        except BaseException:
            self._finish(attempt, approval, None)
            raise
        if only is not None or asked.reads_working_tree:
            obstacles = []
        from_tree = asked.reads_working_tree and not incoming
        plan = _Plan(attempt, base, approval, asked.only_looks, from_tree, obstacles, bool(own))
        return git.with_env(**{queue.ATTEMPT_VARIABLE: attempt.folder.name}).hand_over(
            *(*self.git_options, "commit", *arguments),
            stdin=stdin,
            hold=str(attempt.journal),
            sign=approval,
            then=partial(self._conclude, plan),
        )

    def _conclude(self, plan: _Plan, status: int) -> int:
        made: list[str] = []
        fault = None
        try:
            if status == 0 and not plan.only_looks:
                span = f"{plan.base}..HEAD" if plan.base else "HEAD"
                listing = ["rev-list", "--first-parent", "--reverse", span, "--"]
                fault = self._review(plan, made := self.repo.git.run(*listing).split())
        finally:
            if not fault:
                self._finish(plan.attempt, plan.approval, status, made)
        if fault:
            before = made[-2] if made[1:] else plan.base
            take_back = partial(self._take_back, plan, made[-1], before, fault)
            return foreground.current.complete(take_back)
        if plan.obstacles:
            access = Access(self.repo, self.caller)
            if status == 1 and not plan.has_own:
                refusal = share.nothing_staged(access, plan.obstacles, self._context())
                print(refusal, file=sys.stderr)
            elif status == 0 and (note := share.left_out(access, plan.obstacles)):
                _say(note)
        return status

    def _finish(
        self, attempt: Attempt, approval: str | None, status: int | None, made: Sequence[str] = ()
    ) -> None:
        try:
            attempt.finish(locks.deadline_of(self.repo), status, made)
        except BusyError:
            _say("the index is busy, so the next `git add` or commit will bring it up to date.")
        with suppress(RemitError, OSError):
            if approval:
                authors.withdraw_approval(approval)
            holds.clear_settled(self.repo)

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
        if halt := halts.why_halted(self.repo, self.caller):
            raise RemitError("\n".join(halt))
        self._require(Publish())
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
        if refusal := judge([effect], self._context()):
            with suppress(RemitError, OSError):
                refusals.record(self.repo, self.caller, refusal.summary)
            raise RemitError(str(refusal).removeprefix("remit: "))

    def _is_gated(self) -> bool:
        return load_settings(self.repo).options.gate.required

    def _require_green(self, base: str | None, tree: str) -> None:
        if self._is_gated():
            from remit.gate import require_green

            require_green(self.repo, self.caller, base, tree)

    def _context(self) -> Context:
        return Context(self.caller, str(self.git.directory), self.repo.env)

    def _review(self, plan: _Plan, made: Sequence[str]) -> RemitError | None:
        """What is wrong, if the latest commit has turned out to hold more than was judged."""
        git, base = self.repo.git, plan.base
        if len(made) == 1:
            # With hooks off, nothing else sees what was picked at a prompt, or written meanwhile.
            try:
                if plan.takes_from_tree:
                    paths = git.changed_between(base, *made) if base else git.paths_of(*made)
                    self._require(Commit(str(self.repo.root), tuple(paths)))
                self._require_green(base, made[0])
            except RemitError as error:
                # Not every kind of error can be pickled.
                fault = RemitError(str(error))
                fault.exit_code = error.exit_code
                return fault
        elif base and len(made) > 1:
            # A person does not queue. Our index, if made just before their commit, reverts it.
            theirs, ours = made[-2:]
            if not set(git.changed_between(base, theirs)) <= set(git.changed_between(base, ours)):
                return BusyError("someone else committed at the same instant. Run it again.")
        return None

    def _take_back(self, plan: _Plan, commit: str, before: str | None, fault: RemitError) -> int:
        git = self.repo.git.without_hooks()
        try:
            if git.resolve("HEAD") != before:
                update = ["HEAD", before, commit] if before else ["-d", "HEAD", commit]
                git.run("update-ref", "-m", "remit: taken back", *update)
            _say("that commit was taken back, and no file has changed.")
        finally:
            self._finish(plan.attempt, plan.approval, fault.exit_code)
        raise fault


def _say(message: str) -> None:
    print(f"remit: {message}", file=sys.stderr)
