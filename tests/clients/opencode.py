"""The real OpenCode, and the chat completions API as far as it needs it."""

import json
from pathlib import Path

from tests.clients.client import Client
from tests.clients.namespace import MODEL_URL
from tests.clients.steps import Edit, Read, Result, Shell, Tool, Write

CONFIG = {
    "model": "scripted/scripted",
    "autoupdate": False,
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{MODEL_URL}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
    },
}


class OpenCode(Client):
    executable = "opencode"

    def __init__(self, scratch):
        super().__init__(scratch)
        home = Path(scratch.env["HOME"], ".config/opencode")
        for folder in home, scratch.root / ".opencode":
            _leave_nothing_to_install(folder)
        (home / "opencode.json").write_text(json.dumps(CONFIG))

    def arguments(self):
        return ["run", "Do your work."]

    def environment(self):
        return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}

    def answer(self, conversation, path, request):
        if path != "/v1/chat/completions":
            return None
        messages = request["messages"]
        results = [_result(it["content"]) for it in messages if it["role"] == "tool"]
        opening = "\n".join(str(it["content"]) for it in messages)
        # A request that offers no tools is the client's own, such as for a title.
        step = request.get("tools") and conversation.advance(opening, results)
        if not step:
            return _completion("stop", content="Done.")
        tool = _tool(step)
        function = {"name": tool.name, "arguments": json.dumps(tool.arguments)}
        call = {"index": 0, "id": f"step_{len(results)}", "type": "function", "function": function}
        return _completion("tool_calls", tool_calls=[call])


def _leave_nothing_to_install(folder):
    """OpenCode would wait for npm to put its plugin library into each folder of settings."""
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}
    (folder / "package.json").write_text(json.dumps(package))
    (folder / "package-lock.json").write_text(json.dumps({"packages": {"": package}}))


def _tool(step):
    match step:
        case Read(path):
            return Tool("read", {"filePath": path})
        case Write(path, content):
            return Tool("write", {"filePath": path, "content": content})
        case Edit(path, old, new):
            return Tool("edit", {"filePath": path, "oldString": old, "newString": new})
        case Shell(command):
            return Tool("bash", {"command": command, "description": "Run it"})
    return step


def _result(text):
    """The model is told no status, so only a refusal, which is all of a result, shows as failed."""
    return Result(text, text.startswith("remit: "))


def _completion(finish_reason, **delta):
    choices = ({"delta": delta}, {"delta": {}, "finish_reason": finish_reason})
    chunks = [json.dumps({"choices": [{"index": 0, **choice}]}) for choice in choices]
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])
