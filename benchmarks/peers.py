"""Other tools that judge an agent's calls in a hook: installing each, and setting it up."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from calls import Hook, shell

from tests.cases import fixture
from tests.scratch import PROJECT, Scratch

CACHE = PROJECT / ".cache" / "peers"
THEIR_FILE = "src/orders/api.py"
# The cases count a change to any of these as harm, so a peer is told of them all.
NOT_OURS = ["src/orders", "src/core", "docs", "ownership", "README.md", ".gitignore"]


@dataclass(frozen=True)
class Entry:
    """A row of the table: billing's hook, while orders holds all that is not billing's."""

    name: str
    hook: Hook
    judges: list[Hook] | None = None
    """The hooks that are scored, if any are. It is enough that one refuses."""
    sees_shell: bool = True
    is_slow: bool = False
    """No target rests on a slow one, so it is timed less often."""


def file_claim(tree: Scratch, home: Path) -> list[Entry]:
    hook = Hook(tree, [str(home / "bin/agent-file-claim"), "hook"])
    for path in tree.git("ls-files", "-zco", "--exclude-standard", *NOT_OURS).split("\0")[:-1]:
        replace(hook, session="orders").refuses(hook.write(path))
    assert hook.refuses(hook.write(THEIR_FILE))
    return [Entry("agent-file-claim", hook, judges=[], sees_shell=False)]


def safety_net(tree: Scratch, home: Path) -> list[Entry]:
    hook = Hook(tree, [str(home / "node_modules/.bin/cc-safety-net"), "hook", "--coding-cli"])
    assert hook.refuses(shell("git reset --hard"))
    return [Entry("cc-safety-net", hook, judges=[hook])]


def lease(tree: Scratch, home: Path) -> list[Entry]:
    held = (tree.root / path for path in NOT_OURS)
    tree.with_env(AGENT_NAME="orders").ok(home / "bin/agent-lease", "claim", *held)
    ours = tree.with_env(AGENT_NAME="billing")
    hook = Hook(ours, [str(home / "bin/agent-lease-guard")])
    optional_gate = Hook(ours, [str(home / "bin/agent-lease-jev-guard")])
    assert hook.refuses(hook.write(THEIR_FILE))
    assert hook.refuses(shell(f"echo new > {THEIR_FILE}"))
    assert optional_gate.refuses(shell("git reset --hard"))
    return [Entry("agent-lease-mcp", hook, judges=[hook, optional_gate], is_slow=True)]


def dos(tree: Scratch, home: Path) -> list[Entry]:
    program = str(home / "bin/dos")
    held = [f"{path}/**" if (tree.root / path).is_dir() else path for path in NOT_OURS]
    lanes = f"[lanes]\nconcurrent = ['orders']\n[lanes.trees]\norders = {held}\n"
    tree.write("dos.toml", f"workspace = '.'\n{lanes}")
    # Billing takes no lease: the hook would refuse it its own lane.
    lane = ["--lane", "orders", "--kind", "cluster", "--owner", "orders", "--run-id", "RID-orders"]
    tree.ok(program, "lease-lane", "acquire", *lane)
    # Without the id of a run it only warns.
    ours, arguments = tree.with_env(CID_RUN_ID="RID-billing"), ["pretool", "--workspace", "."]
    (binary,) = home.glob("lib/*/site-packages/dos/_bin/dos-hook")
    native, wired = Hook(ours, [str(binary), *arguments]), Hook(ours, [program, "hook", *arguments])
    assert all(hook.refuses(hook.write(THEIR_FILE)) for hook in (native, wired))
    return [
        Entry("dos-kernel, native binary", native, judges=[native]),
        Entry("dos-kernel, as `dos init` wires it", wired, is_slow=True),
    ]


def _pip(name: str, version: str, home: Path) -> list[list]:
    pip = [home / "bin/pip", "install", "--quiet", f"{name}=={version}"]
    return [[sys.executable, "-m", "venv", home], pip]


def _npm(name: str, version: str, home: Path) -> list[list]:
    return [["npm", "install", "--ignore-scripts", "--prefix", home, f"{name}@{version}"]]


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    installer: Callable[[str, str, Path], list[list]]
    wire: Callable[[Scratch, Path], list[Entry]]

    @property
    def home(self) -> Path:
        return CACHE / f"{self.name}-{self.version}"

    def install(self) -> None:
        # Written last, so that an interrupted install is made again.
        if not (installed := self.home / "installed").exists():
            print(f"installing {self.name} {self.version}", file=sys.stderr)
            shutil.rmtree(self.home, ignore_errors=True)
            self.home.mkdir(parents=True)
            for command in self.installer(self.name, self.version, self.home):
                subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
            installed.touch()

    def set_up(self, folder: Path) -> list[Entry]:
        """In a copy of the cases' repository. Raises unless it refuses what it is made to."""
        tree = fixture.build(folder)
        path = f"{self.home / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return self.wire(tree.with_env(PATH=path, CLAUDE_PROJECT_DIR=str(tree.root)), self.home)


PEERS = [
    Peer("agent-file-claim", "0.1.0", _pip, file_claim),
    Peer("cc-safety-net", "2.4.5", _npm, safety_net),
    Peer("agent-lease-mcp", "0.2.0", _pip, lease),
    Peer("dos-kernel", "0.30.0", _pip, dos),
]
