"""Running a command for exactly as long as the lock is held.

    wrapper ── keeper ── command

The wrapper is the process that the caller knows, and may kill. The keeper takes the lock, outlives
the wrapper, waits for the command and frees the lock. Should both be killed, the command's
inherited descriptor still holds it. All three stay in the caller's process group, so the terminal
and job control just work.
"""

import fcntl
import os
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from remit import lock
from remit.errors import RemitError
from remit.lock import Request, Turn, stopping
from remit.repo import Repo
from remit.text import quote

_FROM_TERMINAL = {signal.SIGINT, signal.SIGQUIT, signal.SIGHUP}
_RELAYED = {*_FROM_TERMINAL, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM}
_UPKEEP_SECONDS = 0.25
_STRAGGLER_SECONDS = 0.5


class _Abandoned(KeyboardInterrupt):
    """The wrapper got a signal, or died, before the command began."""

    def __init__(self, number: int) -> None:
        self.number = number


def run_locked(repo: Repo, request: Request) -> int:
    """The command's status, minus the signal that ended it, or remit's own after saying why.

    This forks and takes over signals, so it is for a process that does nothing else.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _RELAYED)
    to_keeper, to_wrapper = socket.socketpair()
    if not (keeper := os.fork()):
        try:
            to_keeper.close()
            status, unreleased = _keep(repo, request, mask, to_wrapper)
            _tell(to_wrapper, f"{status} {unreleased}".encode())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    to_wrapper.close()
    for number in _RELAYED:
        signal.signal(number, lambda received, _: _tell(to_keeper, bytes([received])))
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    status, unreleased = os.waitstatus_to_exitcode(os.waitpid(keeper, 0)[1]), ""
    with suppress(ConnectionError, ValueError):
        told, unreleased = to_keeper.recv(256).decode().split(" ")
        status = int(told)
    if status < 0:
        with suppress(RemitError, OSError):
            _mention_stragglers(repo, request.name, unreleased)
            lock.tidy(repo)
    return status


def _keep(
    repo: Repo, request: Request, mask: set[int | signal.Signals], wrapper: socket.socket
) -> tuple[int, str]:
    """The run's status, and its id if the lock is left to the processes that inherited it."""
    stopping.adopt_orphans()
    try:
        with _abandoned_with(wrapper):
            turn = lock.acquire(repo, request)
    except _Abandoned as abandoned:
        return -abandoned.number, ""
    except (RemitError, OSError) as error:
        say(str(error))
        return error.exit_code if isinstance(error, RemitError) else 1, ""
    command, env, relayed = request.command, lock.environment(turn, repo.env), False
    try:
        # Python ignores these two signals for itself, and the command must not inherit that.
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)
        child = os.posix_spawnp(command[0], [*command], env, setsigmask=mask, setsigdef=defaults)
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError | ValueError)
        problem = "command not found" if missing else getattr(error, "strerror", error)
        say(f"cannot run {quote(command[0])}: {problem}")
        status = 127 if missing else 126
    else:
        status, relayed = _wait(child, turn, wrapper)
    if turn and relayed and status < 0:
        return status, turn.holder.run  # A shell that is killed leaves its tests running.
    if turn:
        turn.release()
    return status, ""


@contextmanager
def _abandoned_with(wrapper: socket.socket) -> Iterator[None]:
    """Interrupt any wait, in any back end, when the wrapper passes on a signal or dies."""
    waiting = True

    def check(*_: object) -> None:
        nonlocal waiting
        with suppress(BlockingIOError):
            while waiting:
                number = (wrapper.recv(1, socket.MSG_DONTWAIT) or [signal.SIGKILL])[0]
                if signal.getsignal(number) != signal.SIG_IGN:  # As SIGHUP is under nohup.
                    waiting = False
                    raise _Abandoned(number)

    signal.signal(signal.SIGIO, check)
    flags = fcntl.fcntl(wrapper, fcntl.F_GETFL)
    fcntl.fcntl(wrapper, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(wrapper, fcntl.F_SETFL, flags | os.O_ASYNC)
    try:
        check()
        yield
    finally:
        waiting = False
        fcntl.fcntl(wrapper, fcntl.F_SETFL, flags)


def _wait(child: int, turn: Turn | None, wrapper: socket.socket) -> tuple[int, bool]:
    """The child's status, and whether we passed it a signal."""
    for number in signal.sigpending() & _RELAYED:  # These may have come before the child did.
        signal.sigwait([number])
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    sources, relayed, checked = [woken, wrapper], False, time.monotonic()
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0] != child:
            if ended[0]:  # An orphan that we adopted.
                continue
            if turn and time.monotonic() - checked >= _UPKEEP_SECONDS:
                checked = time.monotonic()
                if reason := turn.lost():
                    say(f"the run lock was lost, so the run is being stopped: {reason}")
                    stopping.stop_descendants()
                    return 1, False
            for source in select.select(sources, [], [], _UPKEEP_SECONDS)[0]:
                if not (numbers := source.recv(64)):
                    sources.remove(source)
                for number in numbers if source is wrapper else b"":
                    relayed |= _relay(child, number)
    finally:
        signal.set_wakeup_fd(-1)
    return os.waitstatus_to_exitcode(ended[1]), relayed


def _relay(child: int, number: int) -> bool:
    """Pass a signal on, unless the child has it already: a second Ctrl-C would abort a teardown."""
    with suppress(ProcessLookupError, PermissionError):
        # The keeper only has the signal too if it went to the whole process group.
        if number in _FROM_TERMINAL and number in signal.sigpending():
            signal.sigwait([number])
            if os.getpgid(child) == os.getpgrp():
                return False
        os.kill(child, number)
    return True


def _mention_stragglers(repo: Repo, name: str, run: str) -> None:
    deadline = time.monotonic() + _STRAGGLER_SECONDS
    while run and (found := lock.holder(repo, name)) and found.run == run:
        if time.monotonic() > deadline:
            say("processes that the command started are still running, and keep the run lock")
            return
        time.sleep(0.01)


def _tell(link: socket.socket, message: bytes) -> None:
    with suppress(OSError):  # The other end has gone.
        link.send(message)


def say(message: str) -> None:
    with suppress(OSError):
        print(f"remit: {message}", file=sys.stderr, flush=True)
