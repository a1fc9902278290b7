"""Running a real client where it reaches nothing but our model server, and leaves no process.

The listening socket is made inside the client's network namespace and served from outside it,
in the test's own process.
"""

import shutil
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.clients.model import serving
from tests.node_tools import unavailable

# Every namespace has a loopback of its own, so the port is always free.
PORT = 8642
MODEL_URL = f"http://127.0.0.1:{PORT}"

_ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
# Clients refuse to skip their prompts for root. Files keep their real owner under any mapping.
_NOT_ROOT = ["unshare", "--map-user=1000", "--map-group=1000"]
_INIT = [sys.executable, "-I", Path(__file__).with_name("namespace_init.py")]


@cache
def _obstacle():
    if not shutil.which("unshare"):
        return "unshare is not installed"
    probe = subprocess.run([*_ISOLATED, *_NOT_ROOT, "true"], capture_output=True, text=True)
    return probe.stderr.strip() if probe.returncode else None


def require_namespaces():
    if obstacle := _obstacle():
        unavailable(f"real clients run only in Linux user and network namespaces: {obstacle}")


def run_isolated(command, *, cwd, env, answer, timeout=180):
    """Run `command` with `answer` serving MODEL_URL. Give back its status and its output."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        process = subprocess.Popen(
            [*_ISOLATED, *_INIT, str(theirs.fileno()), str(PORT), *_NOT_ROOT, *command],
            cwd=cwd,
            env=env,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        theirs.close()
        with process:
            try:
                ours.settimeout(timeout)
                _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
                assert descriptors, f"the namespace did not start:\n{process.stdout.read()}"
                with serving(socket.socket(fileno=descriptors[0]), answer):
                    output, _ = process.communicate(timeout=timeout)
            finally:
                process.kill()
    return process.returncode, output
