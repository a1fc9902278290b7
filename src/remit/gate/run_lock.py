"""A check takes its turn in the test environment like any other run."""

from contextlib import suppress

from remit import lock
from remit.gate.checkout import Checkout
from remit.identity import Caller
from remit.launch import python_command
from remit.repo import AGENT_WORK, Repo
from remit.text import command_line

_WAIT_SECONDS = 600


def share_with(checkout: Checkout) -> None:
    """Make a lock that is taken in the checkout the lock of its source."""
    source, private = checkout.source, Repo.find(checkout.folder, checkout.env)
    with suppress(OSError):  # In a sandbox. A run that needs the lock will say what to do.
        lock.prepare(source)
    private.state_dir.mkdir(exist_ok=True)
    for link, target in (
        (private.state_dir / "run-lock", source.state_dir / "run-lock"),
        (private.agent_work_dir, source.agent_work_dir),
    ):
        with suppress(FileExistsError):
            link.symlink_to(target)
    with (private.git_dir / "info/exclude").open("a") as patterns:
        patterns.write(f"/{AGENT_WORK}\n")


def is_needed(command: str, repo: Repo, session: Caller) -> bool:
    """Whether it runs one of the `[lock] commands`, and takes no lock itself."""
    # Plans use this package, and need no rule.
    from remit import guard
    from remit.effects import UseEnvironment
    from remit.rules import Context

    effects = guard.effects_of(command, Context(session, str(repo.root), repo.env))
    return any(isinstance(effect, UseEnvironment) for effect in effects)


def around(command: str) -> str:
    locking = ["lock", "run", "--wait", str(_WAIT_SECONDS), "--", "bash", "-c", command]
    return command_line([*python_command("remit"), *locking])
