"""From decisions on pending entries to a plan, and from the plan that was shown to the contract."""

import difflib
import hashlib
import time
from dataclasses import dataclass

import msgspec

from remit.contracts import sections
from remit.contracts.inbox import Inbox, record_path, section_name
from remit.contracts.ledger import Journal, Showing, Slot, Verdict
from remit.contracts.markdown import Document, clean, one_line
from remit.contracts.mentions import Tree
from remit.contracts.pending import LABELS, Entry
from remit.errors import RemitError, UsageError
from remit.identity import Caller
from remit.text import did_you_mean, some_of

_DONE = {"adopt": "adopted", "modify": "modified and adopted", "reject": "rejected"}


@dataclass(frozen=True)
class Decision:
    number: int
    verdict: Verdict | None
    text: str = ""
    section: str = ""


@dataclass(frozen=True)
class Plan:
    journal: Journal
    date: str
    diff: list[str]
    """From the approved text, so that it shows every change that the approval would cover."""
    has_unapproved_edit: bool

    def as_json(self) -> dict[str, object]:
        return {"diff": "\n".join(self.diff), "has_unapproved_edit": self.has_unapproved_edit}

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.journal)).hexdigest()


@dataclass(frozen=True)
class Listed:
    slot: Slot
    entry: Entry
    place: str
    section: str
    missing_paths: list[str]
    warnings: list[str]

    def as_json(self) -> dict[str, object]:
        return {
            "number": self.slot.number,
            "line": self.entry.start + 1,
            "heading": self.entry.heading,
            **{name: self.entry[name] for name in LABELS},
            "section": self.section,
            "decision": self.slot.verdict,
            "new_text": self.slot.text or None,
            "lacks": self.entry.lacks,
            "missing_paths": self.missing_paths,
            "warnings": self.warnings,
        }


def listing(inbox: Inbox) -> list[Listed]:
    tree, contract, found = Tree(inbox.repo), inbox.read(inbox.contract.path), []
    titles = [it.title for it in sections.headings(contract)]
    for slot, entry in inbox.numbered():
        section = one_line(slot.section or entry["section"])
        missing = tree.missing(
            "\n".join([slot.text or entry["text"], entry["why"], entry["verify"]])
        )
        warnings = [f"incomplete: it has no {label}:" for label in entry.lacks]
        warnings += [f"there is no {path}" for path in missing]
        if section and not sections.find(contract, section):
            longer = [it for it in titles if section.lower().removesuffix("s") in it.lower()]
            meant = f" Did you mean {longer[0]}?" if longer else did_you_mean(section, titles)
            warnings.append(f"{section} would be a new section.{meant}")
        place = f"{inbox.contract.pending_path}:{entry.start + 1}"
        found.append(Listed(slot, entry, place, section, missing, warnings))
    return found


def decide(inbox: Inbox, decisions: list[Decision]) -> None:
    """A later decision on an entry replaces an earlier one. Nothing is saved yet."""
    known = {slot.number: (slot, entry) for slot, entry in inbox.numbered()}
    for decision in decisions:
        if decision.number not in known:
            there = some_of([str(number) for number in known], 20) or "none"
            raise RemitError(
                f"there is no entry {decision.number}; one that is edited gets a new number. "
                f"Pending: {there}"
            )
        slot = known[decision.number][0]
        if decision.section:
            slot.section = section_name(decision.section)
        if decision.verdict:
            slot.verdict = decision.verdict
            slot.text = clean(decision.text, "the new text") if slot.verdict == "modify" else ""
    for slot, entry in known.values():
        if slot.verdict in ("adopt", "modify"):
            where = f"entry {slot.number} ({inbox.contract.pending_path}:{entry.start + 1})"
            if not (slot.text or entry["text"]):
                raise UsageError(f"{where} proposes nothing. Add: --modify {slot.number} TEXT")
            if not any(map(str.isalnum, slot.section or entry["section"])):
                raise UsageError(f"{where} names no section. Add: --section {slot.number} NAME")


def plan(inbox: Inbox, date: str = "") -> Plan | None:
    contract, date = inbox.contract, date or time.strftime("%Y-%m-%d")
    decided = [(slot, entry) for slot, entry in inbox.numbered() if slot.clears]
    if not decided:
        return None
    if not inbox.file(contract.path).exists():
        raise RemitError(
            f"there is no {contract.path}. To bring it back: {contract.command('init')}"
        )
    before = after = inbox.read(contract.path)
    typed, note, record = inbox.read(contract.pending_path).lines, "", []
    for slot, entry in decided:
        section, done = one_line(slot.section or entry["section"]), _DONE[slot.verdict or ""]
        if slot.verdict == "reject":
            note = f"{date}: rejected an entry, which is kept in {record_path(contract)}."
        else:
            after = sections.with_rule(after, section, slot.text or entry["text"])
            why = f" Why: {one_line(entry['why'])}" if entry["why"] else ""
            note = f"{date}: {done} an entry for {section}.{why}"
        after = sections.with_rule(after, sections.CHANGELOG, note)
        record += [*typed[entry.start : entry.end], "", f"Decision: {done} on {date}", ""]
    journal = Journal(bytes(before), contract.approved, bytes(after), note, "\n".join(record))
    approved = Document.of(contract.approved or b"", contract.approved_file)
    names = f"{contract.path} (approved)", f"{contract.path} (planned)"
    diff = list(difflib.unified_diff(approved.lines, after.lines, *names, lineterm=""))
    return Plan(journal, date, diff, not contract.is_approved(journal.before))


def note_shown(inbox: Inbox, shown: Plan | None, caller: Caller) -> None:
    if inbox.ledger.plan is None or inbox.ledger.plan.yields_to(caller):
        inbox.ledger.plan = Showing(shown.digest, shown.date, caller.is_person) if shown else None


def approve(inbox: Inbox) -> Plan | None:
    """Apply the plan that was shown, or raise a RemitError if that is no longer the plan."""
    shown = inbox.ledger.plan
    current = plan(inbox, shown.date if shown else "")
    if (current and current.digest) != (shown and shown.digest):
        why = "no plan has been shown yet"
        if shown:
            why = "the contract, an entry or a decision has changed since the plan was shown"
        again = inbox.contract.command("sync")
        raise RemitError(f"{why}, so nothing was applied. To see the plan: {again}")
    if current:
        inbox.carry_out(current.journal)
    return current
