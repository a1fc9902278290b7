"""The real Claude Code, and the Messages API as far as it needs it."""

import itertools
import json

from tests.clients.client import Client
from tests.clients.model import server_sent
from tests.clients.namespace import MODEL_URL
from tests.clients.steps import Edit, Read, Result, Shell, Together, Tool, Write

_SERIAL = itertools.count()


class Claude(Client):
    executable = "claude"

    def arguments(self, permission_mode="bypassPermissions"):
        return ["-p", "Do your work.", "--permission-mode", permission_mode]

    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def answer(self, conversation, path, request):
        if path.partition("?")[0] != "/v1/messages":
            return None
        # A request that offers no tools is the client's own, such as for a title.
        step = request.get("tools") and conversation.advance(_text(request), _results(request))
        if not step:
            done = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
            return _message("end_turn", [done])
        steps = step.steps if isinstance(step, Together) else [step]
        return _message("tool_use", [_use(self._tool(it)) for it in steps])

    def _tool(self, step):
        root = self.scratch.root
        match step:
            case Read(path):
                return Tool("Read", {"file_path": str(root / path)})
            case Write(path, content):
                return Tool("Write", {"file_path": str(root / path), "content": content})
            case Edit(path, old, new):
                change = {"old_string": old, "new_string": new}
                return Tool("Edit", {"file_path": str(root / path), **change})
            case Shell(command):
                return Tool("Bash", {"command": command})
        return step


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _joined(content):
    return "\n".join(block["text"] for block in _blocks(content) if block["type"] == "text")


def _text(request):
    contents = [request.get("system", ""), *(each["content"] for each in request["messages"])]
    return "\n".join(map(_joined, contents))


def _results(request):
    """One for each step: the calls of a `Together` are answered in one message."""
    blocks = (_blocks(message["content"]) for message in request["messages"])
    turns = ([it for it in each if it["type"] == "tool_result"] for each in blocks)
    return [
        Result(
            "\n".join(_joined(it.get("content", "")) for it in turn),
            any(it.get("is_error") for it in turn),
        )
        for turn in turns
        if turn
    ]


def _use(tool):
    block = {"type": "tool_use", "id": f"step_{next(_SERIAL)}", "name": tool.name}
    return block, {"type": "input_json_delta", "partial_json": json.dumps(tool.arguments)}


def _message(stop_reason, content):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{next(_SERIAL)}", "role": "assistant", "content": [], "usage": usage}
    return server_sent(
        {"type": "message_start", "message": {"type": "message", "model": "scripted", **message}},
        *(
            event
            for index, (block, delta) in enumerate(content)
            for event in (
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            )
        ),
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    )
