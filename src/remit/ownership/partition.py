"""All of a repository's allowlists, taken together."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from remit import files
from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist
from remit.ownership.contracts import RECORDS, Contract, Kind, parse_record
from remit.ownership.settings import FILE_NAME, Settings, parse_settings
from remit.repo import OWNERSHIP, Repo
from remit.text import did_you_mean, printable

SUFFIX = ".allow"


@dataclass(frozen=True)
class Partition:
    allowlists: Mapping[str, Allowlist]
    settings: Settings
    contracts: Mapping[Kind, Contract] = field(default_factory=dict)

    @classmethod
    def load(cls, repo: Repo) -> "Partition":
        """The files are read each time. Only what is made of the same bytes is remembered."""
        found = sources(repo)
        return _partition_of(tuple((found | _lost_records(repo, found)).items()), repo.folds_case)

    @property
    def pattern_lists(self) -> list[Allowlist]:
        """The allowlists, and the patterns in the settings."""
        return [*self.allowlists.values(), self.settings.shared, self.settings.generated]

    @cached_property
    def papers(self) -> dict[str, Contract]:
        """Each contract and pending file, by its path's spelling. Allowlists do not reach them."""
        return {
            self.settings.shared.spelling(path): contract
            for contract in self.contracts.values()
            for path in (contract.path, contract.pending_path)
        }

    def contract_at(self, path: str) -> Contract | None:
        return self.papers.get(self.settings.shared.spelling(path)) if self.contracts else None

    def gate_of(self, path: str) -> Contract | None:
        """The contract that must be approved before a builder writes here."""
        if not self.contracts or self.settings.tickets.matches(path):
            return None
        is_test = "test" in self.contracts and self.settings.tests.matches(path)
        return self.contracts.get("test" if is_test else "code")

    def owners(self, path: str) -> list[str]:
        """More than one only where a hand edit has made an overlap."""
        if self.contract_at(path):
            return []
        return [it.name for it in self._near(path) if it.matches(path)]

    def owners_in(self, folder: str) -> list[str]:
        """The sessions that might own a file beneath `folder`."""
        return [it.name for it in self._near(folder, beneath_too=True) if it.reaches(folder)]

    def _near(self, path: str, *, beneath_too: bool = False) -> list[Allowlist]:
        """The allowlists that are worth asking: those with a pattern rooted at or above `path`."""
        path = self.settings.shared.spelling(path).rstrip("/")
        names = {name for folder in _upwards(path) for name in self._rooted_at.get(folder, ())}
        if beneath_too:
            names.update(self._rooted_within.get(path, ()))
        return [allowlist for name, allowlist in self.allowlists.items() if name in names]

    @cached_property
    def _rooted_at(self) -> dict[str, set[str]]:
        index: dict[str, set[str]] = {}
        for name, allowlist in self.allowlists.items():
            for folder in allowlist.folders:
                index.setdefault(folder, set()).add(name)
        return index

    @cached_property
    def _rooted_within(self) -> dict[str, set[str]]:
        index: dict[str, set[str]] = {}
        for root, names in self._rooted_at.items():
            for folder in _upwards(root):
                index.setdefault(folder, set()).update(names)
        return index


def _upwards(path: str) -> Iterator[str]:
    """A path and each folder above it, ending with the root."""
    yield path
    while path:
        yield (path := path.rpartition("/")[0])


@lru_cache(maxsize=16)
def _partition_of(contents: tuple[tuple[str, bytes], ...], folds_case: bool) -> Partition:
    found = dict(contents)
    settings = parse_settings(found.pop(FILE_NAME, b""), folds_case)
    records = [parse_record(name, found.pop(name)) for name in RECORDS if name in found]
    parsed = (parse(name, content, folds_case) for name, content in found.items())
    allowlists = {allowlist.name: allowlist for allowlist in parsed}
    return Partition(allowlists, settings, {record.kind: record for record in records})


def file_of(session: str) -> str:
    return f"{OWNERSHIP}/{session}{SUFFIX}"


def session_names(repo: Repo) -> list[str]:
    return [name.removesuffix(SUFFIX) for name in _file_names(repo) if name.endswith(SUFFIX)]


def load_settings(repo: Repo) -> Settings:
    """The settings alone, which a broken allowlist does not keep from us."""
    exists = os.path.lexists(f"{repo.ownership_dir}/{FILE_NAME}")
    return parse_settings(_read(repo, FILE_NAME) if exists else b"", repo.folds_case)


def has_contract(repo: Repo) -> bool:
    """Whether there may be one. Told without reading a file."""
    places = (*(f"{repo.ownership_dir}/{name}" for name in RECORDS), spares_dir(repo))
    return any(os.access(place, os.F_OK) for place in places)


def spares_dir(repo: Repo) -> str:
    """Where a copy of each contract's record is kept, out of the reach of `git clean`."""
    return f"{repo.state_dir}/contracts"


def spare_record(repo: Repo, name: str) -> Contract | None:
    try:
        with open(f"{spares_dir(repo)}/{name}", "rb") as file:
            return parse_record(name, file.read())
    except (OSError, BrokenFileError):
        return None


def _lost_records(repo: Repo, found: Mapping[str, bytes]) -> dict[str, bytes]:
    """A contract stays in force for as long as its file is there, even if its record is not."""
    if not os.access(spares_dir(repo), os.F_OK):
        return {}
    spares = {name: spare_record(repo, name) for name in RECORDS if name not in found}
    return {
        name: spare.record
        for name, spare in spares.items()
        if spare and (repo.main_root / spare.path).exists()
    }


def sources(repo: Repo) -> dict[str, bytes]:
    """The content of each file in `ownership/` that remit reads, by its name there."""
    return {name: _read(repo, name) for name in _file_names(repo)}


def staged_sources(repo: Repo) -> dict[str, bytes]:
    """The same, as the commit that is being made would have them."""
    git = repo.committing_git
    paths = git.records("ls-files", "-z", "--deduplicate", "--", f":(top,glob){OWNERSHIP}/*")
    paths = [path for path in paths if _is_source(os.path.basename(path))]
    contents = git.read_objects([f":{path}" for path in paths])
    return {os.path.basename(path): text or b"" for path, text in zip(paths, contents, strict=True)}


@lru_cache(maxsize=1024)
def parse(file_name: str, content: bytes, folds_case: bool) -> Allowlist:
    session = file_name.removesuffix(SUFFIX)
    file = file_of(session)
    return Allowlist.parse(session, file, files.decode(content, file), folds_case=folds_case)


def unknown_session(repo: Repo, session: str) -> str:
    """The message for a name that has no allowlist."""
    return f"there is no {printable(file_of(session))}.{did_you_mean(session, session_names(repo))}"


def _file_names(repo: Repo) -> list[str]:
    names = os.listdir(repo.ownership_dir) if repo.ownership_dir.is_dir() else []
    return sorted(filter(_is_source, names))


def _is_source(file_name: str) -> bool:
    # Editors keep their locks and backups under dotted names.
    is_allowlist = file_name.endswith(SUFFIX) and not file_name.startswith(".")
    return is_allowlist or file_name == FILE_NAME or file_name in RECORDS


def _read(repo: Repo, file_name: str) -> bytes:
    try:
        with open(f"{repo.ownership_dir}/{file_name}", "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
        raise BrokenFileError(f"{OWNERSHIP}/{file_name}", None, problem) from None
