"""The real Codex CLI, and the Responses API as far as it needs it."""

import json
import re
from pathlib import Path

from tests.clients.client import Client
from tests.clients.model import server_sent
from tests.clients.namespace import MODEL_URL
from tests.clients.steps import Edit, Read, Result, Shell, Tool, Write
from tests.scratch import TOOLS

CONFIG = f"""model = "gpt-5.5"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


def patch(*lines):
    return Tool("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"]))


class Codex(Client):
    executable = "codex"
    heard = ""
    """All of the last request but the tools' results."""

    def __init__(self, scratch):
        super().__init__(scratch)
        self.config = Path(scratch.env["HOME"], ".codex/config.toml")
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(f'{CONFIG}[projects."{scratch.root}"]\ntrust_level = "trusted"\n')
        # Commands run in a login shell, which makes its own PATH.
        Path(scratch.env["HOME"], ".profile").write_text(f'PATH="{TOOLS}:$PATH"\n')

    def arguments(self, sandbox="danger-full-access", options=()):
        return ["exec", "--dangerously-bypass-hook-trust", "-s", sandbox, *options, "Do your work."]

    def environment(self):
        return {"SCRIPTED_KEY": "dummy"}

    def answer(self, conversation, path, request):
        if path != "/v1/responses":
            return None
        items = request["input"]
        self.heard = "\n".join(p.get("text", "") for it in items for p in it.get("content") or ())
        results = [_result(it["output"]) for it in items if "output" in it]
        step = conversation.advance(self.heard, results)
        done = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "role": "assistant", "content": done}
        if step:
            item = {"call_id": f"step_{len(results)}", **_item(step)}
        return server_sent(
            {"type": "response.created", "response": {"id": "scripted"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "scripted"}},
        )


def _item(step):
    match step:
        case Read(path):
            return _item(Shell(f"cat {path}"))
        case Write(path, content):
            return _item(patch(f"*** Add File: {path}", *(f"+{x}" for x in content.splitlines())))
        case Edit(path, old, new):
            return _item(patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}"))
        case Shell(command):
            return _item(Tool("exec_command", {"cmd": command, "yield_time_ms": 30000}))
        case Tool("apply_patch", text):
            return {"type": "custom_tool_call", "name": "apply_patch", "input": text}
    return {"type": "function_call", "name": step.name, "arguments": json.dumps(step.arguments)}


def _result(output):
    text = output if isinstance(output, str) else "\n".join(part["text"] for part in output)
    return Result(text, not re.search(r"(?m)^(Process exited with code|Exit code:) 0$", text))
