"""What the fence's tests share."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import cache

from tests.node_tools import unavailable

# Like any user but root, this one has no capabilities, so the fence needs a user namespace.
ORDINARY_USER = ("unshare", "--map-user=1000", "--map-group=1000")
FENCED = ("remit", "run", "--fence", "billing", "--")


@cache
def _obstacle():
    if not (shutil.which("bwrap") and shutil.which("unshare")):
        return "bwrap or unshare is not installed"
    probe = [*ORDINARY_USER, "bwrap", "--dev-bind", "/", "/", "true"]
    return subprocess.run(probe, capture_output=True, text=True).stderr.strip()


def require_bubblewrap():
    if obstacle := _obstacle():
        unavailable(f"the fence needs bubblewrap and user namespaces: {obstacle}")


@contextmanager
def running(scratch, *command):
    """A command that has printed its first line."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=scratch.root, env=scratch.env, stdin=pipe, stdout=pipe, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "up\n"
            yield process
        finally:
            process.kill()
