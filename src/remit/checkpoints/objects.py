"""Files' exact contents, as blobs in a bare repository of their own.

The user's repository has no ref to them, so no push, log or gc there can see them. Blobs and refs
are written directly, each in one step: that runs no hook or filter, and leaves no lock behind.
"""

import hashlib
import os
import shutil
import stat
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from remit import files
from remit.errors import RemitError
from remit.git import Git
from remit.repo import Repo
from remit.text import printable

FOLDER = "checkpoints"
MAX_FILE_BYTES = 10 << 20
_REFS = "refs/remit/checkpoints"


class NotKeptError(RemitError):
    """A file's content cannot be kept."""


@dataclass(frozen=True)
class Content:
    """What is at a path. A mode of 0 means that no file is."""

    mode: int = 0
    data: bytes = b""

    @cached_property
    def oid(self) -> str:
        return hashlib.sha1(self._blob, usedforsecurity=False).hexdigest() if self.mode else ""

    @cached_property
    def compressed(self) -> bytes:
        return zlib.compress(self._blob, 1)

    @property
    def _blob(self) -> bytes:
        return b"blob %d\0%b" % (len(self.data), self.data)


def folder_of(repo: Repo) -> Path:
    return repo.state_dir / FOLDER


def stamp(repo: Repo, path: str) -> str:
    """Changes whenever the file does. Empty where there is none."""
    try:
        info = os.lstat(f"{repo.root}/{path}")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{info.st_ctime_ns} {info.st_mtime_ns} {info.st_size} {info.st_ino} {info.st_mode}"


def is_behind_link(repo: Repo, path: str) -> bool:
    parent = (repo.root / path).parent
    return os.path.realpath(parent) != str(parent)


def on_disk(repo: Repo, path: str) -> Content:
    file = repo.root / path
    try:
        info = file.lstat()
        if is_behind_link(repo, path):
            return Content()
        if stat.S_ISLNK(info.st_mode):
            return Content(stat.S_IFLNK, os.fsencode(os.readlink(file)))
        if not stat.S_ISREG(info.st_mode):
            return Content()
        if info.st_size > MAX_FILE_BYTES:
            raise NotKeptError(f"{printable(path)} is over {MAX_FILE_BYTES >> 20} MiB")
        return Content(info.st_mode, file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return Content()
    except PermissionError:
        raise NotKeptError(f"{printable(path)} cannot be read") from None


def write(repo: Repo, content: Content) -> None:
    store, oid = folder_of(repo), content.oid
    if not (store / "HEAD").exists():
        files.replace(store / "HEAD", "ref: refs/heads/none\n")
    files.replace(store / "objects" / oid[:2] / oid[2:], content.compressed)
    files.replace(store / _REFS / oid[:2] / oid[2:], f"{oid}\n")


def has(repo: Repo, oid: str) -> bool:
    store = folder_of(repo)
    return all(os.path.exists(f"{store}/{it}/{oid[:2]}/{oid[2:]}") for it in (_REFS, "objects"))


def read(repo: Repo, oids: list[str]) -> list[bytes | None]:
    env = {name: value for name, value in repo.env.items() if not name.startswith("GIT_")}
    return Git(repo.root, env).with_env(GIT_DIR=str(folder_of(repo))).read_objects(oids)


def starting_with(repo: Repo, prefix: str) -> list[str]:
    """The stored objects whose names have these two digits first, and drafts left among them."""
    return [prefix + file.name for file in (folder_of(repo) / "objects" / prefix).glob("*")]


def delete(repo: Repo, oid: str) -> None:
    for folder in _REFS, "objects":
        with suppress(FileNotFoundError):
            (folder_of(repo) / folder / oid[:2] / oid[2:]).unlink()


def remove_store(repo: Repo) -> None:
    shutil.rmtree(folder_of(repo))
