"""Everything that is wrong with a partition."""

from collections.abc import Mapping
from dataclasses import dataclass

from remit.errors import BrokenFileError
from remit.ownership.overlap import Overlap, find_overlaps
from remit.ownership.partition import parse
from remit.text import printable


@dataclass(frozen=True)
class Findings:
    errors: list[BrokenFileError]
    overlaps: list[Overlap]

    @property
    def messages(self) -> list[str]:
        return [*map(str, self.errors), *map(describe, self.overlaps)]


def check_partition(sources: Mapping[str, bytes], folds_case: bool) -> Findings:
    allowlists, errors, overlaps = [], [], []
    for file_name, content in sources.items():
        try:
            allowlists.append(parse(file_name, content, folds_case))
        except BrokenFileError as error:
            errors.append(error)
    try:
        overlaps = find_overlaps(allowlists)
    except BrokenFileError as error:
        errors.append(error)
    return Findings(errors, overlaps)


def describe(overlap: Overlap) -> str:
    sessions, (first, second) = " and ".join(overlap.sessions), overlap.lines
    return f"{sessions} overlap: both match {printable(overlap.example)}\n  {first}\n  {second}"
