"""What the commit tests share."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from remit.commits import session_environment

OWN, OTHER, PEERS = "src/billing/api.py", "src/billing/fees.py", "src/orders/api.py"
STAGE = f"echo new >> {OWN} && git add {OWN}"
PAUSE = 'touch "$HOME/paused"; until [ -e "$HOME/go" ]; do sleep 0.02; done'


def routed(scratch, name):
    return scratch.session(name).with_env(**session_environment(scratch.repo, scratch.env))


def do(scratch, script):
    return scratch.ok("bash", "-ec", script)


def assert_landed(scratch, *paths):
    """The commit has just these paths, and only the peer's change is left."""
    assert scratch.committed() == list(paths)
    assert scratch.git("status", "--short") == f"M  {PEERS}"


@contextmanager
def paused(scratch, *command):
    """A command that has reached PAUSE. It is killed afterwards, with all that it started."""
    process = subprocess.Popen(
        command, cwd=scratch.root, env=scratch.env, stdin=subprocess.DEVNULL, start_new_session=True
    )
    try:
        while not os.path.exists(f"{scratch.env['HOME']}/paused"):
            assert process.poll() is None
            time.sleep(0.01)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
