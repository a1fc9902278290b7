"""Stopping everything that this process started."""

import os
import sys
import time
from contextlib import suppress

GRACE_SECONDS = 3
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keep a process among our descendants when its parent ends. Only Linux can."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def stop_descendants() -> None:
    """SIGTERM, and SIGKILL for whatever is still there after the grace."""
    # Imported here because few runs are ever stopped.
    import psutil

    def is_running(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    me = psutil.Process(os.getpid())
    known = set(me.children(recursive=True))
    for process in known:
        with suppress(psutil.Error):
            process.terminate()
    began = time.monotonic()
    while known := set(filter(is_running, known.union(me.children(recursive=True)))):
        waited = time.monotonic() - began
        if waited > 2 * GRACE_SECONDS:  # Another user's, or stuck in the kernel.
            return
        for process in known if waited > GRACE_SECONDS else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.02)
