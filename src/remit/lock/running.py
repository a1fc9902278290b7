"""Running a command for exactly as long as the lock is held.

    wrapper ── keeper ── command

The wrapper is the process that the caller knows, and may kill. The keeper outlives it, waits for
the command and frees the lock. Should both be killed, the command's inherited descriptor still
holds it. All three stay in the caller's process group, so the terminal and job control just work.
"""

import os
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress

from remit.lock.local import Turn, acquire, holder
from remit.lock.record import RUNS_VARIABLE
from remit.repo import Repo
from remit.text import quote

_FROM_TERMINAL = {signal.SIGINT, signal.SIGQUIT, signal.SIGHUP}
_RELAYED = {*_FROM_TERMINAL, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM}
_SENTINEL_CHECK_SECONDS = 0.5
_STRAGGLER_SECONDS = 0.5


def run_locked(repo: Repo, who: str, command: Sequence[str]) -> int:
    """The command's status, or minus the signal that ended it. Raises BusyError if it cannot run.

    This forks and takes over signals, so it is for a process that does nothing else.
    """
    turn = acquire(repo, who, tuple(command))
    env = dict(repo.env)
    if turn:
        env[RUNS_VARIABLE] = f"{env.get(RUNS_VARIABLE, '')} {turn.holder.run}".strip()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _RELAYED)
    to_keeper, to_wrapper = socket.socketpair()
    if not (keeper := os.fork()):
        try:
            to_keeper.close()
            status = _keep(turn, command, env, mask, to_wrapper)
            _tell(to_wrapper, str(status).encode())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    to_wrapper.close()
    if turn:
        os.close(turn.descriptor)
    for number in _RELAYED:
        signal.signal(number, lambda received, _: _tell(to_keeper, bytes([received])))
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    ending = os.waitstatus_to_exitcode(os.waitpid(keeper, 0)[1])
    with suppress(ConnectionError, ValueError):
        return int(to_keeper.recv(16))
    return ending


def _keep(
    turn: Turn | None,
    command: Sequence[str],
    env: Mapping[str, str],
    mask: set[int | signal.Signals],
    wrapper: socket.socket,
) -> int:
    relayed = False
    try:
        # Python ignores these two signals for itself, and the command must not inherit that.
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)
        child = os.posix_spawnp(command[0], [*command], env, setsigmask=mask, setsigdef=defaults)
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError | ValueError)
        problem = "command not found" if missing else getattr(error, "strerror", error)
        _say(f"cannot run {quote(command[0])}: {problem}")
        status = 127 if missing else 126
    else:
        status, relayed = _wait(child, turn, wrapper)
    if turn and relayed and status < 0:
        _leave_to_stragglers(turn)
    elif turn:
        turn.release()
    return status


def _wait(child: int, turn: Turn | None, wrapper: socket.socket) -> tuple[int, bool]:
    """The child's status, and whether we passed it a signal."""
    for number in signal.sigpending() & _RELAYED:  # These may have come before the child did.
        signal.sigwait([number])
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    sources, relayed = [woken, wrapper], False
    try:
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            for source in select.select(sources, [], [], _SENTINEL_CHECK_SECONDS)[0]:
                if not (numbers := source.recv(64)):
                    sources.remove(source)
                for number in numbers if source is wrapper else b"":
                    relayed |= _relay(child, number)
            if turn:
                turn.restore_sentinel()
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


def _leave_to_stragglers(turn: Turn) -> None:
    """A shell that is killed leaves its tests running. They keep the lock until they end."""
    os.close(turn.descriptor)
    deadline = time.monotonic() + _STRAGGLER_SECONDS
    while holder(turn.repo) == turn.holder:
        if time.monotonic() > deadline:
            _say("processes that the command started are still running, and keep the run lock")
            return
        time.sleep(0.01)


def _tell(link: socket.socket, message: bytes) -> None:
    with suppress(OSError):  # The other end has gone.
        link.send(message)


def _say(message: str) -> None:
    with suppress(OSError):
        print(f"remit: {message}", file=sys.stderr, flush=True)
