"""Calling a hook as Claude Code does, and the repositories that remit is measured in."""

import json
import shlex
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from check import SESSIONS, history

from remit.runtimes import RUNTIMES
from tests.scratch import Scratch, clean_environment

BEFORE, AFTER = "PreToolUse", "PostToolUse"
LARGE_FILES = 100_000
TEAMS = [f"team{number:02}" for number in range(SESSIONS)]


@dataclass(frozen=True)
class Hook:
    """One session's hook command, in its own terminal."""

    terminal: Scratch
    command: list[str]
    session: str = "billing"

    def payload(self, event: str, fields: dict) -> str:
        common = {
            "hook_event_name": event,
            "session_id": self.session,
            "cwd": str(self.terminal.root),
            "transcript_path": f"{self.terminal.env['HOME']}/.claude/{self.session}.jsonl",
            "permission_mode": "default",
        }
        return json.dumps(common | fields)

    def call(self, event: str, fields: dict) -> tuple[bool, float]:
        """Whether it refused, and how many seconds the whole process took."""
        payload, start = self.payload(event, fields).encode(), time.perf_counter()
        # With a timeout, `run` would poll for the exit, and the sleeps would be in the figure.
        done = subprocess.run(
            self.command,
            cwd=self.terminal.root,
            env=self.terminal.env,
            input=payload,
            capture_output=True,
        )
        seconds = time.perf_counter() - start
        assert done.returncode in (0, 2), f"{shlex.join(self.command)} failed: {done}"
        return done.returncode == 2 or is_refusal(done.stdout), seconds

    def refuses(self, fields: dict) -> bool:
        return self.call(BEFORE, fields)[0]

    def time(self, event: str, fields: dict) -> float:
        """Only a call that is let through counts."""
        refused, seconds = self.call(event, fields)
        assert not refused, f"{shlex.join(self.command)} refused {str(fields)[:200]}"
        return seconds

    def write(self, path: str, content: str = "new = 1\n") -> dict:
        file = str(self.terminal.root / path)
        return {"tool_name": "Write", "tool_input": {"file_path": file, "content": content}}


def shell(command: str) -> dict:
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def is_refusal(output: bytes) -> bool:
    answer = json.loads(output or "{}")
    decision = answer.get("hookSpecificOutput", {}).get("permissionDecision")
    return decision in ("deny", "ask") or answer.get("decision") == "block"


def team_tree(folder: Path, files: int) -> Scratch:
    """The 64 sessions and 2,000 patterns of check.py. Each team has files in src/TEAM/part1/."""
    tree = Scratch.create(folder / "repo", clean_environment(folder / "home"))
    tree.git("fast-import", stdin=history(files, commits=0))
    tree.git("reset", "--hard")
    # Git reads a file again at every look until the index is a second younger than it.
    time.sleep(1.1)
    tree.git("update-index", "--refresh")
    return tree


def sharing(terminal: Scratch, tree: Scratch) -> Scratch:
    """The tree, with the warm process of another terminal."""
    return replace(tree, env=tree.env | {it: terminal.env[it] for it in ("TMPDIR", "REMIT_WARM")})


def remit_hooks(tree: Scratch, sessions: Iterable[str]) -> list[Hook]:
    """Install remit and start these sessions."""
    tree.session("").ok("remit", "init", "--runtime", "claude")
    settings = RUNTIMES["claude"].settings(tree.repo)
    (command,) = {settings.installed_command(event) for event in (BEFORE, AFTER)}
    env = {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": str(tree.root)}
    hooks = [Hook(tree.session(it).with_env(**env), shlex.split(command), it) for it in sessions]
    for hook in hooks:
        hook.call("SessionStart", {"source": "startup"})
    return hooks


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in header, ["---", *["---:"] * (len(header) - 1)], *rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def print_target(met: bool, text: str) -> None:
    print(f"- {'met' if met else 'MISSED'}: {text}", flush=True)
