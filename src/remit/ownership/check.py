"""Everything that is wrong with a partition."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist, literal_pattern
from remit.ownership.contracts import RECORDS, parse_record
from remit.ownership.overlap import Overlap, find_overlaps
from remit.ownership.partition import parse
from remit.ownership.settings import FILE_NAME, parse_settings
from remit.repo import Repo
from remit.text import printable


@dataclass(frozen=True)
class Findings:
    errors: list[BrokenFileError]
    overlaps: list[Overlap]

    @property
    def messages(self) -> list[str]:
        return [*map(str, self.errors), *map(describe, self.overlaps)]


def check_partition(sources: Mapping[str, bytes], repo: Repo) -> Findings:
    allowlists, errors, overlaps = [], [], []
    for file_name, content in sources.items():
        try:
            if file_name == FILE_NAME:
                parse_settings(content, repo.folds_case)
            elif file_name in RECORDS:
                parse_record(file_name, content)
            else:
                allowlists.append(parse(file_name, content, repo.folds_case))
        except BrokenFileError as error:
            errors.append(error)
    try:
        overlaps = overlaps_in(repo, allowlists)
    except BrokenFileError as error:
        errors.append(error)
    return Findings(errors, overlaps)


def overlaps_in(
    repo: Repo, allowlists: Iterable[Allowlist], involving: str | None = None
) -> list[Overlap]:
    """The patterns cannot tell that `/bin/deploy` is a file and no folder, but the tree can."""

    def needs_file_as_folder(overlap: Overlap) -> bool:
        named = {"/" + line.pattern.lstrip("/") for line in overlap.lines if "/" in line.pattern}
        return any(
            literal_pattern(str(parent)) in named and (repo.main_root / parent).is_file()
            for parent in PurePosixPath(overlap.example).parents
        )

    overlaps = find_overlaps(list(allowlists), involving)
    return [overlap for overlap in overlaps if not needs_file_as_folder(overlap)]


def describe(overlap: Overlap) -> str:
    sessions, (first, second) = " and ".join(overlap.sessions), overlap.lines
    return f"{sessions} overlap: both match {printable(overlap.example)}\n  {first}\n  {second}"
