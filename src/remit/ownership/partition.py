"""All of a repository's allowlists, taken together."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from remit import files
from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist
from remit.ownership.settings import FILE_NAME, Settings, parse_settings
from remit.repo import OWNERSHIP, Repo
from remit.text import did_you_mean, printable

SUFFIX = ".allow"


@dataclass(frozen=True)
class Partition:
    allowlists: Mapping[str, Allowlist]
    settings: Settings

    @classmethod
    def load(cls, repo: Repo) -> "Partition":
        found = sources(repo)
        settings = parse_settings(found.pop(FILE_NAME, b""), repo.folds_case)
        parsed = (parse(name, content, repo.folds_case) for name, content in found.items())
        return cls({allowlist.name: allowlist for allowlist in parsed}, settings)

    @property
    def pattern_lists(self) -> list[Allowlist]:
        """The allowlists, and the patterns in the settings."""
        return [*self.allowlists.values(), self.settings.shared, self.settings.generated]

    def owners(self, path: str) -> list[str]:
        """More than one only where a hand edit has made an overlap."""
        return [name for name, allowlist in self.allowlists.items() if allowlist.matches(path)]

    def owners_in(self, folder: str) -> list[str]:
        """The sessions that might own a file beneath `folder`."""
        return [name for name, allowlist in self.allowlists.items() if allowlist.reaches(folder)]


def file_of(session: str) -> str:
    return f"{OWNERSHIP}/{session}{SUFFIX}"


def session_names(repo: Repo) -> list[str]:
    return [name.removesuffix(SUFFIX) for name in _file_names(repo) if name != FILE_NAME]


def load_settings(repo: Repo) -> Settings:
    """The settings alone, which a broken allowlist does not keep from us."""
    exists = os.path.lexists(repo.ownership_dir / FILE_NAME)
    return parse_settings(_read(repo, FILE_NAME) if exists else b"", repo.folds_case)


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
    return file_name == FILE_NAME or (file_name.endswith(SUFFIX) and not file_name.startswith("."))


def _read(repo: Repo, file_name: str) -> bytes:
    try:
        return (repo.ownership_dir / file_name).read_bytes()
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
        raise BrokenFileError(f"{OWNERSHIP}/{file_name}", None, problem) from None
