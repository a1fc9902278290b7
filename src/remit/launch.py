"""How an installed hook calls back into this installation of remit."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_PACKAGE = os.path.dirname(__file__)

Defer = Callable[[Callable[[], None]], None]
"""Takes work that the caller need not wait for."""


def at_once(work: Callable[[], None]) -> None:
    work()


@dataclass(frozen=True)
class Request:
    """What a module's `respond` is given. It prints its answer, and returns an exit status.

    The rest is where it always is, in the environment and the working directory.
    """

    arguments: Sequence[str]
    stdin: bytes = b""
    defer: Defer = at_once
    waited: float = 0
    """How many seconds the caller has lost already."""
    rest: Callable[[], int] | None = None
    """All that is left to do, if a worker was lost after git had run."""


def python_command(module: str, *arguments: str) -> list[str]:
    """A command that runs `module` from any directory, whatever the PATH."""
    # Neither PYTHONPATH nor the user's project may shadow our imports. -I would also hide a
    # remit that was installed with `pip install --user`.
    return [sys.executable, "-EP", "-m", module, *arguments]


def quick_command(*module_and_arguments: str) -> list[str]:
    """The same for a module's `respond`, which runs in the warm process if it can."""
    return _without_site("client", f"{_PACKAGE}/warm", *module_and_arguments)


def quick_git_command(module: str) -> list[str]:
    """The same for a module that may wait its turn, or hand over to git."""
    return _without_site("remit.warm.relay", os.path.dirname(_PACKAGE), module)


def _without_site(module: str, folder: str, *arguments: str) -> list[str]:
    """To import `site` would take longer than the call, and to run a script a fifth as long."""
    code = f"import sys; sys.path.append(sys.argv[1]); import {module} as m; m.main(*sys.argv[2:])"
    return [sys.executable, "-EPS", "-c", code, folder, *arguments]
