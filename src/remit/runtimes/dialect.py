"""The hook protocol that Claude Code began, and that most other runtimes speak a form of."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from remit import processes
from remit.repo import Repo
from remit.runtimes.base import Call, Event, Runtime
from remit.runtimes.settings_file import Json, SettingsFile


class Payload(msgspec.Struct):
    hook_event_name: str = ""
    session_id: str = ""
    agent_id: str = ""
    agent_type: str = ""
    source: str = ""
    reason: str = ""
    cwd: str = ""
    tool_name: str = ""
    tool_input: Any = {}
    tool_response: Any = None

    def text(self, field: str) -> str:
        """An input that the tool cannot do without."""
        return msgspec.convert(self.tool_input.get(field), str)


class DialectRuntime(Runtime):
    settings_version: int | None = None
    events: ClassVar[dict[str, Event]]
    pre_tool = "PreToolUse"

    def translate(self, fields: Json) -> Json:
        """A payload's fields, under the names that `Payload` has for them."""
        return fields

    def decode(self, payload: bytes) -> tuple[Payload, Event]:
        # json, unlike msgspec, accepts the half of a surrogate pair that a model can emit.
        data = msgspec.convert(self.translate(json.loads(payload)), Payload)
        data.hook_event_name = data.hook_event_name or self.pre_tool
        # The same client goes on after /clear, under a new id.
        event = None if data.reason == "clear" else self.events.get(data.hook_event_name)
        return data, event or Event.OTHER

    def refuse(self, reason: str) -> str:
        denial = {
            "hookEventName": self.pre_tool,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return json.dumps({"decision": "block", "reason": reason, "hookSpecificOutput": denial})

    def inform(self, call: Call, text: str) -> str:
        if call.event is Event.STOP:
            return json.dumps({"decision": "block", "reason": text})
        output = {"hookEventName": call.event_name, "additionalContext": text}
        return json.dumps({"hookSpecificOutput": output})

    def settings(self, repo: Repo) -> SettingsFile:
        return SettingsFile(repo, self.settings_name, self.settings_version)

    def probe_with(self, repo: Repo, tool: str, **tool_input: str) -> tuple[str, bytes] | None:
        command = self.settings(repo).installed_command(self.pre_tool)
        payload = {"tool_name": tool, "tool_input": tool_input}
        return (command, json.dumps(payload).encode()) if command else None

    def is_installed(self, repo: Repo) -> bool:
        return self.settings(repo).has_hook(self.pre_tool)

    def uninstall(self, repo: Repo) -> str | None:
        removed = self.settings(repo).uninstall()
        return f"{self.title}: removed the hooks from {self.settings_name}" if removed else None


def is_on_machine(repo: Repo, programs: Iterable[str], folders: Iterable[Path]) -> bool:
    """An editor or an alias can start a client that is not on the PATH, so its settings count."""
    path = repo.env.get("PATH", "")
    return any(it.is_dir() for it in folders) or any(shutil.which(it, path=path) for it in programs)


def hook_starter() -> processes.Ancestor | None:
    """The process that started this hook, past any shell in between."""
    outside = (it for it in processes.ancestors() if it.arguments[1:2] not in (["-c"], ["-lc"]))
    return next(outside, None)
