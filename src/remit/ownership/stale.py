"""Lines whose files have been moved or deleted."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from remit.git import Change
from remit.ownership.allowlist import Allowlist, Line, literal_pattern
from remit.ownership.history import History
from remit.ownership.listing import Listing
from remit.ownership.shapes import Shape
from remit.ownership.trails import Trail, trails
from remit.repo import Repo
from remit.text import count, some_of

_LEFTOVERS = frozenset({"__pycache__", "node_modules", "build", "dist", "target"})
_GLANCE = 200
_STATUS = (
    *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
    *("--ignored=matching", "--ignore-submodules=dirty"),
)


@dataclass(frozen=True)
class Stale:
    allowlist: Allowlist
    line: Line
    moved: Mapping[str, str]
    deleted: Sequence[str]
    folders: Sequence[str]
    """New folders that hold nothing from elsewhere, so that the line can move there whole."""

    @property
    def places(self) -> list[str]:
        """Where the files went: those folders, and each file that is in none of them."""
        folders = tuple(f"{folder}/" for folder in self.folders)
        return [
            *folders,
            *sorted(new for new in self.moved.values() if not new.startswith(folders)),
        ]

    def __str__(self) -> str:
        fates = [f"{count(len(self.moved), 'file')} moved to {some_of(self.places)}"] * bool(
            self.moved
        )
        if self.deleted:
            fates.append(f"{count(len(self.deleted), 'file')} deleted ({some_of(self.deleted)})")
        return f"{self.line} is stale: {'; '.join(fates)}"


@dataclass(frozen=True)
class Survey:
    stale: list[Stale] = field(default_factory=list)
    unmatched: list[Line] = field(default_factory=list)
    """Lines that match no file, and have lost none that matters."""


def survey(repo: Repo, allowlists: Sequence[Allowlist], *, recent_only: bool = False) -> Survey:
    """Judged in the main working tree, which is the one that the allowlists describe."""
    repo = Repo.find(repo.main_root, repo.env)
    git, root = repo.git, f"{repo.root}/"
    # The tag S marks a file that a sparse checkout leaves out.
    entries = git.records("ls-files", "-z", "-t")
    sparse = {entry[2:] for entry in entries if entry[0] == "S"}
    tracked = Listing([entry[2:] for entry in entries], repo.folds_case)

    def is_there(path: str) -> bool:
        return path in sparse or os.path.lexists(root + path)

    owner = {line: allowlist for allowlist in allowlists for line in allowlist.lines}
    unmet = (line for line in owner if not any(map(is_there, tracked.matching(line))))
    if not (first := next(unmet, None)):
        return Survey()
    with ThreadPoolExecutor() as pool:
        status = pool.submit(git.records, *_STATUS)
        past = pool.submit(History, repo, recent_only=recent_only)
        idle = [first, *unmet]
    history = past.result()
    changes = [Change(row[3:], row[0], row[1]) for row in status.result()]
    history.add_uncommitted(changes)
    new = [change.path.rstrip("/") for change in changes if change.index == "?"]
    untracked = Listing(new, repo.folds_case)
    idle = [line for line in idle if not any(untracked.matching(line))]
    found = trails(history, idle)
    stale = _judge(history, owner, list(found.values()))
    ignored = Listing([change.path for change in changes if change.index == "!"], repo.folds_case)
    reported = {each.line for each in stale}
    quiet = (line for line in idle if line not in reported and not any(ignored.matching(line)))
    return Survey(stale, [line for line in quiet if not _names_something(root, line)])


def explanation(repo: Repo, allowlist: Allowlist, path: str) -> str | None:
    """A sentence for the refusal of `path`, if a stale line of `allowlist` is its cause."""
    try:
        lines = (line for line in allowlist.lines if line.includes)
        suspects = {line for line in lines if not _alive_at_a_glance(repo, line)}
        if not suspects:
            return None
        path = path.rstrip("/")
        for stale in survey(repo, [allowlist], recent_only=True).stale:
            if stale.line in suspects and _leads_to(repo, stale, path):
                return (
                    f"{stale.line} is stale: its files moved to {some_of(stale.places)}. "
                    "Ask the user to run `remit check --fix` in another terminal."
                )
    except Exception:  # The refusal stands without its explanation.
        return None
    return None


def moved_to(line: Line, folder: str, depth: int) -> str:
    """The line's text, with `folder` in place of its first `depth` names."""
    text = line.text.removeprefix("!")
    while text.startswith(("./", "/")):
        text = text.partition("/")[2]
    return "!" * (not line.includes) + "/".join([literal_pattern(folder), *text.split("/")[depth:]])


def _leads_to(repo: Repo, stale: Stale, path: str) -> bool:
    depth = len(Shape(stale.line).anchor)
    texts = [moved_to(stale.line, folder, depth) for folder in stale.folders]
    successor = Allowlist.of("", "", enumerate(texts), folds_case=repo.folds_case)
    places = {repo.spelling(place.rstrip("/")) for place in (*stale.folders, *stale.moved.values())}
    return repo.spelling(path) in places or successor.matches(path)


def _judge(history: History, owner: Mapping[Line, Allowlist], found: list[Trail]) -> list[Stale]:
    """An idle carve-out is harmless, unless its files slip back in or their owner's line goes."""
    claimed = {path for trail in found if trail.line.includes for path in trail.left}
    found = [
        trail
        for trail in found
        if trail.line.includes
        or not claimed.isdisjoint(trail.left)
        or any(map(owner[trail.line].matches, trail.moved.values()))
    ]
    return [
        Stale(
            owner[trail.line],
            trail.line,
            trail.moved,
            sorted(trail.left.keys() - trail.moved.keys()),
            folders,
        )
        for trail, folders in zip(found, _new_folders(history, found), strict=True)
    ]


def _new_folders(history: History, found: Sequence[Trail]) -> list[list[str]]:
    """For each trail, the folders that took the place of the one in which its line starts."""
    candidates = [sorted(set(_counterparts(trail))) for trail in found]
    origins = {
        new: old
        for arrivals in history.arrivals(()).values()
        for old, new in arrivals.renamed.items()
        if old not in arrivals.empty
    }
    origins |= {new: old for trail in found for old, new in trail.moved.items()}
    arrived = sorted(origins)
    asked = [
        (index, folder, f"{history.commits[max(found[index].left.values())]}:{folder}")
        for index, folders in enumerate(candidates)
        for folder in folders
        if history.commits
    ]
    existed = history.repo.git.have_objects([name for *_, name in asked])
    for (index, folder, _), was_there in zip(asked, existed, strict=True):
        home = "/".join(Shape(found[index].line).anchor)
        inside = arrived[bisect_left(arrived, f"{folder}/") : bisect_left(arrived, f"{folder}0")]
        sources = (origins[new] for new in inside)
        own = (history.repo.is_within(old, home) or old.startswith(f"{folder}/") for old in sources)
        if was_there or not all(own):
            candidates[index].remove(folder)
    return [
        [each for each in folders if not each.startswith(tuple(f"{other}/" for other in folders))]
        for folders in candidates
    ]


def _counterparts(trail: Trail) -> Iterator[str]:
    depth = len(Shape(trail.line).anchor)
    for old, new in trail.moved.items():
        beneath, names = old.split("/")[depth:], new.split("/")
        cut = len(names) - len(beneath)
        if depth and beneath and cut > 0 and names[cut:-1] == beneath[:-1]:
            yield "/".join(names[:cut])


def _names_something(root: str, line: Line) -> bool:
    """Git lists an ignored folder as a whole, and a line may name a file deep inside it."""
    shape = Shape(line)
    return len(shape.anchor) == len(shape.parts) and os.path.lexists(root + "/".join(shape.anchor))


def _alive_at_a_glance(repo: Repo, line: Line) -> bool:
    """Whether the line plainly has a file, judged without git."""
    start = repo.main_root.joinpath(*Shape(line).anchor)
    if start.is_file():
        return True
    paths = (os.path.relpath(path, repo.main_root) for path in islice(_walk(str(start)), _GLANCE))
    return any(line.matches(repo.spelling(path)) for path in paths)


def _walk(start: str) -> Iterator[str]:
    """Files, less those that tools tend to leave behind."""
    for folder, folders, names in islice(os.walk(start), _GLANCE):
        folders[:] = [name for name in folders if name not in _LEFTOVERS and name[0] != "."]
        kept = (name for name in names if name[0] != "." and not name.endswith((".pyc", ".o")))
        yield from (os.path.join(folder, name) for name in kept)
