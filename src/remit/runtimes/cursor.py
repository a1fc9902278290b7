"""Cursor. This follows its documentation, and has not been run against the client itself."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from remit.identity import Origin
from remit.repo import Repo
from remit.runtimes.base import CLAUDES_SKILLS, COMMON_SKILLS, TIMEOUT_SECONDS, Call, Event
from remit.runtimes.dialect import DialectRuntime, is_on_machine
from remit.runtimes.settings_file import Json
from remit.runtimes.tools import WRITING_NAME, paths_written_by

# With failClosed an empty answer blocks, and "allow" might skip the user's approval.
_NO_OPINION = "{}"
_DEAF_AT = ("postToolUseFailure", "subagentStart")


class Cursor(DialectRuntime):
    name = "cursor"
    title = "Cursor"
    settings_name = ".cursor/hooks.json"
    settings_version = 1
    skill_files = (COMMON_SKILLS, CLAUDES_SKILLS)
    pre_tool = "preToolUse"
    informs_at = (Event.START, Event.AFTER_TOOL)
    # subagentStop does not say which subagent has stopped.
    events: ClassVar = {
        "sessionStart": Event.START,
        "preToolUse": Event.BEFORE_TOOL,
        "postToolUse": Event.AFTER_TOOL,
        "postToolUseFailure": Event.AFTER_TOOL,
        "stop": Event.STOP,
        "subagentStart": Event.START,
        "sessionEnd": Event.END,
    }

    def sent(self, fields: Json, env: Mapping[str, str]) -> bool:
        return "cursor_version" in fields

    def translate(self, fields: Json) -> Json:
        event = fields.get("hook_event_name", "")
        conversation = fields.get("parent_conversation_id") or fields.get("conversation_id")
        return fields | {
            "hook_event_name": event[:1].lower() + event[1:],  # Claude's file has capitals.
            "session_id": conversation or fields.get("session_id", ""),
            "agent_id": fields.get("subagent_id") or "",
            "cwd": fields.get("cwd") or next(iter(fields.get("workspace_roots") or ()), ""),
            "reason": fields.get("status", ""),
        }

    def read(self, payload: bytes, env: Mapping[str, str]) -> Call:
        data, event = self.decode(payload)
        # Only the CLI is said to put an id into its shell, and one process serves many chats.
        origin = Origin(data.session_id, data.agent_id)
        # A message after the user has stopped the agent would start it again.
        deaf = data.hook_event_name in _DEAF_AT or data.reason == "aborted"
        call = Call(event, data.hook_event_name, origin, data.cwd, can_inform=not deaf)
        if data.tool_name == "Shell":
            folder = os.path.join(data.cwd, data.tool_input.get("working_directory") or ".")
            return replace(call, directory=os.path.normpath(folder), command=data.text("command"))
        if data.tool_name in ("Write", "Delete"):
            field = "path" if "path" in data.tool_input else "file_path"
            return replace(call, writes=(data.text(field),))
        tool = data.tool_name.removeprefix("MCP:")
        return replace(call, writes=paths_written_by(tool, data.tool_input))

    def refuse(self, reason: str) -> str:
        return json.dumps({"permission": "deny", "agent_message": reason, "user_message": reason})

    def inform(self, call: Call, text: str) -> str:
        field = "followup_message" if call.event is Event.STOP else "additional_context"
        return json.dumps({field: text})

    def let_pass(self, call: Call) -> str:
        return _NO_OPINION

    def is_present(self, repo: Repo) -> bool:
        folders = [Path(repo.env.get("HOME", "/"), ".cursor"), repo.main_root / ".cursor"]
        return is_on_machine(repo, ["cursor", "cursor-agent"], folders)

    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        return self.probe_with(repo, "Write", file_path=path)

    def install(self, repo: Repo) -> str:
        settings = self.settings(repo)
        command = settings.portable_hook_command(self.name, without_remit=_NO_OPINION)
        handler = {"command": command, "timeout": TIMEOUT_SECONDS}
        for_tools = {**handler, "matcher": f".*(Shell|{WRITING_NAME}).*"}
        entries = {name: for_tools if "Tool" in name else handler for name in self.events}
        settings.install({**entries, self.pre_tool: {**for_tools, "failClosed": True}})
        return (
            f"{self.title}: hooks are in {settings}\n"
            "  They run only if you open the repository's root as a workspace, and trust it.\n"
            "  They follow Cursor's documentation, and have not been tested with Cursor itself."
        )

    def uninstall(self, repo: Repo) -> str | None:
        return super().uninstall(repo) if self.settings(repo).mentions_us else None
