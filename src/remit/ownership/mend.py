"""Rewriting stale lines, so that each follows its files and the partition stays disjoint."""

import codecs
import json
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import msgspec

from remit import files
from remit.errors import RemitError
from remit.ownership.allowlist import Allowlist, Line, literal_pattern
from remit.ownership.assign import editing_lock
from remit.ownership.births import recording
from remit.ownership.check import describe, overlaps_in
from remit.ownership.guard_files import is_guard_file
from remit.ownership.overlap import Overlap
from remit.ownership.partition import Partition
from remit.ownership.settings import FILE, parse_settings
from remit.ownership.shapes import Shape
from remit.ownership.stale import Stale, Survey, moved_to, survey
from remit.repo import Repo
from remit.text import some_of


@dataclass
class Edit:
    """What takes the place of one line."""

    allowlist: Allowlist
    line: Line
    whole: list[str]
    """The line itself, at its new places."""
    arrivals: Sequence[str] = ()
    """Its files, where they are now. Each that `whole` misses gets a line of its own."""
    stays: bool = False
    """A carve-out stays as well where a peer still claims the old place."""
    needless: set[str] = field(default_factory=set)
    ceded: dict[str, str] = field(default_factory=dict)
    """The files that now lie in a peer's remit, and that peer."""

    @property
    def singles(self) -> dict[str, str]:
        whole = Allowlist.of("", "", enumerate(self.whole), folds_case=self.allowlist.folds_case)
        return {
            "!" * (not self.line.includes) + literal_pattern(path): path
            for path in self.arrivals
            if not (whole.deciding_line(path) or path in self.ceded or path in self.needless)
        }

    @property
    def texts(self) -> list[str]:
        return [*[self.line.text] * self.stays, *self.whole, *self.singles]

    def __str__(self) -> str:
        outcome = f"is now {some_of(self.texts, 10)}" if self.texts else "is removed"
        by_peer = defaultdict(list)
        for path, peer in self.ceded.items():
            by_peer[peer].append(path)
        left = (f"; {peer} owns {some_of(paths)} now" for peer, paths in by_peer.items())
        return f"{self.line} {outcome}{''.join(left)}"


def mend(repo: Repo) -> list[Edit]:
    """Rewrite every stale line, in all files or in none."""
    with editing_lock(repo):
        partition = Partition.load(repo)
        found = survey(repo, partition.pattern_lists)
        edits = [*map(_edit_for, found.stale), *_carried_along(found)]
        if not edits:
            return []
        _settle(repo, list(partition.allowlists.values()), edits)
        contents, edited = {}, {edit.line.file for edit in edits}
        for file in edited:
            path = (repo.main_root / file).resolve()
            own = [edit for edit in edits if edit.line.file == file]
            old = path.read_bytes()
            contents[path] = old, (_rewrite_settings if file == FILE else _rewrite)(old, own)
        with recording(repo, edited), ExitStack() as undo:
            for path, (old, new) in contents.items():
                files.replace(path, new)
                undo.callback(files.replace, path, old)
            undo.pop_all()
        return edits


def _edit_for(stale: Stale) -> Edit:
    allowlist, line = stale.allowlist, stale.line
    depth = len(Shape(line).anchor)
    whole = [moved_to(line, folder, depth) for folder in stale.folders]
    arrivals = sorted(
        new
        for old, new in stale.moved.items()
        if allowlist.matches(old) == line.includes and not is_guard_file(new, allowlist.folds_case)
    )
    return Edit(allowlist, line, whole, arrivals)


def _carried_along(found: Survey) -> list[Edit]:
    """A carve-out that has no file to follow goes where the folder around it went."""
    edits: list[Edit] = []
    for stale in found.stale:
        home = Shape(stale.line).anchor
        taken = {each.line for each in found.stale} | {edit.line for edit in edits}
        for line in stale.allowlist.lines if stale.line.includes and stale.folders else ():
            if not line.includes and line not in taken and Shape(line).anchor[: len(home)] == home:
                whole = [moved_to(line, folder, len(home)) for folder in stale.folders]
                edits.append(Edit(stale.allowlist, line, whole, stays=line not in found.unmatched))
    return edits


def _settle(repo: Repo, allowlists: Sequence[Allowlist], edits: Sequence[Edit]) -> None:
    """Narrow the edits until they make no overlap that was not there before."""
    by_line = {(edit.line.file, edit.line.number): edit for edit in edits}
    known = set(map(_identity, overlaps_in(repo, allowlists)))
    while True:
        for edit in edits:
            edit.needless.clear()
        for edit in edits:
            _drop_needless(edit, by_line)
        after = [_edited(allowlist, by_line) for allowlist in allowlists]
        made = [each for each in overlaps_in(repo, after) if _identity(each) not in known]
        if not made:
            return
        if not sum(_give_way(overlap, by_line) for overlap in made):
            advice = "Nothing was changed. Edit these lines by hand."
            raise RemitError("\n".join([*map(describe, made), advice]))


def _identity(overlap: Overlap) -> tuple[tuple[str, str], ...]:
    return tuple((line.file, line.text) for line in overlap.lines)


def _edited(allowlist: Allowlist, edits: Mapping[tuple[str, int], Edit]) -> Allowlist:
    """New lines bear the number of the line that they replace."""
    lines: list[Line] = []
    for line in allowlist.lines:
        edit = edits.get((line.file, line.number))
        if edit and edit.line == line:
            numbered = ((line.number, text) for text in edit.texts)
            lines += Allowlist.of("", line.file, numbered, folds_case=allowlist.folds_case).lines
        else:
            lines.append(line)
    return Allowlist(allowlist.name, tuple(lines), allowlist.folds_case)


def _drop_needless(edit: Edit, edits: Mapping[tuple[str, int], Edit]) -> None:
    """Add no line that says what the allowlist's other lines say."""
    others = tuple(line for line in edit.allowlist.lines if line != edit.line)
    rest = _edited(Allowlist("", others, edit.allowlist.folds_case), edits)
    edit.needless = {path for path in edit.arrivals if rest.matches(path) == edit.line.includes}
    written = {line.text for line in rest.lines}
    if edit.needless.issuperset(edit.arrivals) and written.issuperset(edit.whole):
        edit.whole = []


def _give_way(overlap: Overlap, edits: Mapping[tuple[str, int], Edit]) -> bool:
    """Keep a carve-out, or else narrow a folder to its files, or else leave a file to its owner."""
    for edit in edits.values():
        carve_out = not edit.line.includes and edit.allowlist.name in overlap.sessions
        if carve_out and not edit.stays and edit.line.matches(overlap.example):
            edit.stays = True
            return True
    sides = [
        (edits[line.file, line.number], line, peer)
        for line, peer in zip(overlap.lines, reversed(overlap.sessions), strict=True)
        if (line.file, line.number) in edits
    ]
    for edit, line, _ in sides:
        if line.text in edit.whole:
            edit.whole.remove(line.text)
            return True
    for edit, line, peer in sides:
        for path in edit.arrivals:
            if path not in edit.ceded and literal_pattern(path) == line.text:
                edit.ceded[path] = peer
                return True
    return False


def _rewrite(content: bytes, edits: Sequence[Edit]) -> bytes:
    mark = codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8)
    rows = content.removeprefix(mark).splitlines(keepends=True)
    usual_end = rows[0][len(rows[0].rstrip(b"\r\n")) :] or b"\n"
    for edit in edits:
        row = rows[edit.line.number - 1]
        end = row[len(row.rstrip(b"\r\n")) :]
        texts = [os.fsencode(text) for text in edit.texts]
        rows[edit.line.number - 1] = (end or usual_end).join(texts) + end if texts else b""
    return mark + b"".join(rows)


def _rewrite_settings(content: bytes, edits: Sequence[Edit]) -> bytes:
    """Change only the strings themselves, and let the parser confirm that nothing else changed."""
    text, before = content.decode(), parse_settings(content, False).options
    new = {edit.line.text: edit.texts for edit in edits}
    string = r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'"""

    def item(found: re.Match[str]) -> str:
        texts = new.get(tomllib.loads(f"x = {found[1]}")["x"].strip()) if found[1] else None
        if texts is None:
            return found[0]
        written = ", ".join(json.dumps(each, ensure_ascii=False) for each in texts)
        return written + found[2] if texts else ""

    def array(found: re.Match[str]) -> str:
        return re.sub(rf"#.*|({string})((?:\s*,[ \t]*)?)", item, found[0])

    arrays = rf"""(?m)^\ufeff?[ \t]*(?:shared|generated)\s*=\s*\[(?:{string}|#.*|[\s,])*+\]"""
    rewritten = re.sub(arrays, array, text).encode()
    expected = {
        key: [each for old in getattr(before, key) for each in new.get(old.strip(), [old])]
        for key in ("shared", "generated")
    }
    if parse_settings(rewritten, False).options != msgspec.structs.replace(before, **expected):
        lines = "\n".join(str(edit.line) for edit in edits)
        raise RemitError(f"{lines}\nNothing was changed. Edit these stale patterns by hand.")
    return rewritten
