"""Telling what a session did to its files from what was done to them."""

import hashlib
import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from remit.checkpoints import history, objects
from remit.checkpoints.calls import Calls
from remit.checkpoints.evidence import Status, client_has_hooks
from remit.checkpoints.history import Ledger, Standing, Version, Watch
from remit.checkpoints.objects import Content, NotKeptError
from remit.checkpoints.reach import Reach, among
from remit.identity import Caller
from remit.ownership.allowlist import Allowlist
from remit.repo import Repo
from remit.rules.access import Access, Why
from remit.sessions import notices
from remit.text import command_line, count, some_of

MAX_FILES_A_CALL = 1000
MAX_BYTES_A_CALL = 64 << 20
_CLIENT_HOOK_SECONDS = 30
_CLOCK_TICK = 0.01  # Files' times come from a coarser clock.
_NAMED_IN_A_COMMAND = 20


class Cause(Enum):
    NONE = auto()
    """The content is the last good one."""
    OWN = auto()
    PERHAPS_OWN = auto()
    """Something that the session set going may have done it."""
    COMMIT = auto()
    OTHER = auto()


class Finding(NamedTuple):
    path: str
    stamp: str
    content: Content
    good: Version | None
    cause: Cause


class Look:
    """One comparison of a session's files with what it last saw of them."""

    def __init__(self, access: Access, calls: Calls) -> None:
        self.access, self.repo, self.caller = access, access.repo, access.caller
        self._lingering = calls.lingering(self.repo)

    @cached_property
    def watched(self) -> dict[str, Watch]:
        return history.watches(self.repo, self.caller)

    def between_calls(self) -> None:
        changed, unseen = list(filter(self._has_changed, self.watched)), self._unseen()
        if changed or unseen:
            status = Status.of(self.repo, [*changed, *unseen])
            new = self.access.split(sorted(unseen & status.uncommitted))[0]
            self._examine([*changed, *new], status, Reach())

    def _unseen(self) -> set[str]:
        """Files written by a call whose end went unnoticed, because its hook was killed."""
        found = set()
        for call in self._lingering:
            since, call.looked = max(call.since, call.looked) - _CLOCK_TICK, time.time()
            found |= {path for path in call.paths if self._changed_at(path) >= since}
        return found - self.watched.keys()

    def may_find_a_loss(self, call: Reach) -> bool:
        """Whether a watched file has changed that the call does not name."""
        named = set(call.paths)
        return any(self._has_changed(path) and not among(path, named) for path in self.watched)

    def after_call(self, call: Reach) -> None:
        if not (self.access.has_remit or self.access.writes_documents):
            return
        allowlist = None if self.access.is_private else self.access.allowlist
        named = set(call.paths)
        scope = named | set(filter(self._has_changed, self.watched))
        if call.opaque:
            own = self._folders(allowlist) if allowlist else {""}
            scope = own | {path for path in [*scope, *self.watched] if not among(path, own)}
        status = Status.of(self.repo, scope)
        new = status.uncommitted - self.watched.keys()
        # A change in a file that no allowlist covers may be anyone's.
        new = {
            path
            for path in new
            if among(path, named)
            or (allowlist and self.access.tenure.owners(path))
            or self._written_in(call, path)
        }
        paths = [
            path
            for path, watch in self.watched.items()
            if among(path, scope) and (watch.head != status.head or self._has_changed(path))
        ]
        self._examine([*paths, *self.access.split(sorted(new))[0]], status, call)

    def _is_given_up(self, path: str) -> bool:
        """Work that waits for a contract's approval is still the caller's."""
        obstacle = self.access.obstacle(path)
        return obstacle is not None and obstacle.why is not Why.UNAPPROVED

    def hand_over(self, paths: list[str], reason: str) -> None:
        self.between_calls()
        found = []
        for path in Status.of(self.repo, paths).uncommitted:
            if among(path, paths):
                found.append(
                    (path, objects.on_disk(self.repo, path), history.last_good(self.repo, path))
                )
        with history.ledger(self.repo, self.caller) as ledger:
            for path, content, good in found:
                if not good or (good.standing is not Standing.LOST and not good.holds(content)):
                    ledger.add(path, content, Standing.GOOD, reason)
            for path in self.watched:
                if among(path, paths):
                    ledger.watch(path, None)

    def _folders(self, allowlist: Allowlist) -> set[str]:
        """Paths beneath which lies all that a named session may write."""
        tenure = self.access.tenure
        borrowed = {loan.path for loan in tenure.loans if loan.borrower == allowlist.name}
        return borrowed | allowlist.folders | tenure.partition.settings.shared.folders

    def _has_changed(self, path: str) -> bool:
        return objects.stamp(self.repo, path) != self.watched[path].stamp

    @cached_property
    def _of_others(self) -> set[str]:
        return history.watched_by_others(self.repo, self.caller)

    def _changed_at(self, path: str) -> float:
        with suppress(OSError):
            return (self.repo.root / path).lstat().st_ctime
        return 0

    def _written_in(self, call: Reach, path: str) -> bool:
        starts = [other.since for other in self._lingering if other.opaque and other.lingers]
        since = min([call.since, *starts]) - _CLOCK_TICK
        in_time = call.opaque and self._changed_at(path) >= since
        return in_time and path not in self._of_others

    def _examine(self, paths: Iterable[str], status: Status, call: Reach) -> None:
        findings: list[Finding] = []
        gone, size, named = [], 0, set(call.paths)
        for path in paths:
            if among(path, status.ignored) or self._is_given_up(path):
                gone.append(path)
                continue
            if len(findings) >= MAX_FILES_A_CALL or size > MAX_BYTES_A_CALL:
                text = "too much changed for one checkpoint; later calls will keep the rest."
                say_once(self.repo, self.caller, text, text)
                break
            stamp = objects.stamp(self.repo, path)
            try:
                content = objects.on_disk(self.repo, path)
            except NotKeptError as error:
                say_once(self.repo, self.caller, path, f"no checkpoint was made: {error}.")
                continue
            if stamp and not content.mode and path not in self.watched:
                continue  # A nested repository.
            good = history.last_good(self.repo, path)
            cause = self._cause(path, content, good, status, call, named)
            findings.append(Finding(path, stamp, content, good, cause))
            size += len(content.data)
        if not (findings or gone):
            return
        new = (it for it in findings if it.cause is not Cause.NONE)
        likely = [it.content for it in new if it.path in status.uncommitted]
        with history.ledger(self.repo, self.caller, likely) as ledger:
            for path in gone:
                ledger.watch(path, None)
            # A parallel call of this session may have got there first.
            findings = [
                it for it in findings if ledger.watch_of(it.path) == self.watched.get(it.path)
            ]
            if lost := [it.path for it in findings if self._record(it, status, ledger)]:
                notices.post(self.repo, self.caller, _alarm(sorted(lost), self.repo))

    def _cause(
        self,
        path: str,
        content: Content,
        good: Version | None,
        status: Status,
        call: Reach,
        named: Collection[str],
    ) -> Cause:
        watch, reverted = self.watched.get(path), path not in status.uncommitted
        if good and good.holds(content):
            return Cause.NONE
        if not watch or not good:
            return Cause.OWN
        if not self._has_changed(path):
            return Cause.OTHER  # It is still as it was left after the last alarm.
        undone = reverted or not content.mode
        explained = among(path, named) or (call.opaque and not undone)
        if explained and not reverted:
            return Cause.OWN
        if reverted and call.commits and status.committed_since(watch.head, path):
            return Cause.COMMIT  # Whatever a git hook made of it on the way.
        if status.has_committed(watch.head, good):
            return Cause.OWN if call.opaque and not reverted else Cause.COMMIT
        if explained:
            return Cause.OWN
        if reverted and call.commits and status.committed_elsewhere(watch.head, path, call.since):
            return Cause.COMMIT
        if any(among(path, other.given_up) for other in self._lingering):
            return Cause.OWN if undone else Cause.OTHER
        if undone:
            return Cause.OTHER
        if any(other.opaque or among(path, other.paths) for other in self._lingering):
            return Cause.PERHAPS_OWN
        just_after = self._changed_at(path) - good.time < _CLIENT_HOOK_SECONDS
        if just_after and good.reason == history.AFTER_A_CALL and client_has_hooks(self.repo):
            return Cause.PERHAPS_OWN
        return Cause.OTHER

    def _record(self, finding: Finding, status: Status, ledger: Ledger) -> bool:
        """True if the session has lost a version, and has not been told."""
        path, stamp, content, good, cause = finding
        uncommitted, watch = path in status.uncommitted, self.watched.get(path)
        is_lost = good is not None and good.standing is Standing.LOST
        if good and watch and cause is Cause.OTHER:
            if stamp != watch.stamp and content.mode:
                with suppress(NotKeptError):
                    ledger.add(path, content, Standing.SUSPECT, "not by the session")
            if not is_lost:
                ledger.mark(good, Standing.LOST)
            ledger.watch(path, Watch(stamp, status.head, good.id))
            return not is_lost
        if good and cause is Cause.PERHAPS_OWN:
            if good.reason != history.BETWEEN_CALLS and not is_lost:
                ledger.mark(good, Standing.OVERTAKEN)
        elif good and cause is Cause.NONE:
            ledger.mark(good, Standing.GOOD if uncommitted else Standing.COMMITTED)
        elif good and cause is Cause.COMMIT and not is_lost:
            ledger.mark(good, Standing.COMMITTED)
        elif good and not uncommitted and not is_lost:
            ledger.mark(good, Standing.DISCARDED)
        if not uncommitted:
            ledger.watch(path, None)
        elif good and cause is Cause.NONE:
            ledger.watch(path, Watch(stamp, status.head, good.id))
        elif cause is Cause.COMMIT:
            ledger.watch(path, None)  # Whose the newer change is, the next call will show.
        else:
            reason = history.BETWEEN_CALLS if cause is Cause.PERHAPS_OWN else history.AFTER_A_CALL
            version = ledger.add(path, content, Standing.GOOD, reason)
            ledger.watch(path, Watch(stamp, status.head, version))
        return False


def say_once(repo: Repo, caller: Caller, topic: str, text: str) -> None:
    """The mark is a file, since the trouble may well be with the history itself."""
    mark = repo.state_dir / "said" / hashlib.sha256(ascii((caller.key, topic)).encode()).hexdigest()
    if not mark.exists():
        notices.post(repo, caller, f"remit: {text}")
        mark.parent.mkdir(exist_ok=True)
        mark.touch()


def _alarm(paths: list[str], repo: Repo) -> str:
    targets = paths if len(paths) <= _NAMED_IN_A_COMMAND else [os.path.commonpath(paths)]
    # In full, so that the command works wherever the session's shell stands.
    command = command_line(["remit", "restore", *(str(repo.root / path) for path in targets)])
    return (
        f"remit: {count(len(paths), 'file')} with your uncommitted work changed, and no call of "
        f"yours accounts for it ({some_of(paths)}). Your version is kept. Someone may have meant "
        f"the change, so look first, by adding --diff.\nTo bring your version back: {command}"
    )
