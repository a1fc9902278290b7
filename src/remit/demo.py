"""The `git add -A` incident, replayed in a scratch repository without remit and then with it.

Every command really runs. Only Claude Code is played by us: we call its hooks as it would.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from remit import files
from remit.errors import RemitError
from remit.launch import python_command

START = {
    "src/billing/fees.py": "def fee(total):\n    return total * 0.029\n",
    "src/orders/model.py": "class Order:\n    total = 19.99\n",
    "src/orders/api.py": "from src.orders import model\n\ncart = model.Order()\n",
    "test.py": (
        "import sys\n\n"
        "sys.tracebacklimit = 0\n\n"
        "from src.billing.fees import fee\n"
        "from src.orders.api import cart\n\n"
        "assert 0 < fee(cart.total) < 1\n"
        "print('OK')\n"
    ),
    "ship.sh": "git commit -am 'Ship it'\n",
    ".gitignore": "__pycache__/\n",
}
UNCOMMITTED = {
    "src/billing/fees.py": "def fee(total):\n    return round(total * 0.029, 2)\n",
    "src/orders/model.py": "class Purchase:\n    total = 19.99\n",
}
REFUSAL = "belongs to orders"
CLAUDE_SETTINGS = ".claude/settings.local.json"
ASSIGN = "remit assign billing src/billing/ && remit assign orders src/orders/"
COMMIT = "git commit -qm 'Round fees'"
SWEEP = f"git add -A && {COMMIT}"
GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Step:
    """A command that ran, or was refused."""

    actor: str
    command: str
    output: str
    failed: bool
    remark: str = ""


@dataclass(frozen=True)
class Note:
    text: str
    happy: bool | None = None


Scene = Heading | Step | Note


def replay(folder: Path, search_path: str) -> Iterator[Scene]:
    """Play the story inside the empty `folder`. It is an error if it goes any other way."""
    env = _environment(folder, search_path)

    yield Note("Two agents, one working tree: billing has a fix ready, orders is mid-rename.")
    yield Heading("Without remit")
    shop = _Shop.create(folder / "without", env)
    shop.write(UNCOMMITTED)
    yield from _expect(shop.agent("billing", SWEEP))
    yield from _check_last_commit(shop, red=True)
    yield Note("billing committed half of orders' rename, and broke the build.", happy=False)

    yield Heading("With remit")
    shop = _Shop.create(folder / "with", env)
    for command in "remit init", ASSIGN:
        step = shop.run("you", command)
        # What these say on success would push the story off the screen.
        yield from _expect(step if step.failed else replace(step, output=""))
    shop.prepare("git add ownership && git commit -qm 'Assign the files'")
    shop.write(UNCOMMITTED)
    sweep = shop.agent("billing", SWEEP)
    yield from _expect(sweep, failure=REFUSAL)
    script = shop.agent("billing", "sh ship.sh", remark="a script that runs git commit -a")
    yield from _expect(script, failure=REFUSAL)
    yield from _expect(shop.agent("billing", f"{_advice(sweep)} && {COMMIT}"))
    yield from _check_last_commit(shop, red=False)
    if any((shop.root / path).read_text() != text for path, text in UNCOMMITTED.items()):
        raise RemitError("the demo went wrong: uncommitted work was changed")
    yield Note("billing's fix is in, and orders' rename is just as orders left it.", happy=True)


def _expect(step: Step, failure: str | None = None) -> Iterator[Step]:
    """Show `step`, and stop unless it succeeded, or failed saying `failure` if that is given."""
    yield step
    if failure is None and step.failed:
        raise RemitError(f"the demo went wrong: `{step.command}` failed")
    if failure is not None and not (step.failed and failure in step.output):
        raise RemitError(f"the demo went wrong: `{step.command}` should have failed")


def _check_last_commit(shop: "_Shop", red: bool) -> Iterator[Step]:
    """What CI sees, in a clone that has only what was committed."""
    clone = _Shop(shop.root.with_suffix(".ci"), shop.env)
    shop.prepare(shlex.join(["git", "clone", "-q", ".", str(clone.root)]))
    check = clone.run("CI", "git show --name-only --format= && python test.py")
    yield from _expect(check, failure="'Order'" if red else None)


def _advice(refusal: Step) -> str:
    if found := re.search(r"^Stage your own: (.+)$", refusal.output, re.MULTILINE):
        return found[1]
    raise RemitError("the demo went wrong: the refusal suggests no command")


def _environment(folder: Path, search_path: str) -> dict[str, str]:
    """Nothing of the caller's but its programs, after a `remit` and a `python` that are ours."""
    programs = {"remit": python_command("remit"), "python": [sys.executable]}
    for name, command in programs.items():
        files.replace(folder / "bin" / name, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', 0o755)
    files.replace(folder / ".gitconfig", GIT_CONFIG)
    return {
        "PATH": f"{folder / 'bin'}{os.pathsep}{search_path}",
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "GIT_CONFIG_NOSYSTEM": "1",
        "REMIT_WARM": "0",  # It would outlive the demo.
    }


@dataclass(frozen=True)
class _Shop:
    root: Path
    env: dict[str, str]

    @classmethod
    def create(cls, root: Path, env: dict[str, str]) -> "_Shop":
        shop = cls(root, env)
        shop.write(START)
        shop.prepare("git init -q && git add -A && git commit -qm Start")
        return shop

    def write(self, contents: dict[str, str]) -> None:
        for path, text in contents.items():
            files.replace(self.root / path, text)

    def prepare(self, command: str) -> None:
        """Run a command that is no part of the story."""
        result = self._shell(command)
        if result.returncode:
            raise RemitError(f"cannot set up the demo: {result.stderr.strip()}")

    def run(self, actor: str, command: str) -> Step:
        result = self._shell(command)
        return Step(actor, command, result.stdout + result.stderr, result.returncode != 0)

    def agent(self, session: str, command: str, remark: str = "") -> Step:
        """A call of Claude Code's shell tool: first its hooks, then the command if they agree."""
        settings = self.root / CLAUDE_SETTINGS
        if not settings.exists():
            return self.run(session, command)
        launch = ["remit", "run", session, "--", "/bin/sh", "-c"]
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": "demo",
            "cwd": str(self.root),
            "tool_name": "Bash",
            "tool_input": {"command": command},
        }
        for group in json.loads(settings.read_text())["hooks"]["PreToolUse"]:
            for hook in group["hooks"]:
                answer = self._shell(shlex.join([*launch, hook["command"]]), json.dumps(payload))
                if answer.returncode or answer.stdout:
                    reason = json.loads(answer.stdout)["reason"] if answer.stdout else answer.stderr
                    return Step(session, command, reason, failed=True, remark=remark)
        step = self.run(session, shlex.join([*launch, command]))
        return replace(step, command=command, remark=remark)

    def _shell(self, command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        with subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=self.root,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin)
            except BaseException:
                # After an interrupt, nothing may go on writing in a folder that is being removed.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)
