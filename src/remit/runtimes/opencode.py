"""OpenCode, which has no command hooks: a plugin, `opencode.js`, forwards its calls."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Any

import msgspec

from remit import exclude, files
from remit.errors import RemitError
from remit.identity import SESSION_VARIABLE, Origin
from remit.launch import quick_command
from remit.patch_format import paths_in
from remit.repo import Repo
from remit.runtimes.base import (
    CLAUDES_SKILLS,
    COMMON_SKILLS,
    TIMEOUT_SECONDS,
    Call,
    Event,
    Finding,
    Runtime,
)
from remit.runtimes.dialect import hook_starter
from remit.runtimes.tools import WRITING_NAME, paths_written_by
from remit.text import command_line

_PLUGIN = ".opencode/plugins/remit.js"
_HEADER = "// remit plugin, version "
_COMMAND = re.compile(r'(?m)^const COMMAND = (\[".*"\]);$')
_EVENTS = {
    "session.created": Event.START,
    "session.resumed": Event.START,
    "session.idle": Event.STOP,
    "tool.execute.before": Event.BEFORE_TOOL,
    "tool.execute.after": Event.AFTER_TOOL,
}
_SERVERS = {"serve", "web", "acp"}
_PLUGINS_OFF = ("OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG")


class _Input(msgspec.Struct):
    session_id: str = msgspec.field(default="", name="sessionID")
    tool: str = ""
    args: Any = None


class _Context(msgspec.Struct):
    directory: str = ""
    parent_id: str = msgspec.field(default="", name="parentID")
    agent: str = ""
    alone: bool = False
    """No other conversation of this client is at work."""


class _Payload(msgspec.Struct):
    """A handler's two arguments, or an event, with what the plugin knows of the session."""

    context: _Context
    input: _Input | None = None
    output: dict[str, Any] = {}
    type: str = ""
    properties: _Input = msgspec.field(default_factory=_Input)

    @property
    def event_name(self) -> str:
        if not (self.input and self.input.tool):
            return self.type
        return "tool.execute.before" if self.input.args is None else "tool.execute.after"


class OpenCode(Runtime):
    name = "opencode"
    title = "OpenCode"
    settings_name = _PLUGIN
    skill_files = (COMMON_SKILLS, CLAUDES_SKILLS)
    subagent_files = (".opencode/agents/*.md",)
    informs_at = (Event.AFTER_TOOL,)
    sets_shell_variables = True

    def read(self, payload: bytes, env: Mapping[str, str]) -> Call:
        data = msgspec.convert(json.loads(payload), _Payload)
        event = _EVENTS.get(data.event_name, Event.OTHER)
        if event is Event.STOP and data.context.parent_id:
            event = Event.END
        call = Call(event, data.event_name, _origin(data, event, env), data.context.directory)
        if data.input is None:
            return call
        return _with_tool(call, data.input.tool, data.input.args or data.output.get("args") or {})

    def refuse(self, reason: str) -> str:
        return json.dumps({"refuse": reason})

    def inform(self, call: Call, text: str) -> str:
        return json.dumps({"tell": text, "env": call.shell_variables})

    def let_pass(self, call: Call) -> str:
        return self.inform(call, "") if call.shell_variables else ""

    def is_present(self, repo: Repo) -> bool:
        return bool(shutil.which("opencode", path=repo.env.get("PATH", "")))

    def install(self, repo: Repo) -> str:
        path = (repo.root / _PLUGIN).resolve()
        if not path.is_relative_to(repo.root):
            raise RemitError(f"{_PLUGIN} leads outside the repository, to {path}")
        if _installed(repo).strip() and not self.is_installed(repo):
            raise RemitError(f"{_PLUGIN} is not remit's plugin. Move it away, and try again.")
        exclude.add(repo, f"/{path.relative_to(repo.root)}")
        files.replace(path, _plugin(quick_command("remit.hook", self.name)))
        return f"{self.title}: the plugin is {_PLUGIN}; it loads when opencode next starts"

    def is_installed(self, repo: Repo) -> bool:
        return _HEADER in _installed(repo)

    def uninstall(self, repo: Repo) -> str | None:
        if not self.is_installed(repo):
            return None
        path = repo.root / _PLUGIN
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
            path.parent.parent.rmdir()
        return f"{self.title}: removed {_PLUGIN}"

    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        payload = {
            "input": {"tool": "write"},
            "output": {"args": {"filePath": path}},
            "context": {"directory": str(repo.root)},
        }
        command = _installed_command(repo)
        return (command_line(command), json.dumps(payload).encode()) if command else None

    def findings(self, repo: Repo) -> list[Finding]:
        findings = [
            Finding(f"{name} keeps OpenCode from loading the plugin", f"unset {name}")
            for name in _PLUGINS_OFF
            if repo.env.get(name, "").lower() in ("1", "true")
        ]
        if _installed(repo) != _plugin(_installed_command(repo)):
            problem = (
                f"{_PLUGIN} was edited, or is another version's; "
                "OpenCode skips a broken plugin without a word"
            )
            findings.append(Finding(problem, f"remit init --runtime {self.name}"))
        return findings


def _with_tool(call: Call, tool: str, arguments: Any) -> Call:
    def text(field: str) -> str:
        return msgspec.convert(arguments.get(field), str)

    def resolved(path: str) -> str:
        # OpenCode takes `..` out of the text, and does not follow a link first.
        return os.path.normpath(os.path.join(call.directory, path))

    match tool:
        case "bash":
            directory = resolved(arguments.get("workdir") or ".")
            return replace(call, command=text("command"), directory=directory)
        case "write" | "edit":
            path = text("filePath")
            return replace(call, writes=(path if os.path.isabs(path) else resolved(path),))
        case "apply_patch":
            return replace(call, writes=tuple(map(resolved, paths_in(text("patchText")))))
    return replace(call, writes=paths_written_by(tool, arguments))


def _origin(data: _Payload, event: Event, env: Mapping[str, str]) -> Origin:
    own_id, context = (data.input or data.properties).session_id, data.context
    client = hook_starter() if event is Event.START or env.get(SESSION_VARIABLE) else None
    # A server's conversations belong to whoever attaches to it.
    served = client is not None and not _SERVERS.isdisjoint(client.arguments[1:2])
    return Origin(
        context.parent_id or own_id,
        own_id if context.parent_id else "",
        context.agent,
        id_in_shell=own_id,
        client_pid=client.pid if client and not served else None,
        cleared=data.type == "session.created" and context.alone,
        shares_environment=served,
    )


def _plugin(command: list[str]) -> str:
    template = Template(Path(__file__).with_suffix(".js").read_text())
    tools = json.dumps(f"^bash$|^(?!todowrite$).*({WRITING_NAME})")
    return template.substitute(command=json.dumps(command), timeout=TIMEOUT_SECONDS, tools=tools)


def _installed(repo: Repo) -> str:
    path = repo.root / _PLUGIN
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""


def _installed_command(repo: Repo) -> list[str]:
    line = _COMMAND.search(_installed(repo))
    with suppress(ValueError):
        return msgspec.convert(json.loads(line[1]), list[str]) if line else []
    return []
