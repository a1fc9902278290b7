"""Landing a worktree: commit, rebase, gate, and move the shared branch to that very commit."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from remit import gate, state, wiring
from remit.commits import locks, queue
from remit.effects import Publish, Scoped
from remit.errors import BusyError, RemitError
from remit.git import literal
from remit.identity import IDENTITY_VARIABLES, SESSION_VARIABLE, Caller, Kind
from remit.repo import Repo
from remit.rules import Context, judge
from remit.rules.access import Access, Obstacle, Why
from remit.rules.refusal import files_in_the_way, way_forward
from remit.rules.suggestions import scoped_command
from remit.runtimes import RUNTIMES
from remit.sessions import authors, loans
from remit.sessions.tasks import Task
from remit.sessions.worktrees import Worktree
from remit.text import Say, command_line, printable, some_of
from remit.worktrees import finding, landing, removing, turns

# Peers may commit while the gate runs, and the commit must then be rebased and checked again.
# After so many such rounds their commits wait for ours. Only a person's never do.
_POLITE_ROUNDS = 2
_ROUNDS = 5


@dataclass(frozen=True)
class Landed:
    branch: str
    commit: str
    commits: int
    removed: bool
    """False if the worktree has had to stay."""


@dataclass(frozen=True)
class Finisher:
    tree: Worktree
    caller: Caller
    say: Say

    @property
    def shared(self) -> Repo:
        return finding.shared_tree(self.tree.repo)

    @property
    def author(self) -> Caller:
        return self.tree.owner or self.caller

    @property
    def _answerable(self) -> Caller:
        """Whom a red gate counts against."""
        return self.caller if self.caller.is_person else self.author

    @property
    def _activity(self) -> str:
        return f"the landing of {finding.name_of(self.tree)}'s worktree"

    def finish(self, message: str | None, wait: float) -> Landed:
        repo = self.tree.repo
        if not self.tree.exists:
            raise RemitError(
                f"{printable(str(repo.root))} has been deleted. To keep its commits under a ref: "
                f"{finding.command_for('drop', self.tree, '--force')}"
            )
        if task := Task.of(repo):
            raise RemitError(
                f"this worktree is for the step {task.step} of a plan, which merges it in its "
                f"turn.\nCommit your work, and hand it off: {task.commands['handoff']}"
            )
        with turns.alone_in(self.tree, self._activity):
            try:
                gate.require_running(repo, self._answerable)
                self._require_approval()
                self._commit(message or f"Land {finding.name_of(self.tree)}'s worktree")
                with turns.landing(self.shared, self._activity, wait, self.say):
                    branch, old, new = self._land()
            except RemitError as error:
                where = f"Nothing has landed. The worktree is kept: {printable(str(repo.root))}"
                raise (BusyError if isinstance(error, BusyError) else RemitError)(
                    f"{error}\n{where}"
                ) from None
            commits = repo.git.run("rev-list", "--reverse", f"{old}..{new}", "--").split()
            with suppress(RemitError, OSError):  # They have landed even if that cannot be noted.
                self._record(commits)
            return Landed(finding.short(branch), new, len(commits), self._clear_away(new))

    def _require_approval(self) -> None:
        repo = self.tree.repo
        for session in dict.fromkeys([self.caller, self._answerable]):
            if refusal := judge([Publish()], Context(session, str(repo.root), repo.env)):
                raise RemitError(str(refusal).removeprefix("remit: "))

    def _commit(self, message: str) -> None:
        repo = self.tree.repo
        if verb := finding.unfinished_operation(repo):
            raise RemitError(
                f"a `git {verb}` has stopped half-way in the worktree. End it there, "
                f"with `git {verb} --continue` or `git {verb} --abort`."
            )
        git = replace(repo, env=self._environment_for_hooks()).git
        git.run("add", "--all")
        if git.staged_paths() and git.hand_over("commit", "--quiet", f"--message={message}"):
            again = finding.command_for("finish", self.tree, "-m", "MESSAGE")
            raise RemitError(f"the commit failed. Mend what git's hooks report, then: {again}")

    def _environment_for_hooks(self) -> dict[str, str]:
        """Git's hooks would refuse the coordinator a commit in another session's worktree."""
        env, author = self.tree.repo.env, self.author
        if self.caller.is_person or self.caller == author:
            return dict(env)
        variable = SESSION_VARIABLE if author.kind is Kind.NAMED else "REMIT_SESSION_ID"
        plain = {name: value for name, value in env.items() if name not in IDENTITY_VARIABLES}
        return {**plain, variable: author.name}

    def _land(self) -> tuple[str, str, str]:
        shared = self.shared
        for number in range(_ROUNDS):
            with ExitStack() as held:
                if number >= _POLITE_ROUNDS:
                    held.enter_context(self._commit_turn())
                branch, old = self._target()
                new = self._rebase(branch, old)
                if new == old:
                    return branch, old, new
                self._require_within_remit(old, new)
                landing.require_clear(shared, old, new)
                gate.check(self.tree.repo, self._answerable, new, self.say)
                if number < _POLITE_ROUNDS:
                    held.enter_context(self._commit_turn())
                self._require_approval()  # A message may have come while the gate ran.
                if self._target() == (branch, old) and landing.fast_forward(
                    shared, branch, old, new, self._activity
                ):
                    return branch, old, new
            self.say(
                f"remit: {printable(finding.short(branch))} has moved, so this is rebased again"
            )
        raise BusyError("the shared branch keeps moving. Run the command again.")

    def _commit_turn(self) -> AbstractContextManager[None]:
        return queue.turn(self.shared, self.author, locks.deadline_of(self.shared))

    def _target(self) -> tuple[str, str]:
        shared = self.shared
        if verb := finding.unfinished_operation(shared):
            raise RemitError(f"a `git {verb}` is under way in the shared tree. Wait for its end.")
        branch = finding.ref_of(shared)
        tip = branch and shared.git.resolve(branch)
        if not (branch and tip):
            raise RemitError("the shared tree is on no branch, so there is nothing to land on.")
        return branch, tip

    def _rebase(self, branch: str, onto: str) -> str:
        repo = self.tree.repo
        git = repo.git.without_hooks()
        # A rebase would take apart a merge of the shared branch, and ask for its conflicts again.
        if git.attempt("merge-base", "--is-ancestor", onto, "HEAD").returncode:
            options = ["--no-autostash", "--no-autosquash", "--no-update-refs", "--no-fork-point"]
            with self._settings_as_committed(onto):
                result = git.attempt("rebase", "--quiet", *options, onto)
                conflicts = git.records("diff", "-z", "--name-only", "--diff-filter=U")
                if result.returncode:
                    git.attempt("rebase", "--abort")
            if result.returncode:
                if not conflicts:
                    raise RemitError(f"git rebase failed: {os.fsdecode(result.stderr).strip()}")
                by_hand = command_line(["git", "rebase", finding.short(branch)])
                raise RemitError(
                    f"this conflicts with {printable(finding.short(branch))} in "
                    f"{some_of(conflicts)}.\nIn the worktree, run `{by_hand}`, resolve that, and "
                    f"then: {finding.command_for('finish', self.tree)}"
                )
        return git.run("rev-parse", "HEAD")

    @contextmanager
    def _settings_as_committed(self, onto: str) -> Iterator[None]:
        """Git will not update a tracked settings file while our hooks are hidden in it."""
        repo = self.tree.repo
        names = [literal(runtime.settings_name) for runtime in RUNTIMES.values()]
        if repo.git.changed_between("HEAD", onto, *names):
            wiring.unequip(repo)
        try:
            yield
        finally:
            wiring.equip(repo)

    def _require_within_remit(self, old: str, new: str) -> None:
        if self.caller.is_person:
            return
        paths = self.shared.git.changed_between(old, new)
        access = Access(self.shared, self.caller)
        obstacles = access.split(paths)[1]
        if access.governs:
            obstacles = [obstacle for obstacle in obstacles if obstacle.why is Why.GUARD_FILE]
        # Nor can a coordinator land what the contracts or the author's role forbid.
        author = self.caller if self.caller == self.author else self.author
        duties = Access(self.shared, author).duties
        if forbidden := [Obstacle(path, why) for path in paths if (why := duties.forbid(path))]:
            advice = way_forward(forbidden[0], Access(self.shared, author))
            raise RemitError(f"this would land {files_in_the_way(forbidden)}.\n{advice}")
        if obstacles:
            who = "the user" if access.governs else "the user or the coordinator"
            repo = self.tree.repo
            undo = scoped_command(
                Scoped(
                    ("git", "-C", str(repo.root), "restore", f"--source={old[:12]}", "--"),
                    takes_folders=False,
                ),
                [obstacle.path for obstacle in obstacles],
                Access(repo, self.caller),
                Context(self.caller, str(repo.root), repo.env),
            )
            raise RemitError(
                f"this would land {files_in_the_way(obstacles)}.\n"
                f"Take those changes out, and finish again: {undo}\n"
                f"Or ask {who} to run: {finding.command_for('finish', self.tree)}"
            )

    def _record(self, commits: list[str]) -> None:
        for commit in commits:
            authors.record(self.shared, self.author, commit)
        if commits and self.author.kind is Kind.NAMED:
            with state.transaction(self.shared) as database:
                loans.note_commit(database, self.author.name)

    def _clear_away(self, landed: str) -> bool:
        git = self.tree.repo.git
        try:
            if git.resolve("HEAD") != landed or git.status():
                raise RemitError("it has changed since its commit was checked.")
            removing.remove(self.tree, self.say)
        except RemitError as error:
            self.say(f"remit: the worktree stays at {printable(str(self.tree.repo.root))}: {error}")
            return False
        return True
