"""Who is calling: one answer for the tool hook, the git hooks and the command line."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

SESSION_VARIABLE = "REMIT_SESSION"

# What runtimes put into the environment of their shell commands.
SESSION_ID_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
)
MARKER_VARIABLES = ("CLAUDECODE", "GEMINI_CLI", "COPILOT_CLI", "OPENCODE")

FENCE_VARIABLE = "REMIT_FENCE"
IDENTITY_VARIABLES = frozenset(
    {SESSION_VARIABLE, FENCE_VARIABLE, *SESSION_ID_VARIABLES, *MARKER_VARIABLES}
)


class Kind(Enum):
    PERSON = "person"
    NAMED = "named session"
    UNNAMED = "unnamed session"
    UNIDENTIFIED = "unidentified agent"


@dataclass(frozen=True)
class Caller:
    kind: Kind
    name: str = ""
    """A named session's name, or the id that its runtime gave an unnamed one."""

    @property
    def is_person(self) -> bool:
        return self.kind is Kind.PERSON

    @property
    def key(self) -> str:
        """What stands for this caller in remit's state."""
        return f"{self.kind.name}:{self.name}"

    @classmethod
    def from_key(cls, key: str) -> "Caller":
        kind, _, name = key.partition(":")
        return cls(Kind[kind], name)

    def __str__(self) -> str:
        if self.kind is Kind.NAMED:
            return self.name
        if self.kind is Kind.UNNAMED:
            return f"unnamed session {self.name[:8]}"
        return "a person" if self.is_person else "an unidentified agent"


def identify(env: Mapping[str, str]) -> Caller:
    """The caller of a command or a git hook, who may be a person."""
    if name := env.get(SESSION_VARIABLE):
        return Caller(Kind.NAMED, name)
    for variable in SESSION_ID_VARIABLES:
        if session_id := env.get(variable):
            return Caller(Kind.UNNAMED, session_id)
    if any(env.get(variable) for variable in MARKER_VARIABLES):
        return Caller(Kind.UNIDENTIFIED)
    return Caller(Kind.PERSON)


def identify_agent(env: Mapping[str, str], session_id: str = "") -> Caller:
    """The caller of a pre-tool hook, who is never a person."""
    caller = identify(env)
    if caller.kind is Kind.NAMED:
        return caller
    if session_id:
        return Caller(Kind.UNNAMED, session_id)
    return Caller(Kind.UNIDENTIFIED) if caller.is_person else caller
