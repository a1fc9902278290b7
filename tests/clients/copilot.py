"""The real Copilot CLI, and the Chat Completions API as far as it needs it."""

import json
from pathlib import Path

from tests.clients.client import Client
from tests.clients.namespace import MODEL_URL
from tests.clients.steps import Edit, Read, Result, Shell, Tool, Write

_ERRAND = "Errand: "


def subagent(command):
    """A step in which a subagent runs `command`, and reports what it saw."""
    task = {"name": "helper", "description": "Help", "agent_type": "general-purpose"}
    return Tool("task", {**task, "prompt": _ERRAND + command, "mode": "sync"})


class Copilot(Client):
    executable = "copilot"
    heard = ""
    """All of the main agent's last request."""

    def __init__(self, scratch):
        super().__init__(scratch)
        home = Path(scratch.env["HOME"], ".copilot")
        home.mkdir(exist_ok=True)
        (home / "config.json").write_text(json.dumps({"trustedFolders": [str(scratch.root)]}))

    def arguments(self):
        return ["-p", "Do your work.", "--allow-all-tools"]

    def environment(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{MODEL_URL}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "gpt-4.1",
        }

    def answer(self, conversation, path, request):
        if path != "/v1/chat/completions":
            return None
        messages = request["messages"]
        text = "\n".join(map(_text, messages))
        results = [_result(_text(it)) for it in messages if it["role"] == "tool"]
        if _ERRAND in text:
            command = text.partition(_ERRAND)[2].splitlines()[0]
            return _say(results[0].text) if results else _use(self._tool(Shell(command)), "errand")
        self.heard = text
        step = conversation.advance(text, results)
        return _use(self._tool(step), f"step_{len(results)}") if step else _say("Done.")

    def _tool(self, step):
        root = self.scratch.root
        match step:
            case Read(path):
                return Tool("view", {"path": str(root / path)})
            case Write(path, content):
                return Tool("create", {"path": str(root / path), "file_text": content})
            case Edit(path, old, new):
                return Tool("edit", {"path": str(root / path), "old_str": old, "new_str": new})
            case Shell(command):
                return Tool("bash", {"command": command, "description": "Run it"})
        return step


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(it["text"] for it in content)


def _result(text):
    return Result(text, not ("with exit code 0>" in text or text.startswith("Created file")))


def _use(tool, call_id):
    function = {"name": tool.name, "arguments": json.dumps(tool.arguments)}
    call = {"index": 0, "id": call_id, "type": "function", "function": function}
    return _completion("tool_calls", tool_calls=[call])


def _say(text):
    return _completion("stop", content=text)


def _completion(reason, **delta):
    choices = ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason})
    chunks = [json.dumps({"id": "scripted", "choices": [{"index": 0, **it}]}) for it in choices]
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])
