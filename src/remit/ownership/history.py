"""What git shows of files that are gone: when each left, and where it went."""

import os
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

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
        for step, _, [path] in self._changes(self._steps, "--no-renames", "--diff-filter=D"):
            self.removals[path].append(step)

    def add_uncommitted(self, missing: Iterable[str]) -> None:
        """Take in the staged removals, and the files in the index that are `missing` on disk."""
        options = ["--cached", "--name-only", "-z", "--no-renames", "--diff-filter=D", "HEAD", "--"]
        staged = self.repo.git.records("diff-index", *options) if self.commits else []
        for path in {*staged, *missing}:
            self.removals[path].insert(0, UNCOMMITTED)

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
        """Git finds no rename to an untracked file, so announce those in a copy of the index."""
        staged, unstaged, overall = Arrivals(), Arrivals(), Arrivals()
        with tempfile.TemporaryDirectory() as scratch:
            alternates = Path(scratch, "info", "alternates")
            alternates.parent.mkdir()
            alternates.write_bytes(os.fsencode(self.repo.common_dir / "objects"))
            index = shutil.copy2(self.repo.git_dir / "index", scratch)
            git = self.repo.git.with_env(GIT_INDEX_FILE=str(index), GIT_OBJECT_DIRECTORY=scratch)
            git = git.with_config("core.hooksPath", os.devnull)
            git = git.with_config("core.splitIndex", "false")
            git.attempt("add", "--intent-to-add", "--ignore-removal", "--ignore-errors", ".")
            queries = [(unstaged, ["diff-files"])]
            if self.commits:
                queries += [(staged, ["diff-index", "--cached", "HEAD"])]
                queries += [(overall, ["diff-index", "HEAD"])]
            for arrivals, query in queries:
                records = git.records(*query, "--ita-invisible-in-index", *_RENAMES, "--")
                for _, summary, paths in _parse(records):
                    arrivals.note(summary, paths)
        onward = {old: unstaged.renamed.get(new, new) for old, new in staged.renamed.items()}
        return Arrivals(
            overall.added | unstaged.added,
            overall.renamed | unstaged.renamed | onward,
            overall.empty | unstaged.empty | staged.empty,
        )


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
