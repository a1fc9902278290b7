"""Running a user's command into a log, and leaving none of its processes behind."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from remit.text import Say

_GRACE_SECONDS = 3
_POLL_SECONDS = 0.05
# Its input ends without a line only if we are killed outright.
_WATCHDOG = 'read _ || kill -s KILL -- "-$0"'


def run_logged(
    command: str,
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    show: Say | None = None,
    seconds: float | None = None,
) -> int:
    """The status of shell text, as a shell gives it. Each line of its output also goes to `show`.

    Raises TimeoutError after `seconds`, and SystemExit or KeyboardInterrupt on a signal.
    """
    log.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + (seconds or float("inf"))
    with log.open("wb") as sink, log.open("rb") as written, _signals_raise():
        process = subprocess.Popen(
            ["bash", "-c", command],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
        unshown = b""
        with _ending_group(process, grace=0 if seconds else _GRACE_SECONDS):
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise TimeoutError
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                if show:
                    *lines, unshown = (unshown + written.read()).split(b"\n")
                    _show(lines, show)
        if show:
            _show((unshown + written.read()).splitlines(), show)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _show(lines: list[bytes], show: Say) -> None:
    with suppress(BrokenPipeError):  # A `| head` must not cut the run short.
        for line in lines:
            show(line.decode(errors="replace"))


@contextmanager
def _ending_group(process: subprocess.Popen[bytes], grace: float) -> Iterator[None]:
    def reaches_any(number: int) -> bool:
        process.poll()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)
            return True
        return False

    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, str(process.pid)],
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        deadline, running = time.monotonic() + grace, reaches_any(signal.SIGTERM)
        while running and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            running = reaches_any(0)
        if running:
            reaches_any(signal.SIGKILL)
        process.wait()
        watchdog.communicate(b"\n")


@contextmanager
def _signals_raise() -> Iterator[None]:
    def leave(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    endings = (signal.SIGTERM, signal.SIGHUP) if is_main else ()
    taken = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
