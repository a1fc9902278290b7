"""What a scripted model asks for, in words that fit any client, and what it is told in return.

Paths are given from the repository's root.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Read:
    path: str


@dataclass(frozen=True)
class Write:
    path: str
    content: str = "new\n"


@dataclass(frozen=True)
class Edit:
    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Tool:
    """A tool that only one client has, called by its own name."""

    name: str
    arguments: dict


@dataclass(frozen=True)
class Together:
    """Several calls in one turn, with one result. Only Claude Code's model can ask for it."""

    steps: tuple


@dataclass(frozen=True)
class Result:
    """What the model saw after one step."""

    text: str
    failed: bool

    @property
    def refused(self):
        """Whether remit stopped the step, rather than the client or the command itself."""
        return self.failed and "remit: " in self.text
