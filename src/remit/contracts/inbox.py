"""A contract's pending entries, each with a number that lasts as long as it is unchanged."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from remit import files
from remit.contracts import approval, ledger, pending
from remit.contracts.ledger import Journal, Ledger, Slot
from remit.contracts.markdown import Document, clean, one_line
from remit.contracts.pending import Entry
from remit.errors import UsageError
from remit.ownership.contracts import Contract, Kind
from remit.repo import Repo


@dataclass
class Inbox:
    repo: Repo
    contract: Contract
    ledger: Ledger

    def file(self, path: str) -> Path:
        return (self.repo.main_root / path).resolve()

    def read(self, path: str) -> Document:
        return read(self.repo, path)

    def save(self) -> None:
        ledger.save(self.repo, self.contract.kind, self.ledger)

    def numbered(self) -> list[tuple[Slot, Entry]]:
        """An entry that has been edited is a new one, about which nothing is decided."""
        found = []
        for entry, slot in self._matched(self.read(self.contract.pending_path)):
            if slot is None:
                self.ledger.last_number += 1
            found.append((slot or Slot(self.ledger.last_number, entry.fingerprint), entry))
        self.ledger.slots = [slot for slot, _ in found]
        return found

    def _matched(self, document: Document) -> Iterator[tuple[Entry, Slot | None]]:
        known: dict[str, list[Slot]] = {}
        for slot in reversed(self.ledger.slots):
            known.setdefault(slot.fingerprint, []).append(slot)
        for entry in pending.entries(document):
            twins = known.get(entry.fingerprint)
            yield entry, twins.pop() if twins else None

    def carry_out(self, journal: Journal) -> None:
        self.ledger.journal = journal
        self.save()
        files.replace(self.file(self.contract.path), journal.after)
        self._finish(journal)

    def recover(self) -> None:
        """Finish a plan whose run was killed after it replaced the contract. Forget any other."""
        if journal := self.ledger.journal:
            now, note = bytes(self.read(self.contract.path)), journal.last_note.encode()
            if now == journal.after or now.count(note) > journal.before.count(note):
                self._finish(journal)
            self.ledger.journal = None
            self.save()

    def _finish(self, journal: Journal) -> None:
        """Each step can be repeated."""
        contract = self.contract
        if contract.approved == journal.approved_before:
            approval.approve(self.repo, contract, journal.after)
        record = self.read(record_path(contract))
        lines = journal.record.split("\n")
        if journal.record and record.lines[-len(lines) :] != lines:
            files.replace(self.file(record.name), bytes(record.inserting(len(record.raw), lines)))
        document = self.read(contract.pending_path)
        matched = [(entry, slot) for entry, slot in self._matched(document) if slot]
        # Of two equal entries, the one that is left must not be taken for the one that has gone.
        unmatched = {it.number: it.fingerprint for it in self.ledger.slots}
        for _, slot in matched:
            del unmatched[slot.number]
        gone = set(unmatched.values())
        if due := [entry for entry, it in matched if it.clears and it.fingerprint not in gone]:
            files.replace(self.file(document.name), bytes(pending.without(document, due)))
        self.ledger.slots = [slot for slot in self.ledger.slots if not slot.clears]
        self.ledger.journal = self.ledger.plan = None
        self.save()
        self.contract = approval.find(self.repo, contract.kind)


@contextmanager
def opened(repo: Repo, kind: Kind) -> Iterator[Inbox]:
    """That of the shared tree, which nobody else changes meanwhile."""
    repo = repo.main
    approval.find(repo, kind)  # A repository with no contract gets no lock file either.
    with approval.lock(repo):
        inbox = Inbox(repo, approval.find(repo, kind), ledger.load(repo, kind))
        inbox.recover()
        yield inbox


def read(repo: Repo, path: str) -> Document:
    file = repo.main_root / path
    return Document.of(file.read_bytes() if file.exists() else b"", path)


def record_path(contract: Contract) -> str:
    """Where decided entries are kept, word for word."""
    return str(Path(contract.approved_file).with_name(f"{contract.kind}-contract-decided.md"))


def section_name(text: str) -> str:
    if not any(map(str.isalnum, name := one_line(clean(text, "the section")))):
        raise UsageError("the section's name has no letter or digit")
    return name


def propose(inbox: Inbox, source: str, *, section: str, text: str, why: str, verify: str) -> int:
    """Append an entry, and give its number."""
    fields = {
        "section": section_name(section),
        "text": clean(text, "the text"),
        "why": clean(why, "--why"),
        "verify": clean(verify, "--verify"),
    }
    old = inbox.read(inbox.contract.pending_path)
    new = pending.with_entry(old, f"{time.strftime('%Y-%m-%d')} - from {source}", fields)
    inbox.file(old.name).parent.mkdir(parents=True, exist_ok=True)
    with inbox.file(old.name).open("ab") as file:
        file.write(bytes(new)[len(bytes(old)) :])
    number = inbox.numbered()[-1][0].number
    inbox.save()
    return number
