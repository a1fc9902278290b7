"""An allowlist line as a row of name patterns, and a search for a path that two lines share."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import product, takewhile

from remit.ownership.allowlist import Line
from remit.ownership.globs import ANY_NAME, Glob, glob, names, outline

ANY_FOLDERS = Glob("**")

_CUSTOMARY_FILES = r"""
    (GNUm|[Mm])akefile | [Jj]ustfile | (Docker|Container|Jenkins|Vagrant|Proc|Caddy|Earth|Tilt)file
    | (Gem|Rake|Pod|Pip|Brew|Fast|Snake)file | (gradle|mvn)w | BUILD | WORKSPACE | VERSION
    | (README|(UN)?LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|CODEOWNERS|OWNERS)(-\w+)?
    | \.(\w+(rc|ignore)|[\w-]+-version|env|editorconfig|git(attributes|modules|keep)|mailmap)
"""
# `*.X` is always an extension. `v1.2` and `Shop.Billing` are how folders are named.
_FILE_NAME = re.compile(rf"{_CUSTOMARY_FILES} | .*\*\.[^.]+ | .+\.(?!\d|[A-Z]\w)[^.]+", re.VERBOSE)
_MAY_BE_FILE_NAME = re.compile(rf"{_CUSTOMARY_FILES} | .*\..*", re.VERBOSE | re.IGNORECASE)


class Shape:
    """A path matches when its first names match `parts`: a folder brings all that is in it."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.parts = _parts(line.pattern)
        self.anchor = tuple(takewhile(bool, (part.literal or "" for part in self.parts)))
        """The plain names with which every matching path starts."""
        # Judged as it was written, since folding loses the difference between LICENSE and license.
        self.names_file = bool(_FILE_NAME.fullmatch(outline(line.text.rpartition("/")[2])))
        self.filelike_folders = tuple(filter(_looks_like_file, self.parts[:-1]))

    def may_meet(self, other: "Shape") -> bool:
        """A quick look at both ends. False only if `shared_path` would find nothing."""
        if (
            self.names_file
            and other.names_file
            and not self.parts[-1].may_meet(other.parts[-1])
            and not any(map(self.parts[-1].may_meet, other.filelike_folders))
            and not any(map(other.parts[-1].may_meet, self.filelike_folders))
        ):
            return False
        for mine, theirs in zip(self.parts, other.parts, strict=False):
            if ANY_FOLDERS in (mine, theirs):
                break
            if not mine.may_meet(theirs):
                return False
        return True

    def moves(self, position: int) -> Iterator[tuple[Glob, int]]:
        """What the next name may be once `position` parts are matched, and where that leads."""
        if position == len(self.parts):
            yield ANY_NAME, position
        elif self.parts[position] is ANY_FOLDERS:
            yield self.parts[position + 1], position + 2
            yield ANY_NAME, position
        else:
            yield self.parts[position], position + 1

    def ends_in_file(self, position: int, beside: Glob, other: "Shape") -> bool:
        """Whether the name that led to `position`, matched by `beside` too, cannot be a folder."""
        ended = self.names_file and position == len(self.parts)
        return ended and beside not in other.filelike_folders


def shared_path(
    first: Shape, second: Shape, avoided: Sequence[Shape], folds_case: bool, steps: Iterator[int]
) -> str | None:
    """A shortest path that matches both shapes and none of `avoided`. It draws on `steps`."""
    start = (0, 0, frozenset((index, 0) for index in range(len(avoided))))
    queue, seen = deque([("", start)]), {start}
    while queue:
        folder, (at_first, at_second, at_avoided) = queue.popleft()
        threats = [(index, *move) for index, at in at_avoided for move in avoided[index].moves(at)]
        others = frozenset(part for _, part, _ in threats)
        for (one, i), (two, j) in product(first.moves(at_first), second.moves(at_second)):
            for name in names(one, two, others, folds_case):
                next(steps)
                after = frozenset((index, to) for index, part, to in threats if part.matches(name))
                if any(to == len(avoided[index].parts) for index, to in after):
                    continue
                if i == len(first.parts) and j == len(second.parts):
                    return folder + name
                if i != at_first and first.ends_in_file(i, two, second):
                    continue
                if j != at_second and second.ends_in_file(j, one, first):
                    continue
                if (state := (i, j, after)) not in seen:
                    seen.add(state)
                    queue.append((f"{folder}{name}/", state))
    return None


def _parts(pattern: str) -> tuple[Glob, ...]:
    """`a/` and `a/**` both become `a/*`, so the last part is never ANY_FOLDERS."""
    texts = pattern.strip("/").split("/")
    if "/" not in pattern.removesuffix("/"):
        texts.insert(0, "**")
    if pattern.endswith("/"):
        texts += ["*", "*"] if set(texts) == {"**"} else ["**"]
    texts = [text for i, text in enumerate(texts) if text != "**" or texts[i + 1 : i + 2] != ["**"]]
    if texts[-1] == "**":
        texts[-1] = "*"
    return tuple({"**": ANY_FOLDERS, "*": ANY_NAME}.get(text) or glob(text) for text in texts)


def _looks_like_file(part: Glob) -> bool:
    rule = _FILE_NAME if part.literal is None else _MAY_BE_FILE_NAME
    return bool(rule.fullmatch(outline(part.text)))
