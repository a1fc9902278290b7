"""What `sync` and `align` remember between calls. It is changed under the contracts' lock."""

from pathlib import Path
from typing import Literal

import msgspec

from remit import files
from remit.errors import DamagedError, NewerError
from remit.identity import Caller
from remit.repo import GATE_WORK, Repo
from remit.sessions import halts

_VERSION = 1
Verdict = Literal["adopt", "modify", "defer", "reject"]


class Slot(msgspec.Struct):
    """One entry's number, and what has been decided about it."""

    number: int
    fingerprint: str
    verdict: Verdict | None = None
    text: str = ""
    section: str = ""

    @property
    def clears(self) -> bool:
        return self.verdict not in (None, "defer")


class Showing(msgspec.Struct):
    digest: str
    date: str
    to_person: bool

    def yields_to(self, caller: Caller) -> bool:
        """What a person has seen is what they approve, whatever an agent is shown later."""
        return caller.is_person or not self.to_person


class Journal(msgspec.Struct):
    """An approved plan. It counts from the moment at which the contract is replaced."""

    before: bytes
    approved_before: bytes | None
    after: bytes
    last_note: str
    record: str


class Ledger(msgspec.Struct):
    version: int = _VERSION
    last_number: int = 0
    slots: list[Slot] = []
    plan: Showing | None = None
    change_list: Showing | None = None
    journal: Journal | None = None


def load(repo: Repo, kind: str) -> Ledger:
    file = _file(repo, kind)
    try:
        ledger = msgspec.json.decode(file.read_bytes(), type=Ledger)
    except FileNotFoundError:
        return Ledger()
    except msgspec.DecodeError as error:
        raise DamagedError(file, str(error)) from None
    if ledger.version > _VERSION:
        raise NewerError(file)
    return ledger


def save(repo: Repo, kind: str, ledger: Ledger) -> None:
    halts.logs_of(repo)
    files.replace(_file(repo, kind), msgspec.json.encode(ledger))


def _file(repo: Repo, kind: str) -> Path:
    # A sandbox can write the gate's folder, and a session's own edits there are refused.
    return repo.main_root / GATE_WORK / f"{kind}-contract.json"
