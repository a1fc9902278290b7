"""Claude Code."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from remit.errors import RemitError
from remit.identity import Origin
from remit.repo import Repo
from remit.runtimes.base import Call, Event, Runtime
from remit.runtimes.settings_file import SettingsFile, read_json

# Unlike settings.json, this one is also read when the client starts in a subdirectory.
_SETTINGS = ".claude/settings.local.json"

_EVENTS = {
    "SessionStart": Event.START,
    "PreToolUse": Event.BEFORE_TOOL,
    "PostToolUse": Event.AFTER_TOOL,
    "PostToolUseFailure": Event.AFTER_TOOL,
    "Stop": Event.STOP,
    "SubagentStart": Event.START,
    "SubagentStop": Event.END,
    "SessionEnd": Event.END,
}
_SHELL_TOOLS = ("Bash", "Monitor")
_PATH_FIELDS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}


class _Payload(msgspec.Struct):
    hook_event_name: str = "PreToolUse"
    session_id: str = ""
    agent_id: str = ""
    agent_type: str = ""
    source: str = ""
    reason: str = ""
    cwd: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}


class Claude(Runtime):
    name = "claude"
    title = "Claude Code"

    def read(self, payload: bytes, env: Mapping[str, str]) -> Call:
        # json, unlike msgspec, accepts the half of a surrogate pair that a model can emit.
        data = msgspec.convert(json.loads(payload), _Payload)
        # The same client goes on after /clear, under a new id.
        event = Event.OTHER if data.reason == "clear" else _EVENTS.get(data.hook_event_name)
        pid = env.get("CLAUDE_PID", "")
        origin = Origin(
            data.session_id,
            data.agent_id,
            data.agent_type,
            id_in_shell=data.session_id,
            client_pid=int(pid) if pid.isdigit() else None,
            cleared=data.source == "clear",
        )
        call = Call(event or Event.OTHER, data.hook_event_name, origin, data.cwd)
        if data.tool_name in _SHELL_TOOLS:
            command = msgspec.convert(data.tool_input.get("command", ""), str)
            background = data.tool_name == "Monitor" or data.tool_input.get("run_in_background")
            return replace(call, command=command, background=bool(background))
        if field := _PATH_FIELDS.get(data.tool_name):
            return replace(call, writes=(msgspec.convert(data.tool_input.get(field), str),))
        return replace(call, shell_script=env.get("CLAUDE_ENV_FILE", ""))

    def refuse(self, reason: str) -> str:
        denial = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return json.dumps({"decision": "block", "reason": reason, "hookSpecificOutput": denial})

    def inform(self, call: Call, text: str) -> str:
        if call.event is Event.STOP:
            return json.dumps({"decision": "block", "reason": text})
        output = {"hookEventName": call.event_name, "additionalContext": text}
        return json.dumps({"hookSpecificOutput": output})

    def is_present(self, repo: Repo) -> bool:
        return True

    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        command = SettingsFile(repo, _SETTINGS).installed_command("PreToolUse")
        payload = {"tool_name": "Write", "tool_input": {"file_path": path}}
        return (command, json.dumps(payload).encode()) if command else None

    def install(self, repo: Repo) -> str:
        _require_hooks_enabled(repo)
        settings = SettingsFile(repo, _SETTINGS)
        handler = {"type": "command", "command": settings.hook_command(self.name), "timeout": 30}
        tools = "|".join([*_PATH_FIELDS, *_SHELL_TOOLS])
        settings.install(
            {
                "SessionStart": {"hooks": [handler]},
                "PostToolUse": {"matcher": tools, "hooks": [handler]},
                "PostToolUseFailure": {"matcher": tools, "hooks": [handler]},
                "Stop": {"hooks": [handler]},
                "SubagentStart": {"hooks": [handler]},
                "SubagentStop": {"hooks": [handler]},
                "SessionEnd": {"hooks": [handler]},
                # Without onFailure, a hook that crashes or times out lets the call run.
                "PreToolUse": {"matcher": tools, "hooks": [{**handler, "onFailure": "block"}]},
            }
        )
        return f"{self.title}: hooks are in {settings}"

    def is_installed(self, repo: Repo) -> bool:
        return SettingsFile(repo, _SETTINGS).has_hook("PreToolUse")

    def uninstall(self, repo: Repo) -> str | None:
        removed = SettingsFile(repo, _SETTINGS).uninstall()
        return f"{self.title}: removed the hooks from {_SETTINGS}" if removed else None


def _require_hooks_enabled(repo: Repo) -> None:
    user_dir = repo.env.get("CLAUDE_CONFIG_DIR") or Path(repo.env.get("HOME", "/"), ".claude")
    by_precedence = (
        repo.main_root / _SETTINGS,
        repo.main_root / ".claude/settings.json",
        Path(user_dir, "settings.json"),
    )
    for path in by_precedence:
        disabled = read_json(path).get("disableAllHooks")
        if disabled:
            raise RemitError(f"{path} sets disableAllHooks, so Claude Code would not run the guard")
        if disabled is not None:
            return
