"""A plan's evidence: one small JSON file a record, in a folder beside the plan. None ever changes.

A record's id is one more than the highest number that its writer saw, and a random ending. So the
order needs no clock, writers need no lock, and the folders of two clones merge without a conflict.
"""

import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeVar, get_args

import msgspec

from remit import files
from remit.text import printable

VERSION = 1
SUFFIX = ".remit-evidence"
_NAME = re.compile(r"(\d+)-.+\.json")

Inputs = dict[str, str]
"""All that a result depends on, each under the name that `status` calls it by."""


class Environment(msgspec.Struct, frozen=True):
    name: str
    platform: str
    versions: dict[str, str]


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """One of the user's commands, run once."""

    command: str
    commits: dict[str, str]
    """By repository."""
    environment: Environment
    status: int
    seconds: float
    log: str
    """From the ledger's folder."""

    @property
    def passed(self) -> bool:
        return self.status == 0


class Record(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """`Progress.add` fills in all of these but the step."""

    version: int = VERSION
    id: str = ""
    at: datetime = datetime.fromtimestamp(0, UTC)
    by: str = ""
    """A `Caller.key`."""
    plan_commit: str = ""
    contract_revision: str = ""
    step: str

    @property
    def order(self) -> tuple[int, str]:
        return int(self.id.partition("-")[0]), self.id


class Started(Record, frozen=True, kw_only=True, tag="started"):
    base: str
    worktree: str = ""
    target: str = ""


class HandedOff(Record, frozen=True, kw_only=True, tag="handed-off"):
    candidate: str
    base: str
    inputs: Inputs
    """From `Progress.local_inputs`."""
    target: str = ""
    """The branch that it was checked against."""
    changed: tuple[str, ...] = ()
    undeclared: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """Any other reason for which it was refused."""
    runs: tuple[Run, ...] = ()

    @property
    def passed(self) -> bool:
        return not (self.undeclared or self.problems) and all(run.passed for run in self.runs)


class Question(Record, frozen=True, kw_only=True, tag="question"):
    text: str
    revision: bool = False
    """It proposes a change to the plan."""
    about: str = ""
    """From `Progress.plan_text`."""


class Answer(Record, frozen=True, kw_only=True, tag="answer"):
    question: str
    """The question's id."""
    text: str


class Proved(Record, frozen=True, kw_only=True, tag="proof"):
    proof: str
    during: Literal["verify", "merge", "deploy"]
    candidate: str
    inputs: Inputs
    run: Run


class Approved(Record, frozen=True, kw_only=True, tag="approved"):
    inputs: Inputs


class Tried(Record, frozen=True, kw_only=True, tag="train"):
    """A candidate's acceptance on the commit that would land."""

    candidate: str
    onto: str
    commit: str
    """Empty after a conflict."""
    inputs: Inputs
    conflicts: tuple[str, ...] = ()
    runs: tuple[Run, ...] = ()

    @property
    def passed(self) -> bool:
        return bool(self.commit) and all(run.passed for run in self.runs)


class Deployed(Record, frozen=True, kw_only=True, tag="deployed"):
    candidate: str
    commit: str
    release: str
    run: Run

    @property
    def passed(self) -> bool:
        return self.run.passed and bool(self.release)


class Observed(Record, frozen=True, kw_only=True, tag="observed"):
    inputs: Inputs
    run: Run


class RemovalChecked(Record, frozen=True, kw_only=True, tag="removal"):
    """`remove_after` was run. It belongs to no step."""

    step: str = ""
    inputs: Inputs
    run: Run


_Known = (
    Started
    | HandedOff
    | Question
    | Answer
    | Proved
    | Approved
    | Tried
    | Deployed
    | Observed
    | RemovalChecked
)
_DECODER: msgspec.json.Decoder[Record] = msgspec.json.Decoder(_Known)
_TAGS = {kind: kind.__struct_config__.tag for kind in get_args(_Known)}
R = TypeVar("R", bound=Record)


class _Versioned(msgspec.Struct):
    version: int


@dataclass(frozen=True)
class Ledger:
    folder: Path
    _seen: dict[str, Record] = field(default_factory=dict, compare=False, repr=False)
    """A command looks again after each record that it adds, and need only read the new ones."""

    @classmethod
    def beside(cls, plan_file: Path, change_id: str) -> "Ledger":
        return cls(plan_file.parent / f"{change_id}{SUFFIX}")

    def add(self, record: R) -> R:
        """Store a record, and give it back with its id and time."""
        numbers = (int(found[1]) for found in map(_NAME.fullmatch, self._names()) if found)
        name = f"{max(numbers, default=0) + 1:05}-{_TAGS[type(record)]}-{os.urandom(4).hex()}"
        record = msgspec.structs.replace(record, id=name, at=datetime.now(UTC))
        fields = _encodable(msgspec.to_builtins(record))
        content = msgspec.json.format(msgspec.json.encode(fields)) + b"\n"
        files.replace(self.folder / f"{name}.json", content)
        return record

    def new_log(self) -> Path:
        # Not `.log`, which most repositories ignore.
        return self.folder / "logs" / f"{os.urandom(6).hex()}.txt"

    def read(self) -> tuple[list[Record], list[str]]:
        """The records, oldest first, and what is wrong with each file that is none."""
        records, problems = [], []
        for name in self._names():
            try:
                if name not in self._seen:
                    self._seen[name] = self._record(name)
                records.append(self._seen[name])
            except (OSError, ValueError) as error:
                problems.append(printable(f"{self.folder / name}: {error}"))
        return sorted(records, key=lambda record: record.order), sorted(problems)

    def _names(self) -> list[str]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        return [name for name in names if name.endswith(".json") and not name.startswith(".")]

    def _record(self, name: str) -> Record:
        with open(f"{self.folder}/{name}", "rb", buffering=0) as file:
            content = file.read().removeprefix(b"\xef\xbb\xbf")
        try:
            version = msgspec.json.decode(content, type=_Versioned).version
            if version != VERSION:
                raise ValueError(f"it has format {version}, not {VERSION}; upgrade remit")
            record = _DECODER.decode(content)
        except msgspec.DecodeError as error:
            raise ValueError(f"it is damaged ({error}); restore it, or delete it") from None
        if name != f"{record.id}.json" or not _NAME.fullmatch(name):
            raise ValueError("its name is not its id; rename it back, or delete it")
        return record


def _encodable(value: object) -> object:
    """JSON cannot hold the bytes of a path that is not UTF-8, so they are spelled out."""
    if isinstance(value, str):
        return os.fsencode(value).decode(errors="backslashreplace")
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return list(map(_encodable, value)) if isinstance(value, list | tuple) else value
