"""Claude Code."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from remit.errors import RemitError
from remit.identity import Origin
from remit.repo import Repo
from remit.runtimes.base import CLAUDES_SKILLS, Call, Event, Finding
from remit.runtimes.dialect import DialectRuntime, is_on_machine
from remit.runtimes.settings_file import read_json
from remit.runtimes.tools import WRITING_NAME, paths_written_by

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
_CURSORS_TOOLS = ("Shell", "Delete")  # It runs these hooks too.
_PATH_FIELDS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}


class Claude(DialectRuntime):
    name = "claude"
    title = "Claude Code"
    settings_name = _SETTINGS
    skill_files = (CLAUDES_SKILLS,)
    subagent_files = (".claude/agents/*.md",)
    events = _EVENTS

    def read(self, payload: bytes, env: Mapping[str, str]) -> Call:
        data, event = self.decode(payload)
        pid = env.get("CLAUDE_PID", "")
        origin = Origin(
            data.session_id,
            data.agent_id,
            data.agent_type,
            id_in_shell=data.session_id,
            client_pid=int(pid) if pid.isdigit() else None,
            cleared=data.source == "clear",
        )
        call = Call(event, data.hook_event_name, origin, data.cwd)
        if data.tool_name in _SHELL_TOOLS:
            command = msgspec.convert(data.tool_input.get("command", ""), str)
            background = data.tool_name == "Monitor" or data.tool_input.get("run_in_background")
            return replace(call, command=command, background=bool(background))
        if field := _PATH_FIELDS.get(data.tool_name):
            return replace(call, writes=(data.text(field),))
        if writes := paths_written_by(data.tool_name, data.tool_input):
            return replace(call, writes=writes)
        return replace(call, shell_script=env.get("CLAUDE_ENV_FILE", ""))

    def is_present(self, repo: Repo) -> bool:
        return is_on_machine(repo, ["claude"], [_user_folder(repo), repo.main_root / ".claude"])

    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        return self.probe_with(repo, "Write", file_path=path)

    def brings_hooks_to(self, tree: Repo) -> bool:
        return tree.root.is_relative_to(tree.main_root / ".claude/worktrees")

    def findings(self, repo: Repo) -> list[Finding]:
        try:
            _require_hooks_enabled(repo)
        except RemitError as error:
            return [Finding(str(error), "Correct that setting, and start the client again.")]
        return []

    def install(self, repo: Repo) -> str:
        _require_hooks_enabled(repo)
        settings = self.settings(repo)
        handler = {"type": "command", "command": settings.hook_command(self.name), "timeout": 30}
        names = "|".join([*_PATH_FIELDS, *_SHELL_TOOLS, *_CURSORS_TOOLS])
        tools = f"^({names})$|^mcp__.*({WRITING_NAME})"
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


def _user_folder(repo: Repo) -> Path:
    return Path(repo.env.get("CLAUDE_CONFIG_DIR") or Path(repo.env.get("HOME", "/"), ".claude"))


def _require_hooks_enabled(repo: Repo) -> None:
    by_precedence = (
        repo.main_root / _SETTINGS,
        repo.main_root / ".claude/settings.json",
        _user_folder(repo) / "settings.json",
    )
    for path in by_precedence:
        disabled = read_json(path).get("disableAllHooks")
        if disabled:
            raise RemitError(f"{path} sets disableAllHooks, so Claude Code would not run the guard")
        if disabled is not None:
            return
