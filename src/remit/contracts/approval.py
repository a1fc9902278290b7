"""Starting a contract, and a person's approval of its exact text."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from remit import files
from remit.contracts.outline import OUTLINES, pending_heading
from remit.errors import BusyError, RemitError, UsageError
from remit.ownership.contracts import RECORDS, Contract, Kind, with_lf
from remit.ownership.guard_files import is_guard_file
from remit.ownership.partition import Partition, spare_record, spares_dir
from remit.repo import AGENT_WORK, Repo
from remit.text import printable, quote

State = Literal["unapproved", "approved", "edited", "deleted"]
_WAIT_SECONDS = 30


def find(repo: Repo, kind: Kind) -> Contract:
    if contract := Partition.load(repo).contracts.get(kind):
        return contract
    raise RemitError(f"there is no {kind} contract. To start one: {Contract(kind).command('init')}")


@contextmanager
def lock(repo: Repo) -> Iterator[None]:
    """Taken by whatever writes a contract or a pending file. It cannot be taken twice.

    It is on the `ownership/` folder itself, which needs no right to write and which no clean-up
    removes. Filelock can lock only a file that it may write.
    """
    repo.ownership_dir.mkdir(exist_ok=True)
    descriptor = os.open(repo.ownership_dir, os.O_RDONLY)
    deadline = time.monotonic() + _WAIT_SECONDS
    try:
        while not _try_to_lock(descriptor):
            if time.monotonic() > deadline:
                raise BusyError("another command is changing the contract. Try again.")
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)


def start(repo: Repo, kind: Kind, folder: str | None) -> tuple[Contract, list[str]]:
    """The contract, and the files that had to be made. One that is there is never changed."""
    if folder and not _can_hold_contract(repo, folder):
        raise UsageError(f"a contract cannot be kept in {quote(folder)}; choose another folder")
    with lock(repo):
        known = Partition.load(repo).contracts.get(kind)
        contract = known or Contract(kind, _folder_in_use(repo, kind) if folder is None else folder)
        if folder is not None and folder != contract.folder:
            contract = _moved(repo, contract, folder)
        last = known or spare_record(repo, os.path.basename(contract.approved_file)) or contract
        contents = {
            contract.path: last.approved or OUTLINES[kind].encode(),
            contract.pending_path: pending_heading(kind).encode(),
        }
        for path in contents:
            if (repo.main_root / path).is_symlink() or (repo.main_root / path).is_dir():
                raise RemitError(f"{printable(path)} must be a plain file; nothing was changed")
        made = [path for path in contents if not (repo.main_root / path).exists()]
        for path in made:
            files.replace(repo.main_root / path, contents[path])
        if contract != known or not is_on_record(repo, contract):
            _record(repo, contract)
    return contract, made


def approve(repo: Repo, contract: Contract, content: bytes) -> None:
    """Builders hear of it on their next call, since the hook sees that the record has changed."""
    _record(repo, replace(contract, approved=content))


def is_on_record(repo: Repo, contract: Contract) -> bool:
    """If not, only this clone's spare copy keeps it in force."""
    return (repo.main_root / contract.approved_file).exists()


def losses(repo: Repo) -> Iterator[tuple[str, Contract]]:
    """The records and approved texts that are gone, and of which this clone has a spare copy."""
    in_force = Partition.load(repo).contracts
    for name, kind in RECORDS.items():
        if contract := in_force.get(kind):
            if not is_on_record(repo, contract):
                yield contract.approved_file, contract
        elif (spare := spare_record(repo, name)) and spare.approved:
            yield spare.path, spare


def _record(repo: Repo, contract: Contract) -> None:
    file = repo.main_root / contract.approved_file
    files.replace(file, contract.record)
    with suppress(RemitError, OSError):  # In a sandbox, the git directory may be read-only.
        files.replace(Path(spares_dir(repo), file.name), contract.record)


def current_text(repo: Repo, contract: Contract) -> bytes | None:
    try:
        return (repo.main_root / contract.path).read_bytes()
    except FileNotFoundError:
        return None


def state_of(repo: Repo, contract: Contract) -> State:
    if contract.approved is None:
        return "unapproved"
    if (content := current_text(repo, contract)) is None:
        return "deleted"
    return "approved" if contract.is_approved(content) else "edited"


def worth_approving(repo: Repo, contract: Contract) -> bytes:
    """The contract's text as it is now, unless that lays down no rule."""
    path, content = printable(contract.path), current_text(repo, contract)
    if content is None:
        raise RemitError(f"there is no {path}. To bring it back: {contract.command('init')}")
    text = files.decode(with_lf(content), contract.path)
    if not _says_more(text, contract):
        what = "still only the outline" if text.strip() else "empty"
        raise RemitError(f"{path} is {what}. Write the rules into it, or have an architect do so.")
    return content


def _says_more(text: str, contract: Contract) -> bool:
    outline = {line.strip() for line in OUTLINES[contract.kind].splitlines()}
    return any(line.strip() not in outline for line in text.splitlines())


def _try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _can_hold_contract(repo: Repo, folder: str) -> bool:
    reserved = folder.partition("/")[0] in (".git", AGENT_WORK)
    return folder.isprintable() and not reserved and not is_guard_file(folder, repo.folds_case)


def _folder_in_use(repo: Repo, kind: Kind) -> str:
    """That of the one contract that the repository has already, or else the root."""
    name = Contract(kind).path
    found = [path for path in repo.main.git.visible_files() if os.path.basename(path) == name]
    folder = os.path.dirname(found[0]) if len(found) == 1 else ""
    return folder if _can_hold_contract(repo, folder) else ""


def _moved(repo: Repo, contract: Contract, folder: str) -> Contract:
    """The record follows files that a person has moved."""
    for path in contract.path, contract.pending_path:
        if (repo.main_root / path).exists():
            raise RemitError(
                f"there is {printable(path)} already. To change folders, move it first."
            )
    return replace(contract, folder=folder)
