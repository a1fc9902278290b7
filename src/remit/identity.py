"""Callers, and what an environment or a payload says of one. `sessions.callers` decides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

SESSION_VARIABLE = "REMIT_SESSION"

# What runtimes put into the environment of their shell commands, the most specific first.
SESSION_ID_VARIABLES = (
    "REMIT_SESSION_ID",
    "CODEX_THREAD_ID",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
)
MARKER_VARIABLES = ("CLAUDECODE", "GEMINI_CLI", "COPILOT_CLI", "OPENCODE")

ORIGIN_VARIABLE = "REMIT_STARTED_IN"
"""The root of the repository in which `remit run` gave the session its name."""
FENCE_VARIABLE = "REMIT_FENCE"
PROBE_VARIABLE = "REMIT_PROBE"
"""Set by `remit doctor`, whose trial calls must leave no trace."""
IDENTITY_VARIABLES = frozenset(
    {SESSION_VARIABLE, ORIGIN_VARIABLE, FENCE_VARIABLE, PROBE_VARIABLE}
    | {*SESSION_ID_VARIABLES, *MARKER_VARIABLES}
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
    agent_type: str = field(default="", compare=False)
    """A subagent's type, if that may give it a role."""
    parent: str = field(default="", compare=False)
    """The name of the session that started a subagent, if that may limit its role."""

    @property
    def descent(self) -> tuple[str, str]:
        """Callers that share a remit are equal, but may differ in this, and so in their roles."""
        return self.agent_type, self.parent

    @property
    def is_person(self) -> bool:
        return self.kind is Kind.PERSON

    @property
    def key(self) -> str:
        """What stands for this caller in remit's state."""
        return f"{self.kind.name}:{self.name}"

    @property
    def file_name(self) -> str:
        return self.key.replace("/", "_")

    @property
    def short_name(self) -> str:
        """What its branches and its worktree are named after."""
        return self.name if self.kind is Kind.NAMED else f"agent-{self.name[-8:]}"

    @classmethod
    def from_key(cls, key: str, agent_type: str = "", parent: str = "") -> "Caller":
        kind, _, name = key.partition(":")
        return cls(Kind[kind], name, agent_type, parent)

    def __str__(self) -> str:
        if self.kind is Kind.NAMED:
            return self.name
        if self.kind is Kind.UNNAMED:
            return f"unnamed session {self.name[-8:]}"
        return "a person" if self.is_person else "an unidentified agent"


@dataclass(frozen=True)
class Origin:
    """What a runtime's hook call says about who made it."""

    session_id: str = ""
    """For a subagent's call, its parent's."""
    agent_id: str = ""
    """A subagent's own id, where the runtime tells subagents apart."""
    agent_type: str = ""
    id_in_shell: str = ""
    """Which of the two ids the caller's shell commands will have in their environment, if any."""
    client_pid: int | None = None
    """The process that lives exactly as long as this one client, if that is known."""
    cleared: bool = False
    """The session id is new, but the client is one that has called before."""
    shares_environment: bool = False
    """The hook's environment may be that of another terminal's client."""

    @property
    def own_id(self) -> str:
        return self.agent_id or self.session_id


def runtime_id(env: Mapping[str, str]) -> str:
    return next(filter(None, map(env.get, SESSION_ID_VARIABLES)), "")


def is_in_a_runtime(env: Mapping[str, str]) -> bool:
    return any(map(env.get, (*SESSION_ID_VARIABLES, *MARKER_VARIABLES)))


def from_environment(env: Mapping[str, str]) -> Caller:
    if name := env.get(SESSION_VARIABLE):
        return Caller(Kind.NAMED, name)
    if session_id := runtime_id(env):
        return Caller(Kind.UNNAMED, session_id)
    return Caller(Kind.UNIDENTIFIED if is_in_a_runtime(env) else Kind.PERSON)
