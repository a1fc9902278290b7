"""The real Gemini CLI, and the Gemini API as far as it needs it."""

import json
from pathlib import Path

from tests.clients.client import Client
from tests.clients.namespace import MODEL_URL
from tests.clients.steps import Edit, Read, Result, Shell, Tool, Write

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}


class Gemini(Client):
    executable = "gemini"

    def __init__(self, scratch):
        super().__init__(scratch)
        home = Path(scratch.env["HOME"], ".gemini")
        home.mkdir(exist_ok=True)
        (home / "settings.json").write_text(json.dumps(SETTINGS))
        (home / "trustedFolders.json").write_text(json.dumps({str(scratch.root): "TRUST_FOLDER"}))

    def arguments(self):
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "Do your work."]

    def environment(self):
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": MODEL_URL}

    def answer(self, conversation, path, request):
        if ":streamGenerateContent" not in path:
            return None
        parts = [part for content in request["contents"] for part in content["parts"]]
        results = [_result(it["functionResponse"]) for it in parts if "functionResponse" in it]
        step = conversation.advance("\n".join(it.get("text", "") for it in parts), results)
        part = {"text": "Done."}
        if step:
            tool = _tool(step)
            part = {"functionCall": {"name": tool.name, "args": tool.arguments}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate]})}\n\n"


def _tool(step):
    match step:
        case Read(path):
            return Tool("read_file", {"file_path": path})
        case Write(path, content):
            return Tool("write_file", {"file_path": path, "content": content})
        case Edit(path, old, new):
            change = {"old_string": old, "new_string": new, "instruction": "Change it."}
            return Tool("replace", {"file_path": path, **change})
        case Shell(command):
            return Tool("run_shell_command", {"command": command})
    return step


def _result(reply):
    response = reply["response"]
    text = response.get("error") or response["output"]
    return Result(text, "error" in response or "\nExit Code: " in text)
