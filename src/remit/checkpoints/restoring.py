"""Choosing a version, and putting it back."""

import os
import stat
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from remit import files
from remit.checkpoints import history, objects
from remit.checkpoints.evidence import Status
from remit.checkpoints.history import Standing, Version
from remit.checkpoints.objects import Content
from remit.checkpoints.reach import among
from remit.errors import RemitError
from remit.identity import Caller
from remit.repo import Repo
from remit.text import printable


class Step(NamedTuple):
    version: Version
    wanted: Content
    present: Content


def by_file(versions: Iterable[Version]) -> dict[str, list[Version]]:
    grouped: dict[str, list[Version]] = {}
    for version in versions:
        grouped.setdefault(version.path, []).append(version)
    return grouped


def last_good(repo: Repo, versions: Sequence[Version], *, named: bool) -> Version | None:
    """The version that one file should go back to, if any. Its versions come newest first.

    Only a file that is `named`, and not merely in a folder, gets back what its session gave up.
    """
    good = [version for version in versions if version.was_good]
    if not good:
        return None
    latest, present = good[0], objects.on_disk(repo, good[0].path)
    if not latest.holds(present):
        if latest.standing in (Standing.GOOD, Standing.LOST):
            return latest
        if named and latest.standing is Standing.DISCARDED:
            return latest
        if named and latest.path in Status.of(repo, [latest.path]).uncommitted:
            return latest
    if latest.reason == history.RESTORED or not (named or latest.standing is Standing.GOOD):
        return None
    if named and latest.reason == history.BETWEEN_CALLS:
        return next((it for it in good if it.reason != history.BETWEEN_CALLS), None)
    # The session may have gone on working on top of what replaced its version.
    lost = (version for version in good if version.standing is Standing.LOST)
    deleted = (version for version in good if named and version.mode and not present.mode)
    return next(lost, None) or next(deleted, None)


def replaced(versions: Sequence[Version]) -> Version | None:
    """What one file was before it was last restored."""
    return next((version for version in versions if version.standing is Standing.REPLACED), None)


def plan(repo: Repo, versions: Sequence[Version]) -> list[Step]:
    """Leaves out a file that already is as wanted."""
    oids = [version.oid for version in versions if version.oid]
    blobs = dict(zip(oids, objects.read(repo, oids) if oids else [], strict=False))
    steps = []
    for version in versions:
        wanted = Content(version.mode, blobs.get(version.oid) or b"")
        if not version.holds(wanted):
            raise RemitError(f"version {version.id} of {printable(version.path)} is damaged")
        if (present := objects.on_disk(repo, version.path)) != wanted:
            steps.append(Step(version, wanted, present))
    return steps


def restore(repo: Repo, caller: Caller, steps: Sequence[Step]) -> None:
    """What is there now is kept first, so that nothing is written unless it can be undone."""
    for step in steps:
        _require_room(repo, step)
    ignored = Status.of(repo, [step.version.path for step in steps]).ignored
    with history.ledger(repo, caller) as ledger:
        for version, _, present in steps:
            if present.mode and among(version.path, ignored):
                path = printable(version.path)
                raise RemitError(f"{path} is now ignored, so it cannot be kept; move it away first")
            ledger.add(version.path, present, Standing.REPLACED, "before a restore")
    for version, wanted, _ in steps:
        good = history.last_good(repo, version.path)
        with history.ledger(repo, caller) as ledger:
            if version.standing is Standing.LOST:
                ledger.mark(version, Standing.EARLIER)
            if version.was_good:
                ledger.add(version.path, wanted, Standing.GOOD, history.RESTORED)
            elif good:
                # Undoing a restore, or going back to what did the damage, does not make that good.
                ledger.mark(good, Standing.LOST)
            _put(repo.root / version.path, wanted)


def diff(repo: Repo, step: Step) -> bytes:
    """What a restore would change, as git shows it."""
    with tempfile.TemporaryDirectory(dir=repo.env.get("TMPDIR")) as folder:
        sides = []
        for side, content in ("a", step.present), ("b", step.wanted):
            _put(Path(folder, side, step.version.path), content)
            sides.append(f"{side}/{step.version.path}" if content.mode else os.devnull)
        options = ["--no-index", "--no-prefix", "--no-ext-diff", "--no-textconv", "--no-color"]
        return repo.git.at(folder).attempt("diff", *options, "--", *sides).stdout


def _require_room(repo: Repo, step: Step) -> None:
    path = step.version.path
    blocked = os.path.lexists(repo.root / path) and not step.present.mode
    parents = (repo.root / parent for parent in Path(path).parents)
    if blocked or objects.is_behind_link(repo, path) or any(map(Path.is_file, parents)):
        raise RemitError(
            f"a folder, file or link is in the way of {printable(path)}; move it first"
        )


def _put(file: Path, content: Content) -> None:
    if stat.S_ISREG(content.mode):
        files.replace(file, content.data, stat.S_IMODE(content.mode))
        return
    with suppress(FileNotFoundError):
        file.unlink()
    if content.mode:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(os.fsdecode(content.data))
