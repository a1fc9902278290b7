"""What remit needs to know of a runtime."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from remit.identity import Origin
from remit.repo import Repo

TIMEOUT_SECONDS = 30
"""What a runtime is told to wait for a hook."""
DEADLINE_SECONDS = 20
"""When a hook stops trying, and refuses."""

CLAUDES_SKILLS = ".claude/skills/*/SKILL.md"
COMMON_SKILLS = ".agents/skills/*/SKILL.md"


class Event(Enum):
    START = auto()
    """A session or a subagent begins."""
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    STOP = auto()
    """The agent has finished its turn."""
    END = auto()
    """A session or a subagent is over."""
    OTHER = auto()


@dataclass(frozen=True)
class Call:
    """One hook call, in no runtime's terms."""

    event: Event
    event_name: str = ""
    """The runtime's own name for it, which an answer may have to repeat."""
    origin: Origin = field(default_factory=Origin)
    directory: str = ""
    """Where the tool works: absolute, or relative to the hook's own directory."""
    command: str | None = None
    """The text given to a shell tool."""
    background: bool = False
    """The command goes on running after the call."""
    writes: tuple[str, ...] = ()
    """The paths given to a file tool: absolute, or relative to `directory`."""
    shell_script: str = ""
    """A file that the runtime sources before each of the session's commands."""
    shell_variables: dict[str, str] = field(default_factory=dict)
    """For the answer to a start: what the session's commands are to have in their environment."""
    withheld_name: str = ""
    """The name that the client was launched under, if it keeps that from hooks and commands."""
    advice: str = ""
    """What to tell the model about the way that its tool failed."""
    can_inform: bool = True
    """False where the model would not get what `inform` says, or should not."""


@dataclass(frozen=True)
class Finding:
    """Something that keeps the guard from working, and how to mend it."""

    problem: str
    fix: str


class Runtime(ABC):
    name: str
    title: str
    settings_name: str
    """The file that `install` writes, from a working tree's root."""
    skill_files: tuple[str, ...]
    """Where it finds skills, with `*` for a name. The first is the one to write."""
    subagent_files: tuple[str, ...] = ()
    """The same for subagents. None where a hook cannot tell one, which then has no role."""
    git_hooks_off = False
    """Whether it switches git's hooks off in its shell."""
    sets_shell_variables = False
    """Whether its answers can carry `Call.shell_variables`."""
    informs_at: tuple[Event, ...] = (Event.START, Event.BEFORE_TOOL, Event.AFTER_TOOL)
    """The events at which `inform` reaches the model. Notices wait for one of them."""

    @abstractmethod
    def read(self, payload: bytes, env: Mapping[str, str]) -> Call: ...

    @abstractmethod
    def refuse(self, reason: str) -> str:
        """The output that stops a tool call and shows the model why. There is no `allow`."""

    @abstractmethod
    def inform(self, call: Call, text: str) -> str:
        """The output that puts `text` before the model. At a stop, it gets another turn."""

    def let_pass(self, call: Call) -> str:
        """The output that leaves a call to the user's own permissions."""
        return ""

    @abstractmethod
    def is_present(self, repo: Repo) -> bool:
        """Whether the user seems to have this client, so that `init` should wire it."""

    @abstractmethod
    def install(self, repo: Repo) -> str:
        """Wire this working tree, and say where, with any step that only the user can take."""

    @abstractmethod
    def is_installed(self, repo: Repo) -> bool: ...

    @abstractmethod
    def uninstall(self, repo: Repo) -> str | None:
        """Undo `install`, and say what was done, if anything."""

    @abstractmethod
    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        """The pre-tool command as it is installed, and a payload that asks it to write `path`."""

    def findings(self, repo: Repo) -> list[Finding]:
        """Why the client would not run hooks that are installed, such as a want of trust."""
        return []

    def brings_hooks_to(self, tree: Repo) -> bool:
        """Whether the client runs the shared tree's hooks in this worktree."""
        return False

    def launch_command(self, command: list[str]) -> list[str]:
        """What `remit run` should start instead, if `command` starts this client."""
        return command
