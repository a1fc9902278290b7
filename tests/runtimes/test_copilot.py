import json
from pathlib import Path

import pytest

from remit.runtimes import RUNTIMES, Event
from tests.runtimes.wired import read

COPILOT = RUNTIMES["copilot"]
PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** Delete File: c\n*** End Patch\n"


def read_camel(**fields):
    return COPILOT.read(json.dumps({"sessionId": "s1", "timestamp": 1, **fields}).encode(), {})


@pytest.mark.parametrize(
    ("camel", "pascal", "tool_input", "expected"),
    [
        ("create", "Write", {"path": "a", "file_text": ""}, (("a",), None, False)),
        ("edit", "Edit", {"path": "a", "old_str": "x"}, (("a",), None, False)),
        ("apply_patch", "Edit", PATCH, (("a", "b", "c"), None, False)),
        ("bash", "Bash", {"command": "ls"}, ((), "ls", False)),
        ("bash", "Bash", {"command": "ls", "mode": "async"}, ((), "ls", True)),
        ("fs-write_file", "fs-write_file", {"path": "a"}, (("a",), None, False)),
        ("str_replace_editor", "Edit", {"command": "view", "path": "a"}, ((), None, False)),
        ("view", "Read", {"path": "a"}, ((), None, False)),
        ("write_agent", "write_agent", {"message": "Hello"}, ((), None, False)),
    ],
)
def test_both_spellings_read_alike(camel, pascal, tool_input, expected):
    call = read("copilot", hook_event_name="PreToolUse", tool_name=pascal, tool_input=tool_input)
    assert (call.writes, call.command, call.background) == expected
    assert read_camel(toolName=camel, toolArgs=tool_input) == call


def test_an_event_with_no_name_is_known_by_its_fields():
    tool, child = {"toolName": "view", "toolArgs": {}}, {"agentId": "c", "agentName": "task"}
    events = [
        ({"source": "new"}, Event.START),
        ({**tool, "toolResult": {}}, Event.AFTER_TOOL),
        ({**tool, "error": "No match"}, Event.AFTER_TOOL),
        ({"agent_id": "c", "agentName": "task"}, Event.START),
        ({"agentId": "c", "stopReason": "end_turn"}, Event.OTHER),
        ({**child, "stopReason": "end_turn", "response": ""}, Event.END),
        ({"stopReason": "end_turn"}, Event.STOP),
        ({"reason": "complete"}, Event.END),
    ]
    assert [(fields, read_camel(**fields).event) for fields, _ in events] == events


def test_a_subagent_belongs_to_its_parent_and_its_shell_has_neither_id():
    origin = read("copilot", session_id="c", agent_id="c", parent_agent_id="p").origin
    assert (origin.session_id, origin.agent_id, origin.id_in_shell) == ("p", "c", "")
    assert read_camel(sessionId="c", agentId="c", parentAgentId="p").origin == origin
    assert read("copilot").origin.id_in_shell == "s1"


def test_an_untrusted_folder_is_found(shop):
    config = Path(shop.env["HOME"], ".copilot/config.json")

    def findings_with(folder):
        config.parent.mkdir(exist_ok=True)
        config.write_text(f"// Managed.\n{json.dumps({'trustedFolders': [str(folder)]})}")
        return COPILOT.findings(shop.repo)

    assert "does not trust" in COPILOT.findings(shop.repo)[0].problem
    assert findings_with(shop.root / "src")
    assert findings_with(shop.root) == findings_with(shop.root.parent) == []
    assert shop.session("billing").run("check-file-ownership", config).returncode == 2
