"""What remit needs to know of a runtime."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto

from remit.repo import Repo


class Event(Enum):
    START = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    STOP = auto()
    """The agent has finished its turn."""
    END = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Call:
    """One hook call, in no runtime's terms."""

    event: Event
    event_name: str = ""
    """The runtime's own name for it, which an answer may have to repeat."""
    session_id: str = ""
    directory: str = ""
    command: str | None = None
    """The text given to a shell tool."""
    writes: tuple[str, ...] = ()
    """The paths given to a file tool: absolute, or relative to `directory`."""


class Runtime(ABC):
    name: str
    title: str

    @abstractmethod
    def read(self, payload: bytes) -> Call: ...

    @abstractmethod
    def refuse(self, reason: str) -> str:
        """The output that stops a tool call and shows the model why. There is no `allow`."""

    @abstractmethod
    def inform(self, call: Call, text: str) -> str:
        """The output that puts `text` before the model. At a stop, it gets another turn."""

    @abstractmethod
    def install(self, repo: Repo) -> str:
        """Wire this clone, and say where."""

    @abstractmethod
    def is_installed(self, repo: Repo) -> bool: ...

    @abstractmethod
    def uninstall(self, repo: Repo) -> str | None:
        """Undo `install`, and say what was done, if anything."""
