"""The warm process itself. It takes no call: it forks workers, and decides when all is over."""

import gc
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from remit.warm import programs, worker
from remit.warm.pool import Pool

IDLE_SECONDS = 600
_TICK_SECONDS = 1


def serve(listener: socket.socket, path: str, idle_seconds: float) -> None:
    """Until it is of no use, the socket is another's or gone, or remit's code changes."""
    watched = [path, *_sources()]
    stamps, looked = _stamps(watched), time.monotonic()
    pool = Pool(listener, worker.work, idle_seconds)
    while pool.tend(_TICK_SECONDS):
        if time.monotonic() - looked >= _TICK_SECONDS:
            looked = time.monotonic()
            if _stamps(watched) != stamps:
                break
    if _stamps([path]) == stamps[:1]:  # A successor may have taken the name.
        os.unlink(path)


def _sources() -> list[str]:
    """Remit's own modules, and the first of each library's."""
    modules = (
        it for name, it in sys.modules.items() if name.startswith("remit") or "." not in name
    )
    return list(filter(None, (getattr(module, "__file__", None) for module in modules)))


def _stamps(paths: list[str]) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = [None] * len(paths)
    for number, path in enumerate(paths):
        with suppress(OSError):
            found = os.stat(path)
            stamps[number] = found.st_ino, found.st_mtime_ns
    return stamps


def _reset_signals() -> None:
    """With its starter's, it might miss every deadline, or take any failed git for a success."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:  # Python's own doing
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def main(path: str, listening: str, starting: str) -> None:
    _reset_signals()
    asked_for = os.stat(f"{path}.new").st_ctime_ns
    programs.load()
    if any(os.stat(source).st_ctime_ns > asked_for for source in _sources()):
        return  # Remit is being upgraded, and we may have read parts of two versions.
    gc.freeze()  # Or each worker's first collection would copy every page.
    listener = socket.socket(fileno=int(listening))
    listener.listen(socket.SOMAXCONN)
    os.replace(f"{path}.new", path)
    os.close(int(starting))
    serve(listener, path, IDLE_SECONDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
