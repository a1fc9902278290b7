"""GitHub Copilot CLI."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from remit import files
from remit.identity import Origin
from remit.patch_format import paths_in
from remit.repo import Repo
from remit.runtimes.base import CLAUDES_SKILLS, COMMON_SKILLS, TIMEOUT_SECONDS, Call, Event, Finding
from remit.runtimes.claude import Claude
from remit.runtimes.dialect import DialectRuntime, Payload, hook_starter, is_on_machine
from remit.runtimes.settings_file import Json, parse_json
from remit.runtimes.tools import WRITING_NAME, paths_written_by
from remit.text import quote

_FILE_TOOLS = ("Write", "Edit", "create", "edit", "apply_patch")
_FIELDS = {
    "sessionId": "session_id",
    "agentId": "agent_id",
    "agentType": "agent_type",
    "parentAgentId": "parent_agent_id",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
}
# A camelCase payload does not name its event, so the first of these fields that it has decides.
_EVENT_BY_FIELD = {
    "toolResult": "PostToolUse",
    "error": "PostToolUseFailure",
    "toolName": "PreToolUse",
    "response": "SubagentStop",
    "stopReason": "Stop",
    "agentName": "SubagentStart",
    "source": "SessionStart",
    "reason": "SessionEnd",
}


class Copilot(DialectRuntime):
    name = "copilot"
    title = "Copilot CLI"
    settings_name = ".github/hooks/remit.json"
    settings_version = 1
    skill_files = (COMMON_SKILLS, CLAUDES_SKILLS)
    subagent_files = (".github/agents/*.agent.md", *Claude.subagent_files)
    events = Claude.events

    def sent(self, fields: Json, env: Mapping[str, str]) -> bool:
        # A variable alone proves nothing: Claude Code may have been started from Copilot's shell.
        unlike_claude = "transcript_path" not in fields or "COPILOT_PROJECT_DIR" in env
        return "timestamp" in fields and unlike_claude

    def translate(self, fields: Json) -> Json:
        event = next((name for key, name in _EVENT_BY_FIELD.items() if key in fields), "")
        data = {"hook_event_name": event} | {_FIELDS.get(k, k): v for k, v in fields.items()}
        return data | {"session_id": data.get("parent_agent_id") or data.get("session_id", "")}

    def read(self, payload: bytes, env: Mapping[str, str]) -> Call:
        data, event = self.decode(payload)
        if event is Event.STOP and data.agent_id:
            event = Event.OTHER  # Its parent's turn goes on.
        client = hook_starter() if event is Event.START else None
        origin = Origin(
            data.session_id,
            data.agent_id,
            data.agent_type,
            # A subagent's shell has an id that is in no payload.
            id_in_shell="" if data.agent_id else data.session_id,
            client_pid=client.pid if client else None,
        )
        call = Call(event, data.hook_event_name, origin, data.cwd)
        if data.tool_name in ("Bash", "bash"):
            background = data.tool_input.get("mode") == "async" or data.tool_input.get("detach")
            return replace(call, command=data.text("command"), background=bool(background))
        return replace(call, writes=_writes(data))

    def refuse(self, reason: str) -> str:
        """The one form that blocks under both spellings of the event."""
        return json.dumps({"permissionDecision": "deny", "permissionDecisionReason": reason})

    def inform(self, call: Call, text: str) -> str:
        if call.event is Event.STOP:
            return super().inform(call, text)
        return json.dumps({"additionalContext": text})  # Claude's nested form is dropped.

    def is_present(self, repo: Repo) -> bool:
        return is_on_machine(repo, ["copilot"], [_user_folder(repo)])

    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        return self.probe_with(repo, "Write", path=path)

    def install(self, repo: Repo) -> str:
        settings = self.settings(repo)
        command = settings.portable_hook_command(self.name)
        # A pre-tool hook that crashes or is missing blocks the call, with no option asked for.
        handler = {"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS}
        for_tools = {"matcher": f".*(Bash|{WRITING_NAME}).*", **handler}
        settings.install({name: for_tools if "Tool" in name else handler for name in self.events})
        return (
            f"{self.title}: hooks are in {settings}\n"
            "  They do not run until you start copilot here, and trust the folder for good."
        )

    def findings(self, repo: Repo) -> list[Finding]:
        config = _user_folder(repo) / "config.json"
        text = files.decode(config.read_bytes(), config) if config.exists() else ""
        # Copilot heads the file with comments.
        trusted = parse_json(re.sub(r"(?m)^[ \t]*//.*", "", text), config).get("trustedFolders")
        if any(repo.main_root.is_relative_to(Path(it).resolve()) for it in trusted or ()):
            return []
        problem = f"{self.title} does not trust this folder, so `copilot -p` runs no hook"
        fix = f"Start copilot in {quote(str(repo.main_root))}, and trust the folder for good"
        return [Finding(problem, fix)]


def _writes(data: Payload) -> tuple[str, ...]:
    if data.tool_name not in _FILE_TOOLS:
        return paths_written_by(data.tool_name, data.tool_input)
    if isinstance(data.tool_input, str):
        return paths_in(data.tool_input)
    return () if data.tool_input.get("command") == "view" else (data.text("path"),)


def _user_folder(repo: Repo) -> Path:
    return Path(repo.env.get("COPILOT_HOME") or Path(repo.env.get("HOME", "/"), ".copilot"))
