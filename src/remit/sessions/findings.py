"""What reviews have found, and whose gate each finding keeps red."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from remit import state
from remit.errors import RemitError
from remit.identity import Caller, Kind
from remit.ownership import contracts
from remit.repo import Repo
from remit.sessions import halts, notices
from remit.sessions.tenure import Tenure
from remit.text import printable

Bucket = Literal["blocking", "violation", "drift", "pattern"]
State = Literal["open", "mended", "older", "proposed", "resolved"]

_TABLE = "TABLE findings (id INTEGER PRIMARY KEY, finding BLOB NOT NULL)"
_SCHEMA = state.Schema("gate/findings.db", 1, (_TABLE,), in_working_tree=True)
# A copy that `git clean` cannot reach. A review in a sandbox may be unable to write it.
_LASTING = state.Schema("findings.db", 1, (_TABLE,))
SCHEMAS = (_SCHEMA, _LASTING)


@dataclass(frozen=True)
class Finding:
    id: int
    bucket: Bucket
    text: str
    author: Caller
    state: State = "open"
    kind: contracts.Kind = "code"
    path: str = ""
    """From the root. A folder's ends in a slash."""
    line: int | None = None
    section: str = ""
    given_to: Caller | None = None
    """Its owner when it was found. `owner_of` says who that is now."""
    pinned: bool = False
    """The owner was named, and does not follow from the path."""
    revision: int = 0

    @property
    def is_red(self) -> bool:
        return self.state in ("open", "mended")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def __str__(self) -> str:
        marks = [
            self.bucket,
            self.place,
            self.section,
            "marked as mended" * (self.state == "mended"),
        ]
        return printable(
            f"{self.id} ({', '.join(filter(None, marks))}): {' '.join(self.text.split())}"
        )


def every(repo: Repo) -> dict[int, Finding]:
    found = _stored(repo, _LASTING)
    return dict(sorted((found | _ahead_of(found, repo)).items()))


def against(repo: Repo, session: Caller) -> list[Finding]:
    """Those that keep this session's gate red."""
    tenure = Tenure(repo.main)
    return [it for it in every(repo).values() if it.is_red and owner_of(it, tenure) == session]


def owner_of(finding: Finding, tenure: Tenure) -> Caller | None:
    """A finding goes along when its path is assigned anew, but not when that is lent away."""
    path, first = finding.path, finding.given_to
    if finding.pinned or not path or first in tenure.sessions_with(path):
        return first
    partition = tenure.partition
    names = partition.owners_in(path[:-1]) if path.endswith("/") else partition.owners(path)
    if len(names) != 1 or tenure.is_shared(path):
        return first
    return Caller(Kind.NAMED, next(iter(names)))


def as_json(finding: Finding, tenure: Tenure) -> dict[str, object]:
    names = "id", "bucket", "state", "kind", "path", "line", "section", "text"
    owner = owner_of(finding, tenure)
    people = {"owner": owner and str(owner), "author": str(finding.author)}
    return {name: getattr(finding, name) or None for name in names} | people


@contextmanager
def editing(repo: Repo) -> Iterator[dict[int, Finding]]:
    """All findings. What is put into the dictionary is stored, while nobody else stores any."""
    halts.logs_of(repo)
    with state.transaction(repo, _SCHEMA) as database:
        before = every(repo)
        yield (after := dict(before))
        new = [it for it in after.values() if it != before.get(it.id)]
        rows = [_row(replace(it, revision=it.revision + 1)) for it in new]
        database.executemany("REPLACE INTO findings VALUES (?, ?)", rows)
    catch_up(repo)


def catch_up(repo: Repo) -> None:
    """Copy what has changed to the git directory, and tell those whom it concerns.

    In a sandbox neither can be done, so it is left to the next caller outside one.
    """
    with suppress(RemitError, OSError):
        if would_outlast_clean(repo):
            return
        with state.transaction(repo, _LASTING) as database:
            tenure = Tenure(repo.main)
            for finding in _ahead_of(_stored(repo, _LASTING), repo).values():
                database.execute("REPLACE INTO findings VALUES (?, ?)", _row(finding))
                _announce(finding, tenure)


def would_outlast_clean(repo: Repo) -> bool:
    """Whether no finding is on record in the working tree alone."""
    return not (_stored(repo, _SCHEMA) and _ahead_of(_stored(repo, _LASTING), repo))


def _announce(finding: Finding, tenure: Tenure) -> None:
    resolve, hearer = f"remit review resolve {finding.id}", owner_of(finding, tenure)
    match finding.state:
        case "open":
            text = f"your gate is red until this is resolved. Finding {finding}\n"
            text += f"When you have mended it: {resolve} --mended"
        case "mended":
            hearer, text = finding.author, f"check finding {finding}\nIf it is gone: {resolve}"
        case "resolved":
            text = f"finding {finding.id} is resolved."
        case _:
            return
    if hearer and not hearer.is_person:
        notices.post(tenure.repo, hearer, f"remit: {text}")


def _ahead_of(lasting: dict[int, Finding], repo: Repo) -> dict[int, Finding]:
    return {
        number: finding
        for number, finding in _stored(repo, _SCHEMA).items()
        if number not in lasting or finding.revision > lasting[number].revision
    }


def _stored(repo: Repo, schema: state.Schema) -> dict[int, Finding]:
    rows = state.query(repo, "SELECT * FROM findings", schema=schema)
    return {number: msgspec.json.decode(packed, type=Finding) for number, packed in rows}


def _row(finding: Finding) -> tuple[int, bytes]:
    return finding.id, msgspec.json.encode(finding)
