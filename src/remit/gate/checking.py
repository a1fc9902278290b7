"""The full check, and what its verdict means for a session."""

import hashlib
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from remit.errors import BusyError, RemitError
from remit.gate import candidates, dependencies, greens, run_lock
from remit.gate.checkout import drafting_git, pool_of, private_checkout
from remit.gate.environment import Redirection, redirected
from remit.gate.process import run_logged
from remit.identity import Caller
from remit.ownership.partition import load_settings
from remit.ownership.settings import FILE, GateOptions
from remit.repo import Repo
from remit.sessions import authors, halts
from remit.text import Say, some_of

_LOGS_KEPT = 50
_INTERRUPTED = [128 + it for it in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)]


def check(repo: Repo, session: Caller, commit: str, say: Say) -> None:
    """Check exactly this commit's tree. Raises a RemitError if it is red or the session halted."""
    greens.require_running(repo, session)
    greens.require_no_findings(repo, session)
    options = load_settings(repo).options.gate
    if options.check:
        commit = repo.git.run("rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
        _Gate(repo, session, options, say, say).require_green(commit, commit)
        halts.forget_reds(repo, session)
        greens.require_no_findings(repo, session)  # One may have come in while the check ran.


def check_changes(
    repo: Repo, session: Caller, paths: Sequence[str], say: Say, show: Say, *, staged: bool = False
) -> None:
    """The same for HEAD and the caller's changes. The check's own output goes to `show`."""
    greens.require_running(repo, session)
    options = load_settings(repo).options.gate
    # Whoever has mended its findings may see whether the check still passes.
    greens.require_no_findings(repo, session, unless_mended=bool(options.check))
    if not options.check:
        raise RemitError(f'there is no check to run. In {FILE}, under [gate]: check = "COMMAND"')
    candidate = candidates.of_changes(repo, session, paths, staged=staged)
    if candidate.unheld:
        say(
            f"remit: left out, since you do not hold it: {some_of(candidate.unheld)}. "
            "If it is yours: git add PATH"
        )
    _Gate(repo, session, options, say, show).require_green(candidate.commit, candidate.base)
    key = greens.change_key(drafting_git(repo), options, candidate.base, candidate.commit)
    halts.note_green(repo, key)
    if not (paths or staged):  # A harmless part must not earn the rest another fix pass.
        halts.forget_reds(repo, session)
    greens.require_no_findings(repo, session)


def set_up(repo: Repo, folder: Path, say: Say) -> None:
    """Run the setup, if there is one, in a worktree. Raises a RemitError if it fails."""
    if setup := load_settings(repo).options.gate.setup:
        folder = folder.resolve()
        store = pool_of(repo) / f"worktree-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
        dependencies.run_setup(setup, folder, redirected(repo, folder, store), _new_log(repo), say)


@dataclass(frozen=True)
class _Gate:
    repo: Repo
    session: Caller
    options: GateOptions
    say: Say
    show: Say

    def require_green(self, commit: str, base: str | None) -> None:
        if self._has_passed(commit):
            self.say("remit: this tree has passed before, so it is not checked again")
            return
        log = _new_log(self.repo)
        if not (status := self._run(commit, log, self.show)):
            return
        red = f"the gate is red: the check exited with status {status}. Its output is in {log}"
        if self.session.is_person:
            raise RemitError(red)
        before = self._before_own_work(base)
        if before and self._is_red_too(before, commit):
            raise RemitError(
                f"{red}\nIt is also red without your work, at {before[:12]}, so no fix pass is "
                "used. If the cause is not in your files, tell the user."
            )
        reds = halts.note_red(self.repo, self.session, log, self.options.fix_passes)
        if halt := halts.why_halted(self.repo, self.session):
            raise RemitError("\n".join(["the gate is red.", *halt]))
        left = self.options.fix_passes - reds.count + 1
        raise RemitError(
            f"{red}\nYou have {left} fix pass{'es' * (left > 1)} left before a red gate halts you. "
            "Mend everything first: a run with nothing changed counts too."
        )

    def _has_passed(self, commit: str) -> bool:
        return halts.is_green(self.repo, self._key(commit))

    def _key(self, commit: str) -> str:
        return greens.tree_key(drafting_git(self.repo), self.options, commit)

    def _run(self, commit: str, log: Path, show: Say | None) -> int:
        """The check's status. Raises a RemitError if it came to no verdict."""
        repo, options = self.repo, self.options
        with private_checkout(repo, commit, self.say) as checkout:
            run_lock.share_with(checkout)
            dependencies.provide(checkout, options.setup, log, self.say)
            if show:
                self.say(f"remit: checking: {options.check}")
            command = Redirection.of(repo, checkout.folder).in_text(options.check)
            if run_lock.is_needed(options.check, repo, self.session):
                command = run_lock.around(command)
            status = run_logged(command, checkout.folder, checkout.env, log, show)
        if status == BusyError.exit_code:
            raise BusyError("the check found something busy, so it has no verdict. Run it again.")
        if status in _INTERRUPTED:
            raise RemitError("the check was interrupted, so it has no verdict. Run it again.")
        if status == 0:
            halts.note_green(repo, self._key(commit))
        return status

    def _before_own_work(self, base: str | None) -> str | None:
        """The last commit that is on the shared tree's branch, and not the session's own."""
        git = self.repo.git
        if base and (shared := git.at(self.repo.main_root).resolve("HEAD")):
            base = git.run("merge-base", base, shared, ok=(0, 1))
        while base and authors.author_of(self.repo, base) == self.session:
            base = git.resolve(f"{base}^")
        return base

    def _is_red_too(self, before: str, commit: str) -> bool:
        if self._key(before) == self._key(commit):
            return True
        if self._has_passed(before):
            return False
        self.say("remit: checking whether it is red without your work too")
        return self._run(before, _new_log(self.repo), None) != 0


def _new_log(repo: Repo) -> Path:
    folder, cited = halts.logs_of(repo), {reds.log for reds in halts.reds(repo).values()}
    for old in sorted(folder.glob("*.log"))[:-_LOGS_KEPT]:
        if old.name not in cited:
            with suppress(FileNotFoundError):
                old.unlink()
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.log"
