"""The steps of working under a contract, as skills and subagent definitions.

Each is one file in `prompts/`, for both kinds of contract: a description, a blank line, the text.
"""

from collections.abc import Iterator
from pathlib import Path
from string import Template

from remit import wiring
from remit.errors import RemitError
from remit.ownership.contracts import Contract, Kind
from remit.ownership.partition import Partition
from remit.ownership.settings import FILE
from remit.repo import Repo
from remit.runtimes.skills import Definition
from remit.text import printable

TOPIC = "contracts"

_PROMPTS = Path(__file__).with_name("prompts")
_WORDS: dict[Kind, dict[str, str]] = {
    "code": {
        "prefix": "",
        "option": "",
        "subject": "code",
        "decisions": "layout, naming, logging, errors, shared utilities and the seams of features",
    },
    "test": {
        "prefix": "test-",
        "option": " --kind test",
        "subject": "test code",
        "decisions": "layout, naming, fixtures, test data, what is faked and the shape of a test",
    },
}


def install(repo: Repo, kind: Kind) -> Iterator[str]:
    """For a contract that has just been started. The other one keeps what it has."""
    try:
        if not wiring.wired_runtimes(repo):
            raise RemitError("no runtime is wired in this clone")
        yield from wiring.teach(repo, {TOPIC: definitions(repo)})
    except (RemitError, OSError) as error:  # As in a sandbox. The contract holds without them.
        yield f"the {kind} contract has no skills yet: {error}\n  A person can run: remit init"


def definitions(repo: Repo) -> list[Definition]:
    partition = Partition.load(repo)
    tickets = partition.settings.options.contract.tickets.strip().removeprefix("./").strip("/")
    return [it for each in partition.contracts.values() for it in _for_contract(each, tickets)]


def _for_contract(contract: Contract, tickets: str) -> Iterator[Definition]:
    words = _WORDS[contract.kind] | {
        "kind": contract.kind,
        "contract": printable(contract.path),
        "pending": printable(contract.pending_path),
        "tickets": printable(tickets),
    }
    for file in sorted(_PROMPTS.glob("subagents/*.md")):
        role = words["prefix"] + file.stem
        description, _, text = _filled(file, words).partition("\n\n")
        ending = _filled(_PROMPTS / "subagent-ending.md", words)
        yield Definition("subagent", role, description, f"{text}\n{ending}")
        names = {"role": role, "session": _session_for(role)}
        words[f"as_{file.stem}"] = _filled(_PROMPTS / "delegation.md", names).strip()
    for file in sorted(_PROMPTS.glob("skills/*.md")):
        description, _, text = _filled(file, words).partition("\n\n")
        yield Definition("skill", f"remit-{words['prefix']}{file.stem}", description, text)


def _session_for(role: str) -> str:
    if role.endswith("implementer"):
        return "`remit run OWNER -- CLIENT`"
    return f'`remit run {role} -- CLIENT`, with `{role} = "{role}"` under `[roles]` in `{FILE}`'


def _filled(file: Path, words: dict[str, str]) -> str:
    return Template(file.read_text("utf-8")).substitute(words)
