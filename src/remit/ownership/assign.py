"""Editing allowlists, so that the partition stays disjoint and the user's other lines stay put."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock

from remit import files
from remit.errors import BrokenFileError, RemitError, UsageError
from remit.ownership.allowlist import Allowlist, Line
from remit.ownership.births import recording
from remit.ownership.check import describe, overlaps_in
from remit.ownership.overlap import find_overlaps
from remit.ownership.partition import SUFFIX, Partition, file_of, parse, unknown_session
from remit.repo import Repo
from remit.text import quote

_SESSION_NAME = re.compile(r"\w[\w.-]{0,63}")


def assign(repo: Repo, session: str, patterns: Sequence[str]) -> list[str]:
    """Add patterns to a session's allowlist. Returns those that it did not have yet."""
    with _editing(repo, session) as draft:
        return [pattern for pattern in patterns if draft.add(pattern)]


def unassign(repo: Repo, session: str, patterns: Sequence[str]) -> None:
    """Delete the lines that give these paths, and carve them out of any broader line."""
    with _editing(repo, session) as draft:
        if not draft.path.exists():
            raise RemitError(unknown_session(repo, session))
        for pattern in patterns:
            if not draft.withdraw(pattern):
                raise RemitError(f"{session} does not have {pattern}; nothing was changed")


def dissolve(repo: Repo, session: str) -> str:
    """Delete a session's allowlist, even a broken one. Returns what it said."""
    with editing_lock(repo):
        path = repo.main_root / file_of(session)
        if "/" in session or not os.path.lexists(path):
            raise RemitError(unknown_session(repo, session))
        content = path.read_text(errors="replace") if path.exists() else ""
        path.unlink()
        return content


class _Draft:
    """An allowlist being edited, as lines of bytes with their own line ends."""

    def __init__(self, repo: Repo, session: str) -> None:
        self.session, self.folds_case = session, repo.folds_case
        self.path = repo.main_root / file_of(session)
        self.rows = self.path.read_bytes().splitlines(keepends=True) if self.path.exists() else []

    @property
    def allowlist(self) -> Allowlist:
        return parse(self.session + SUFFIX, b"".join(self.rows), self.folds_case)

    def add(self, pattern: str) -> bool:
        new = self._compile(pattern)
        for line in reversed(self.allowlist.lines):
            if line.includes != new.includes:
                break
            if line.expression == new.expression:
                return False
        line_end = b"\r\n" if self.rows and self.rows[0].endswith(b"\r\n") else b"\n"
        if self.rows and not self.rows[-1].endswith((b"\n", b"\r")):
            self.rows[-1] += line_end
        self.rows.append(os.fsencode(pattern) + line_end)
        return True

    def withdraw(self, pattern: str) -> bool:
        target = self._compile(pattern)
        doomed = {line.number for line in self.allowlist.lines if _lies_within(line, target)}
        self.rows = [row for number, row in enumerate(self.rows, 1) if number not in doomed]
        rest = [self.allowlist, Allowlist("", (target,), self.folds_case)]
        carved = target.includes and bool(find_overlaps(rest)) and self.add(f"!{pattern}")
        return carved or bool(doomed)

    def _compile(self, pattern: str) -> Line:
        try:
            [line] = Allowlist.parse("", "", pattern, folds_case=self.folds_case).lines
        except BrokenFileError as error:
            raise UsageError(error.problem) from None
        except ValueError:
            raise UsageError(f"{quote(pattern)} is not one pattern") from None
        return line


def _lies_within(line: Line, target: Line) -> bool:
    """Whether `line` is `target` in any spelling, or names something beneath it."""
    if target.includes != line.includes:
        return False
    beneath = target.pattern.startswith("/") and "/" in line.pattern.rstrip("/")
    return line.expression == target.expression or (
        beneath and f"/{line.pattern.strip('/')}/".startswith(target.pattern.rstrip("/") + "/")
    )


@contextmanager
def _editing(repo: Repo, session: str) -> Iterator[_Draft]:
    with editing_lock(repo):
        before = Partition.load(repo).allowlists
        draft = _Draft(repo, check_name(session))
        yield draft
        after = {**before, session: draft.allowlist}
        # An overlap that was there already must not block the edit that starts to mend it.
        known = {
            tuple(line.text for line in overlap.lines)
            for overlap in overlaps_in(repo, before.values(), involving=session)
        }
        made = [
            describe(overlap)
            for overlap in overlaps_in(repo, after.values(), involving=session)
            if tuple(line.text for line in overlap.lines) not in known
        ]
        if made:
            advice = "Nothing was changed. Narrow the path, or free it first with `remit unassign`."
            raise RemitError("\n".join([*made, advice]))
        with recording(repo, [file_of(session)]):
            files.replace(draft.path.resolve(), b"".join(draft.rows))


def editing_lock(repo: Repo) -> FileLock:
    return FileLock(repo.state_dir / "ownership.lock")


def check_name(session: str) -> str:
    if not _SESSION_NAME.fullmatch(session):
        allowed = "up to 64 letters, digits, `-`, `_` and `.`"
        raise UsageError(f"{quote(session)} cannot name a session: use {allowed}")
    return session
