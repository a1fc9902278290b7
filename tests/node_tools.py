"""Real programs from npm, at pinned versions, installed into `.cache/` on first use."""

import os
import shutil
import subprocess

import pytest
from filelock import FileLock

from tests.scratch import PROJECT

CACHE = PROJECT / ".cache" / "node"

# Executable: the package that has it.
PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "gemini": "@google/gemini-cli@0.72.0",
    "copilot": "@github/copilot@1.0.102",
    "opencode": "opencode-ai@1.19.5",
    "husky": "husky@9.1.7",
    "lint-staged": "lint-staged@15.5.2",
    "lefthook": "lefthook@2.3.3",
}


def unavailable(reason):
    """Skip a test that this machine cannot run. CI has to run them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip this test: {reason}", pytrace=False)
    pytest.skip(reason)


def node_tool(name):
    """The path of the executable `name`. Its folder holds only that package's programs."""
    package = PACKAGES[name]
    if not (shutil.which("node") and shutil.which("npm")):
        unavailable(f"{package} needs node and npm on PATH")
    prefix = CACHE / package.replace("/", "+")
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix / "lock"):
        # Written last, so that an interrupted install is made again.
        installed = prefix / "installed"
        if not installed.exists():
            _install(package, prefix)
            installed.touch()
    return prefix / "node_modules" / ".bin" / name


def _install(package, prefix):
    shutil.rmtree(prefix / "node_modules", ignore_errors=True)
    result = subprocess.run(
        ["npm", "install", "--prefix", prefix, "--no-save", "--no-audit", "--no-fund", package],
        cwd=prefix,
        # Lefthook's install script would put its hooks into this checkout, were it to find it.
        env={**os.environ, "CI": "true", "GIT_DIR": os.devnull},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, f"npm could not install {package}:\n{result.stderr}"
