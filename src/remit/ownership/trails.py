"""Following the files of lines that match nothing now, from where they were to where they are."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from remit.errors import BrokenFileError
from remit.ownership.allowlist import Line
from remit.ownership.births import Birth, births
from remit.ownership.history import UNCOMMITTED, History
from remit.ownership.listing import Listing
from remit.ownership.partition import parse
from remit.ownership.settings import FILE, parse_settings


@dataclass
class Trail:
    line: Line
    left: dict[str, int]
    """Each file that the line once matched, and the step in which it left."""
    moved: dict[str, str] = field(default_factory=dict)
    """Where those of them are that still exist."""


def trails(history: History, lines: Sequence[Line]) -> dict[Line, Trail]:
    """A trail for each line that lost a file in its own lifetime."""
    repo = history.repo
    gone = Listing(history.removals, repo.folds_case)
    found = [
        Trail(line, left)
        for line in lines
        if (left := {path: history.removals[path][0] for path in gone.matching(line)})
    ]
    _forget_what_came_before(history, found)
    _follow(history, found)
    # A file that git was only told to forget is still the line's.
    deleted = {path for trail in found for path in trail.left.keys() - trail.moved.keys()}
    ignored = _ignored(history, deleted)
    return {trail.line: trail for trail in found if trail.left and not ignored & trail.left.keys()}


def _ignored(history: History, paths: set[str]) -> set[str]:
    root = history.repo.root
    # Git will not answer for a path beyond a symlink.
    folders = {root / os.path.dirname(path) for path in paths}
    plain = {folder for folder in folders if folder.resolve() == folder}
    asked = [path for path in paths if root / os.path.dirname(path) in plain]
    return history.repo.git.ignored(asked) if asked else set()


def _forget_what_came_before(history: History, found: Sequence[Trail]) -> None:
    """Unless remit wrote it, a line is as old as its unbroken run of commits, or as its file."""
    steps = {step for trail in found for step in trail.left.values()} - {UNCOMMITTED}
    if not steps:
        return
    edits, times = history.ownership_edits(), history.times(steps)
    last = max(steps)
    # Version N is the file as step N left it. The newest is HEAD's.
    wanted = [
        (file, step)
        for file in {trail.line.file for trail in found}
        for step in sorted({1, *(edit + 1 for edit in edits[file] if edit < last)})
    ]
    names = [f"{history.commits[step - 1]}:{file}" for file, step in wanted]
    versions = defaultdict(list)
    for (file, step), content in zip(wanted, history.repo.git.read_objects(names), strict=True):
        versions[file].append((step, content or b""))
    written = {file: births(history.repo, file) for file in versions}
    for trail in found:
        line = trail.line
        lacking = (step for step, content in versions[line.file] if not _has(content, line))
        absent = next(lacking, last + 1)
        saved = (history.repo.root / line.file).stat().st_mtime
        birth = written[line.file].get(line.text, Birth(saved))
        lived = {UNCOMMITTED}
        for step in set(trail.left.values()) - lived:
            known = history.came_after(step, birth.head)
            if known or (known is None and (step < absent or birth.saved < times[step])):
                lived.add(step)
        trail.left = {path: step for path, step in trail.left.items() if step in lived}


def _has(content: bytes, line: Line) -> bool:
    with suppress(BrokenFileError):
        if line.file == FILE:
            settings = parse_settings(content, False)
            lines = settings.shared.lines + settings.generated.lines
        else:
            lines = parse(os.path.basename(line.file), content, False).lines
        return any(each.text == line.text for each in lines)
    return os.fsencode(line.text) in content


def _follow(history: History, found: Sequence[Trail]) -> None:
    """Each round takes every file one rename further, with one git call for all of them."""
    travelling: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for index, trail in enumerate(found):
        for path, step in trail.left.items():
            travelling[index, step][path] = path
    while travelling:
        arrivals = history.arrivals({step for _, step in travelling})
        groups, travelling = travelling, defaultdict(dict)
        for (index, step), origins in groups.items():
            for old, new in arrivals[step].follow(origins).items():
                later = [each for each in history.removals.get(new, ()) if each < step]
                if later:
                    travelling[index, max(later)][new] = origins[old]
                elif os.path.lexists(history.repo.root / new):
                    found[index].moved[origins[old]] = new
