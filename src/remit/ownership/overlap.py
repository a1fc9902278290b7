"""The proof that no two allowlists match one path, whether or not that path exists yet.

In gitignore syntax any pattern may match a folder, so strictly `*.css` and `*.py` share
`x.css/y.py`. One rule sets such paths aside:

    A line that ends in a file's name stands for files. It is taken for a folder only where the
    other line itself spells out such a folder, as `/conf.d/a.ini` does against `/conf.d`.

A file's name is one with an extension (`*.css`, `README.md`, but not `v1.2` or `Shop.Billing`) or a
customary one (`Makefile`, `LICENSE`, `.gitignore`). Any other ending (`/src/billing`, `docs`,
`/src/*`) may be a file or a folder. The rule reads only the patterns, so every clone gets the same
answer, and it never sets aside a file that both lines name outright. A `!` line carves all that it
matches, folders too.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist, Line
from remit.ownership.globs import ANY_NAME, MAX_STEPS, Glob, TooIntricateError
from remit.ownership.shapes import ANY_FOLDERS, Shape, shared_path
from remit.text import printable

MAX_STARS = 10


@dataclass(frozen=True)
class Overlap:
    sessions: tuple[str, str]
    lines: tuple[Line, Line]
    """The line of each session that decides `example`."""
    example: str


def find_overlaps(allowlists: Sequence[Allowlist], involving: str | None = None) -> list[Overlap]:
    """One overlap for each pair of lines that collide, in the order of the allowlists and lines.

    With `involving`, only those in which that session has a part.
    """
    claims = [claim for allowlist in allowlists for claim in _claims(allowlist)]
    root = _Folder()
    for order, claim in enumerate(claims):
        claim.order = order
        root.add(claim)
    pairs = sorted(
        (min(claim.order, rival.order), max(claim.order, rival.order))
        for claim in claims
        for rival in root.rivals(claim)
        if involving in (None, claim.allowlist.name, rival.allowlist.name)
        and claim.shape.may_meet(rival.shape)
        and not claim.carves_out(rival)
        and not rival.carves_out(claim)
    )
    return [overlap for i, j in pairs if (overlap := _collide(claims[i], claims[j]))]


@dataclass
class _Claim:
    """A line that includes paths."""

    allowlist: Allowlist
    shape: Shape
    carved_folders: frozenset[tuple[str, ...]]
    """Folders that a later `!` line takes away whole."""
    carved_endings: frozenset[tuple[Glob, ...]]
    """The parts of later `!` lines that apply at any depth."""
    order: int = 0

    def carves_out(self, rival: "_Claim") -> bool:
        """A shortcut for `!*.css` against `/src/**/*.css`. The search finds the subtler cases."""
        parts = rival.shape.parts
        return any(parts[start:] in self.carved_endings for start in range(len(parts)))


@dataclass
class _Folder:
    """Claims filed under their anchors, so that those in separate folders are never compared."""

    path: tuple[str, ...] = ()
    claims: list[_Claim] = field(default_factory=list)
    children: dict[str, "_Folder"] = field(default_factory=dict)

    def add(self, claim: _Claim) -> None:
        self._at(claim.shape.anchor).claims.append(claim)

    def _at(self, path: tuple[str, ...]) -> "_Folder":
        folder = self
        for name in path:
            if name not in folder.children:
                folder.children[name] = _Folder((*folder.path, name))
            folder = folder.children[name]
        return folder

    def rivals(self, claim: _Claim) -> Iterator[_Claim]:
        """Other sessions' claims at or beneath this one's anchor. Each pair comes up once."""
        home = self._at(claim.shape.anchor)
        folders = [home]
        while folders:
            folder = folders.pop()
            carved = folder.path in claim.carved_folders
            if not carved:
                folders += folder.children.values()
            for rival in folder.claims:
                if rival.allowlist is claim.allowlist:
                    continue
                if folder is home and rival.order < claim.order:
                    continue
                # `!/docs/` leaves a file called docs, which `/docs` would match.
                if not carved or len(rival.shape.parts) == len(folder.path):
                    yield rival


def _claims(allowlist: Allowlist) -> list[_Claim]:
    claims = []
    folders: frozenset[tuple[str, ...]] = frozenset()
    endings: frozenset[tuple[Glob, ...]] = frozenset()
    for line in reversed(allowlist.lines):
        if _stars(line) > MAX_STARS:
            raise _refusal(line, f"has more than {MAX_STARS} `*` wildcards")
        shape = Shape(line)
        if line.includes:
            claims.append(_Claim(allowlist, shape, folders, endings))
        elif shape.parts[0] is ANY_FOLDERS:
            endings |= {shape.parts[1:]}
        elif shape.parts[len(shape.anchor) :] in ((), (ANY_NAME,)):
            folders |= {shape.anchor}
    return claims[::-1]


def _collide(first: _Claim, second: _Claim) -> Overlap | None:
    """Ask the real matcher about each candidate, and avoid the line that overrules it next time.

    So the search only ever meets the few later lines that bear on this pair.
    """
    lines = (first.shape.line, second.shape.line)
    folds_case = first.allowlist.folds_case
    avoided: list[Shape] = []
    steps = iter(range(MAX_STEPS))
    try:
        while example := shared_path(first.shape, second.shape, avoided, folds_case, steps):
            deciders = (claim.allowlist.deciding_line(example) for claim in (first, second))
            overruling = [
                found or line
                for found, line in zip(deciders, lines, strict=True)
                if found is not line
            ]
            if not overruling:
                return Overlap((first.allowlist.name, second.allowlist.name), lines, example)
            avoided += map(Shape, overruling)
    except (TooIntricateError, StopIteration):
        involved = (*lines, *(shape.line for shape in avoided))
        worst = max(involved, key=lambda line: len(re.findall(r"[*?\[]", line.pattern)))
        raise _refusal(worst, f"takes more than {MAX_STEPS:,} steps to check") from None
    return None


def _stars(line: Line) -> int:
    """Matching backtracks, and each star multiplies its time."""
    return sum(
        1 if part == "**" else part.count("*") - part.count("\\*")
        for part in line.pattern.split("/")
    )


def _refusal(line: Line, problem: str) -> BrokenFileError:
    message = f"`{printable(line.text)}` {problem}; write it as simpler patterns"
    return BrokenFileError(line.file, line.number, message)
