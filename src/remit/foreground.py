"""What only the process that the user started can do, even if a warm process does its thinking.

That process loads this for every commit, so only modules that are built into Python are imported.
"""

import _signal  # type: ignore[import-not-found]
import posix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

Command = tuple[list[str], str, dict[str, str], bytes | None, str | None, str | None]
"""The arguments of `spawn`."""


class Foreground:
    """As it is when this very process is the user's."""

    def __init__(self) -> None:
        self.locks: set[int] = set()
        """The descriptors of the locks that are held just now."""

    def run(self, command: Command, then: "Callable[[int], int]") -> int:
        """Run a command, once only, and pass its status to `then`, which is as in `complete`."""
        return then(spawn(*command))

    def complete(self, rest: "Callable[[], int]") -> int:
        """Do all that is left. It must pickle, and bear being begun again under the same locks."""
        return rest()

    def insist(self) -> None:
        """What follows needs the user's own streams. Call this before changing anything."""


current = Foreground()


def spawn(
    words: list[str],
    directory: str,
    env: dict[str, str],
    stdin: bytes | None,
    hold: str | None,
    sign: str | None,
) -> int:
    """Run a program on this process's descriptors, and give its status as a shell would.

    Its process locks the file `hold` for life, and adds its id to the name of the file `sign`.
    """
    pipe = None if stdin is None else posix.pipe()
    if (child := posix.fork()) == 0:
        try:
            if pipe:
                posix.dup2(pipe[0], 0)
            _become(words, directory, env, hold, sign)
        except OSError as error:
            posix.write(2, f"remit: cannot run {words[0]!r}: {error}\n".encode())
        finally:
            posix._exit(127)
    endings = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP)
    before = [_signal.signal(each, lambda n, _: kill(child, n)) for each in endings]
    try:
        if pipe:
            _feed(*pipe, stdin or b"")
        status = posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1])
    finally:
        for ending, handler in zip(endings, before, strict=True):
            _signal.signal(ending, handler)
    return status if status >= 0 else 128 - status


def kill(process: int, signal: int) -> None:
    try:
        posix.kill(process, signal)
    except ProcessLookupError:
        return


def _become(
    words: list[str], directory: str, env: dict[str, str], hold: str | None, sign: str | None
) -> None:
    if hold:  # A POSIX lock passes through `exec`, but not to any daemon.
        posix.set_inheritable(descriptor := posix.open(hold, posix.O_WRONLY), True)
        posix.lockf(descriptor, posix.F_LOCK, 0)
    if sign and posix.access(sign, posix.F_OK):
        posix.rename(sign, f"{sign}{posix.getpid()}")
    for ignored_by_python in _signal.SIGPIPE, _signal.SIGXFSZ:
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    posix.chdir(directory)
    posix.execve(words[0], words, env)


def _feed(reading: int, writing: int, content: bytes) -> None:
    posix.close(reading)
    try:
        with open(writing, "wb") as pipe:
            pipe.write(content)
    except BrokenPipeError:
        return
