"""Many paths, filed so that a line meets only those that it has a chance to match."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from remit.ownership.allowlist import Line
from remit.ownership.globs import Glob
from remit.ownership.shapes import Shape
from remit.repo import fold

_FEW = 32
_WILDCARD = re.compile(r"\\.|\[.*\]|[*?]")


class Listing:
    def __init__(self, paths: Iterable[str], folds_case: bool) -> None:
        self._written = {fold(path): path for path in paths} if folds_case else {}
        self._paths = sorted(self._written if folds_case else paths)

    def matching(self, line: Line) -> Iterator[str]:
        found = filter(line.matches, self._candidates(line)) if self._paths else ()
        return (self._written.get(path, path) for path in found)

    def _candidates(self, line: Line) -> Iterator[str]:
        anchored = "/" in line.pattern.rstrip("/")
        start = _WILDCARD.split(line.pattern.lstrip("/"))[0] if anchored else ""
        span = _starting(self._paths, start)
        yield from (self._paths[at] for at in span[:_FEW])
        if len(span) <= _FEW:
            return
        shape = Shape(line)
        choices = (self._names_for(part) for part in shape.parts[len(shape.anchor) :])
        names = min((each for each in choices if each is not None), key=len, default=None)
        if names is None or len(names) > len(span):
            yield from (self._paths[at] for at in span[_FEW:])
            return
        for place in chain.from_iterable(self._places[name] for name in names):
            if place.endswith("/"):
                yield from (self._paths[at] for at in _starting(self._paths, place))
            else:
                yield place

    def _names_for(self, part: Glob) -> Sequence[str] | None:
        """The file and folder names that may match, or None if that is any name."""
        if part.literal is not None:
            return [part.literal] if part.literal in self._places else []
        if part.prefix and len(span := _starting(self._names, part.prefix)) <= _FEW:
            return self._names[span.start : span.stop]
        if part.suffix and len(span := _starting(self._backwards, part.suffix[::-1])) <= _FEW:
            return [self._backwards[at][::-1] for at in span]
        piece = max(_WILDCARD.split(part.text), key=len)
        if not piece:
            return None
        return [name for name in self._names if piece in name] if piece in self._joined else []

    @cached_property
    def _places(self) -> dict[str, list[str]]:
        """The files and folders of each name. A folder ends with a slash."""
        places, folders = defaultdict(list), {""}
        for path in self._paths:
            folder, _, name = path.rpartition("/")
            places[name].append(path)
            while folder not in folders:
                folders.add(folder)
                parent, _, name = folder.rpartition("/")
                places[name].append(f"{folder}/")
                folder = parent
        return places

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._places)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(name[::-1] for name in self._places)

    @cached_property
    def _joined(self) -> str:
        return "/".join(self._places)


def _starting(ordered: Sequence[str], start: str) -> range:
    return range(bisect_left(ordered, start), bisect_left(ordered, start + "\U0010ffff"))
