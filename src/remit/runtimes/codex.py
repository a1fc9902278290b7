"""Codex CLI."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from remit.identity import SESSION_VARIABLE, Origin
from remit.patch_format import paths_in
from remit.repo import Repo
from remit.runtimes.base import COMMON_SKILLS, TIMEOUT_SECONDS, Call, Event, Finding
from remit.runtimes.dialect import DialectRuntime, Payload, hook_starter
from remit.runtimes.tools import WRITING_NAME, paths_written_by
from remit.text import command_line

_LONGEST_SESSION_END = 3  # Seconds. Codex warns of a longer timeout.
_DENIED = re.compile(r"Read-only file system|Operation not permitted")


class Codex(DialectRuntime):
    name = "codex"
    title = "Codex"
    settings_name = ".codex/hooks.json"
    skill_files = (COMMON_SKILLS,)
    subagent_files = (".codex/agents/*.toml",)
    informs_at = (Event.START, Event.AFTER_TOOL)
    events: ClassVar = {
        "SessionStart": Event.START,
        "PreToolUse": Event.BEFORE_TOOL,
        "PostToolUse": Event.AFTER_TOOL,
        "Stop": Event.STOP,
        "SubagentStart": Event.START,
        "SubagentStop": Event.END,
        "SessionEnd": Event.END,
    }

    def read(self, payload: bytes, env: Mapping[str, str]) -> Call:
        data, event = self.decode(payload)
        call = Call(event, data.hook_event_name, _origin(data, event, env), data.cwd)
        if data.tool_name == "Bash":
            return replace(call, command=data.text("command"), advice=_sandbox_advice(data, env))
        if data.tool_name == "apply_patch":
            return replace(call, writes=paths_in(data.text("command")))
        return replace(call, writes=paths_written_by(data.tool_name, data.tool_input))

    def is_present(self, repo: Repo) -> bool:
        return bool(shutil.which("codex", path=repo.env.get("PATH", "")))

    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        patch = f"*** Begin Patch\n*** Add File: {path}\n+\n*** End Patch\n"
        return self.probe_with(repo, "apply_patch", command=patch)

    def install(self, repo: Repo) -> str:
        settings = self.settings(repo)
        command = settings.portable_hook_command(self.name)
        handler = {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}
        tools = f".*(Bash|{WRITING_NAME}).*"
        settings.install(
            {
                **{event: {"hooks": [handler]} for event in self.events},
                "PreToolUse": {"matcher": tools, "hooks": [{**handler, "onFailure": "block"}]},
                "PostToolUse": {"matcher": tools, "hooks": [handler]},
                "SessionEnd": {"hooks": [{**handler, "timeout": _LONGEST_SESSION_END}]},
            }
        )
        return (
            f"{self.title}: hooks are in {settings}\n"
            "  They do not run until you start codex here, trust the folder, and trust them in "
            "/hooks."
        )

    def findings(self, repo: Repo) -> list[Finding]:
        from remit.runtimes import codex_trust  # No hook call needs it.

        return codex_trust.findings(repo) if self.is_present(repo) else []

    def launch_command(self, command: list[str]) -> list[str]:
        """The shared server would give this session the variables of whoever started it."""
        options = {word.partition("=")[0] for word in command}
        if os.path.basename(command[0]) != "codex" or options & {"--no-daemon", "--remote"}:
            return command
        # Subcommands that never use that server, such as `exec`, ignore the option.
        return [command[0], "--no-daemon", *command[1:]]


def _origin(data: Payload, event: Event, env: Mapping[str, str]) -> Origin:
    # Looking at processes takes time, and matters only at a start or to a launch name.
    starter = hook_starter() if event is Event.START or env.get(SESSION_VARIABLE) else None
    shared = starter is not None and "app-server" in starter.arguments[1:]
    return Origin(
        data.session_id,
        data.agent_id,
        data.agent_type,
        id_in_shell=data.agent_id or data.session_id,
        client_pid=starter.pid if starter and not shared else None,
        cleared=data.source == "clear",
        shares_environment=shared,
    )


def _sandbox_advice(data: Payload, env: Mapping[str, str]) -> str:
    """What to allow, after a command has run into the sandbox's read-only `.git`."""
    denials = list(filter(_DENIED.search, str(data.tool_response).splitlines()))
    repo = Repo.guarding(data.cwd, env) if denials else None
    if repo is None or not any(f"{repo.common_dir}/" in line for line in denials):
        return ""
    restart = command_line(["codex", "--add-dir", str(repo.common_dir)])
    return (
        "remit: Codex's sandbox keeps git from writing its own folder. Run the command again "
        f"with escalated permissions, or ask the user to start you with: {restart}"
    )
