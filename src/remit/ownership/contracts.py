"""The record in `ownership/` that a contract exists, where it is, and what a person approved."""

import re
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from posixpath import join
from typing import Literal, get_args

from remit.errors import BrokenFileError
from remit.repo import OWNERSHIP

Kind = Literal["code", "test"]
KINDS: tuple[Kind, ...] = get_args(Kind)
RECORDS: dict[str, Kind] = {f"{kind}-contract.approved": kind for kind in KINDS}
"""By their names in `ownership/`."""

_VERSION = 1
_START = re.compile(rb"(?:\xef\xbb\xbf)?remit contract record (\d+)\r?\n")
_FIELDS = re.compile(rb"folder: /([^\r\n\0]*)\r?\napproved: (?:no\s*\Z|yes\r?\n\r?\n(.*))", re.S)


@dataclass(frozen=True)
class Contract:
    """Paths are given from the repository's root."""

    kind: Kind
    folder: str = ""
    approved: bytes | None = None
    """The text that a person last approved."""

    @property
    def path(self) -> str:
        return join(self.folder, f"{self.kind}-contract.md")

    @property
    def pending_path(self) -> str:
        return join(self.folder, f"{self.kind}-contract-pending.md")

    @property
    def approved_file(self) -> str:
        return f"{OWNERSHIP}/{self.kind}-contract.approved"

    @cached_property
    def edition(self) -> str:
        """Stands for the approved text. Empty if there is none."""
        return blake2b(with_lf(self.approved), digest_size=8).hexdigest() if self.approved else ""

    def is_approved(self, content: bytes | None) -> bool:
        """Git may change line ends at a checkout, so they alone do not count."""
        if content is None or self.approved is None:
            return False
        return with_lf(content) == with_lf(self.approved)

    def command(self, verb: str) -> str:
        return f"remit contract {verb}" + f" --kind {self.kind}" * (self.kind != "code")

    @property
    def record(self) -> bytes:
        head = f"remit contract record {_VERSION}\nfolder: /{self.folder}\napproved: ".encode()
        return head + (b"no\n" if self.approved is None else b"yes\n\n" + self.approved)


def with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def parse_record(file_name: str, content: bytes) -> Contract:
    file, start = f"{OWNERSHIP}/{file_name}", _START.match(content)
    if start and int(start[1]) != _VERSION:
        raise BrokenFileError(file, 1, "this remit does not read that version; upgrade remit")
    fields = start and _FIELDS.fullmatch(content, start.end())
    folder = fields[1].decode(errors="replace") if fields else ""
    conflicted = re.search(rb"(?ms)^<{7} .*^={7}\r?$.*^>{7} ", content)
    if not fields or conflicted or (folder and {"", ".", ".."} & set(folder.split("/"))):
        problem = "is damaged; restore it from git, or delete it and run `remit contract init`"
        raise BrokenFileError(file, None, problem)
    return Contract(RECORDS[file_name], folder, fields[2])
