"""When each line was written. Git cannot tell that of a line that is not committed yet."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from remit import files
from remit.ownership.allowlist import split_lines
from remit.repo import Repo


class Birth(msgspec.Struct, frozen=True):
    saved: float
    """The line was there by this time."""
    head: str | None = None
    """HEAD at the moment when remit wrote the line, if it did."""


class _Record(msgspec.Struct):
    saved: float
    lines: dict[str, Birth]
    version: int = 1


def births(repo: Repo, file: str) -> dict[str, Birth]:
    """For each row of a file in `ownership/`. An edit by hand makes them all as young as itself."""
    path = repo.main_root / file
    if not path.exists():
        return {}
    saved = path.stat().st_mtime
    with suppress(OSError, msgspec.DecodeError):
        record = msgspec.json.decode(_record_of(repo, file).read_bytes(), type=_Record)
        if (record.version, record.saved) == (1, saved):
            return record.lines
    return dict.fromkeys(_rows(path), Birth(saved))


@contextmanager
def recording(repo: Repo, edited: Iterable[str]) -> Iterator[None]:
    """Around an edit, so that the lines that it leaves alone keep their age."""
    before = {file: births(repo, file) for file in edited}
    head = repo.git.at(repo.main_root).resolve("HEAD")
    yield
    for file, known in before.items():
        path = repo.main_root / file
        new = Birth(path.stat().st_mtime, head)
        record = _Record(new.saved, {row: known.get(row, new) for row in _rows(path)})
        files.replace(_record_of(repo, file), msgspec.json.encode(record))


def _rows(path: Path) -> list[str]:
    return [row.strip() for row in split_lines(path.read_bytes().decode("utf-8-sig", "replace"))]


def _record_of(repo: Repo, file: str) -> Path:
    return repo.state_dir / "births" / f"{Path(file).name}.json"
