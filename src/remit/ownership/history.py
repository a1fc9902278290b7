"""What git shows of files that are gone: when each left, and where it went."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from remit.git import Change, literal, nul_separated
from remit.repo import OWNERSHIP, Repo

RECENT_COMMITS = 200
"""These are read one by one. All older ones are read in OLDER_STEPS strides."""
OLDER_STEPS = 50
UNCOMMITTED = 0
"""The number of the step from HEAD to the disk. Higher numbers are older."""

_RAW = ("--raw", "-z", "--no-abbrev")
_RENAMES = (*_RAW, "-M", "-l1000", "--diff-filter=AR")
_EMPTY_BLOBS = ("e69de29bb2d1d6434b8b", "473a0f4c3be8a93681a2")  # In SHA-1 and in SHA-256.
_LIKELY_MOVES = 8


@dataclass
class Arrivals:
    """The files that one step added, and those of them that git takes for renamed."""

    added: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)
    empty: set[str] = field(default_factory=set)
    """Git pairs any empty file with any other, so these renames prove little."""

    def note(self, summary: str, paths: Sequence[str]) -> None:
        self.added.add(paths[-1])
        if len(paths) == 2:
            self.renamed[paths[0]] = paths[1]
            if summary.split()[2].startswith(_EMPTY_BLOBS):
                self.empty.add(paths[0])

    def follow(self, files: Collection[str]) -> dict[str, str]:
        """Where files that left together went. One that was rewritten goes with its folder."""
        telling = [file for file in files if file not in self.empty] or files
        pairs = {file: self.renamed[file] for file in telling if file in self.renamed}
        moves = Counter(_differing_starts(*pair) for pair in pairs.items())
        outcomes = [
            {
                file: target
                for file in files
                if file.startswith(old) and (target := new + file[len(old) :]) in self.added
            }
            for (old, new), _ in moves.most_common(_LIKELY_MOVES)
        ]
        for outcome in sorted(outcomes, key=len):
            pairs |= outcome
        return pairs


class History:
    """The first-parent history of HEAD, as steps. Step N leads from commit N to commit N - 1."""

    def __init__(self, repo: Repo, *, recent_only: bool = False) -> None:
        self.repo = repo
        limit = [f"--max-count={RECENT_COMMITS}"] * recent_only
        line = repo.git.run("rev-list", "--first-parent", *limit, "--ignore-missing", "HEAD", "--")
        commits = line.split()
        self._depth = {commit: depth for depth, commit in enumerate(commits)}
        older = commits[RECENT_COMMITS:]
        self.commits = commits[:RECENT_COMMITS] + older[:: -(len(older) // OLDER_STEPS + 1)][::-1]
        self.removals: dict[str, list[int]] = defaultdict(list)
        """The steps that removed each path, newest first."""
        self._arrivals: dict[int, Arrivals] = {}
        self._uncommitted: Sequence[Change] = ()
        for step, _, [path] in self._changes(self._steps, "--no-renames", "--diff-filter=D"):
            self.removals[path].append(step)

    def add_uncommitted(self, changes: Sequence[Change]) -> None:
        self._uncommitted = changes
        for change in changes:
            if "D" in (change.index, change.tree):
                self.removals[change.path].insert(0, UNCOMMITTED)

    def arrivals(self, steps: Collection[int]) -> dict[int, Arrivals]:
        """Finding renames is slow, so it is done only for the steps that matter."""
        wanted = set(steps) - self._arrivals.keys()
        self._arrivals |= {step: Arrivals() for step in wanted}
        if UNCOMMITTED in wanted:
            self._arrivals[UNCOMMITTED] = self._uncommitted_arrivals()
        for step, summary, paths in self._changes(wanted - {UNCOMMITTED}, *_RENAMES):
            self._arrivals[step].note(summary, paths)
        return self._arrivals

    def came_after(self, step: int, commit: str | None) -> bool | None:
        """Whether `step` is newer than `commit`. None if that is not in this history."""
        if commit not in self._depth:
            return None
        return self._depth[self.commits[step - 1]] < self._depth[commit]

    def ownership_edits(self) -> dict[str, list[int]]:
        """The steps that changed each file in `ownership/`, newest first."""
        edits = defaultdict(list)
        for step, _, [path] in self._changes(self._steps, "--no-renames", "--", OWNERSHIP):
            edits[path].append(step)
        return edits

    def times(self, steps: Collection[int]) -> dict[int, float]:
        """When each step was committed. A loose object tells the fraction of the second too."""
        commits = {self.commits[step - 1]: step for step in steps}
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        rows = self.repo.git.run("rev-list", "--no-walk", "--timestamp", "--stdin", stdin=asked)
        times = {}
        for second, commit in map(str.split, rows.splitlines()):
            loose = self.repo.common_dir / "objects" / commit[:2] / commit[2:]
            written = loose.stat().st_mtime if loose.exists() else 0
            times[commits[commit]] = written if 0 <= written - int(second) < 2 else int(second)
        return times

    @property
    def _steps(self) -> range:
        return range(1, len(self.commits))

    def _changes(self, steps: Iterable[int], *options: str) -> Iterator[tuple[int, str, list[str]]]:
        ends = list(pairwise(self.commits))
        step_to = {ends[step - 1][0]: step for step in steps}
        asked = "".join(f"{' '.join(ends[step - 1])}\n" for step in step_to.values()).encode()
        if asked:
            records = self.repo.git.records(
                "diff-tree", "--stdin", "-r", *_RAW, *options, stdin=asked
            )
            for commit, summary, paths in _parse(records):
                yield step_to[commit], summary, paths

    def _uncommitted_arrivals(self) -> Arrivals:
        git, staged = self.repo.git, Arrivals()
        # The entries of files that are gone, as `update-index` reads them.
        gone: dict[str, str] = {}
        options = ["--cached", *_RENAMES, "--diff-filter=ARD", "HEAD", "--"]
        records = git.records("diff-index", *options) if self.commits else []
        for _, summary, paths in _parse(records):
            mode, _, blob, _, kind = summary[1:].split()
            if kind == "D":
                gone[paths[0]] = f"{mode} {blob} 0"
            else:
                staged.note(summary, paths)
        if missing := {change.path for change in self._uncommitted if change.tree == "D"}:
            gone |= {path: entry for path, entry in git.index_entries().items() if path in missing}
        new = [
            change.path
            for change in self._uncommitted
            if {change.index, change.tree} & {"?", "A"} and change.path not in gone
        ]
        unstaged = self._renames_on_disk(gone, new) if gone and new else Arrivals(set(new))
        onward = {old: unstaged.renamed.get(to, to) for old, to in staged.renamed.items()}
        added = (staged.added - missing) | unstaged.added
        return Arrivals(added, unstaged.renamed | onward, unstaged.empty | staged.empty)

    def _renames_on_disk(self, gone: Mapping[str, str], new: Sequence[str]) -> Arrivals:
        """Git finds no rename to an untracked file, so both ends go into an index of their own."""
        arrivals = Arrivals()
        with tempfile.TemporaryDirectory() as scratch:
            alternates = Path(scratch, "info", "alternates")
            alternates.parent.mkdir()
            alternates.write_bytes(os.fsencode(self.repo.common_dir / "objects"))
            git = (
                self.repo.git.with_env(GIT_INDEX_FILE=f"{scratch}/i", GIT_OBJECT_DIRECTORY=scratch)
                .without_hooks()
                .with_config("core.splitIndex", "false")
            )
            entries = nul_separated(f"{entry}\t{path}" for path, entry in gone.items())
            git.run("update-index", "-z", "--index-info", stdin=entries)
            options = [
                "--force",
                "--ignore-errors",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ]
            git.attempt("add", "--intent-to-add", *options, stdin=nul_separated(map(literal, new)))
            records = git.records("diff-files", "--ita-invisible-in-index", *_RENAMES)
        for _, summary, paths in _parse(records):
            arrivals.note(summary, paths)
        return arrivals


def _parse(records: Iterable[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each change in git's raw format: its commit, if one is named, its summary and its paths."""
    commit, rest = "", iter(records)
    for record in rest:
        if record.startswith(":"):
            yield commit, record, [next(rest) for _ in range(2 if " R" in record else 1)]
        else:
            commit = record


def _differing_starts(old: str, new: str) -> tuple[str, str]:
    """`src/a/` and `lib/` for `src/a/b/c.py` and `lib/b/c.py`."""
    before, after = old.split("/")[:-1], new.split("/")[:-1]
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    return "".join(f"{name}/" for name in before), "".join(f"{name}/" for name in after)
