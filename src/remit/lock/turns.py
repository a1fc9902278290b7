"""What a run asks of a back end, and what it gets."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from remit.errors import BusyError, UsageError
from remit.lock.record import DEFAULT, Holder
from remit.repo import Repo
from remit.text import quote

# Lower case, because names go into file names, and some file systems fold case.
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise UsageError(
            f"{quote(name)} cannot name a lock: use up to 64 lower-case letters, digits, - and _, "
            "starting with a letter or digit"
        )


@dataclass(frozen=True)
class Request:
    who: str
    command: tuple[str, ...]
    name: str = DEFAULT
    wait: float = 0
    progress: Callable[[Holder, int], None] = lambda holder, place: None
    """Called again and again while waiting, with the holder and our place in line: 1 is next."""

    def __post_init__(self) -> None:
        check_name(self.name)
        if not self.wait >= 0:
            raise UsageError(f"the wait must be 0 or more seconds, not {self.wait:g}")

    @property
    def resource(self) -> str:
        return "the test environment" if self.name == DEFAULT else f"the resource {self.name}"

    def refusal(self, holder: Holder | None) -> BusyError:
        """Why this did not get its turn. Between two turns there is no holder to name."""
        state = f"is in use by {holder}" if holder else "goes to a run that was waiting first"
        waited = f"gave up after {self.wait:g} s: " if self.wait else ""
        return BusyError(f"{waited}{self.resource} {state}. Nothing ran.")


class Turn(Protocol):
    """The lock, held."""

    @property
    def holder(self) -> Holder: ...

    @property
    def descriptor(self) -> int:
        """The command inherits this, and so keeps the lock if everything else is killed."""

    def lost(self) -> str | None:
        """Why the lock is gone, if it is. Call it twice a second, since it also does upkeep."""

    def release(self) -> None:
        """Free the lock, even if other processes still have its descriptor."""


class BackEnd(Protocol):
    def acquire(self, repo: Repo, request: Request) -> Turn | None: ...

    def holder(self, repo: Repo, name: str) -> Holder | None: ...

    def held(self, repo: Repo) -> list[Holder]: ...
