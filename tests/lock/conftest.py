import os
import signal
import subprocess
from contextlib import suppress

import pytest


@pytest.fixture
def start(empty):
    """Start a shell script under the lock, as billing, and wait for its first line of output.

    For a run that `waits`, that is remit's first line on stderr.
    """
    runs = []

    def start(script="echo; read line", command=None, options=(), prefix=(), waits=False):
        run = subprocess.Popen(
            [*prefix, "remit", "lock", "run", *options, "--", *(command or ["sh", "-c", script])],
            cwd=empty.root,
            env=empty.session("billing").env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        runs.append(run)
        run.first_line = (run.stderr if waits else run.stdout).readline()
        assert run.first_line, run.stderr.read()
        return run

    yield start
    for run in runs:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(run.pid, signal.SIGKILL)
        with run:
            pass
