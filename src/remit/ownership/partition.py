"""All of a repository's allowlists, taken together."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from remit import files
from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist
from remit.repo import OWNERSHIP, Repo
from remit.text import did_you_mean, printable

SUFFIX = ".allow"


@dataclass(frozen=True)
class Partition:
    allowlists: Mapping[str, Allowlist]

    @classmethod
    def load(cls, repo: Repo) -> "Partition":
        parsed = (parse(name, content, repo.folds_case) for name, content in sources(repo).items())
        return cls({allowlist.name: allowlist for allowlist in parsed})

    def owners(self, path: str) -> list[str]:
        """More than one only where a hand edit has made an overlap."""
        return [name for name, allowlist in self.allowlists.items() if allowlist.matches(path)]

    def owners_in(self, folder: str) -> list[str]:
        """The sessions that might own a file beneath `folder`."""
        return [name for name, allowlist in self.allowlists.items() if allowlist.reaches(folder)]


def file_of(session: str) -> str:
    return f"{OWNERSHIP}/{session}{SUFFIX}"


def is_allowlist(file_name: str) -> bool:
    # Editors keep their locks and backups under dotted names.
    return file_name.endswith(SUFFIX) and not file_name.startswith(".")


def sources(repo: Repo) -> dict[str, bytes]:
    """The content of each file in `ownership/` that remit reads, by its name there."""
    names = os.listdir(repo.ownership_dir) if repo.ownership_dir.is_dir() else []
    found = {}
    for name in sorted(filter(is_allowlist, names)):
        try:
            found[name] = (repo.ownership_dir / name).read_bytes()
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
            raise BrokenFileError(f"{OWNERSHIP}/{name}", None, problem) from None
    return found


def staged_sources(repo: Repo) -> dict[str, bytes]:
    """The same, as the commit that is being made would have them."""
    git = repo.committing_git
    paths = git.records("ls-files", "-z", "--deduplicate", "--", f":(top,glob){OWNERSHIP}/*")
    paths = [path for path in paths if is_allowlist(os.path.basename(path))]
    contents = git.read_objects([f":{path}" for path in paths])
    return {os.path.basename(path): text or b"" for path, text in zip(paths, contents, strict=True)}


@lru_cache(maxsize=1024)
def parse(file_name: str, content: bytes, folds_case: bool) -> Allowlist:
    session = file_name.removesuffix(SUFFIX)
    file = file_of(session)
    return Allowlist.parse(session, file, files.decode(content, file), folds_case=folds_case)


def unknown_session(repo: Repo, session: str) -> str:
    """The message for a name that has no allowlist."""
    known = [name.removesuffix(SUFFIX) for name in sources(repo)]
    return f"there is no {printable(file_of(session))}.{did_you_mean(session, known)}"
