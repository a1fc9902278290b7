"""The payloads here follow Cursor's documentation. None was captured from the client."""

import json

import pytest

from remit.runtimes import RUNTIMES
from tests.runtimes.wired import call, read

CURSOR = RUNTIMES["cursor"]
SETTINGS = ".cursor/hooks.json"


@pytest.mark.parametrize(
    ("tool", "tool_input", "expected"),
    [
        ("Write", {"file_path": "/r/a"}, ("/r", None, ("/r/a",))),
        ("Delete", {"file_path": "/r/a"}, ("/r", None, ("/r/a",))),
        ("MCP:write_file", {"path": "a"}, ("/r", None, ("a",))),
        ("Read", {"file_path": "/r/a"}, ("/r", None, ())),
        ("Shell", {"command": "ls", "working_directory": ""}, ("/r", "ls", ())),
        ("Shell", {"command": "ls", "working_directory": "sub"}, ("/r/sub", "ls", ())),
    ],
)
def test_a_tool_call_is_read_with_a_bom_and_no_cwd(tool, tool_input, expected):
    fields = {"workspace_roots": ["/r"], "tool_name": tool, "tool_input": tool_input}
    found = CURSOR.read(json.dumps(fields).encode("utf-8-sig"), {})
    assert (found.directory, found.command, found.writes) == expected


def test_a_subagent_that_calls_under_its_own_id_has_its_parents_name(shop):
    def use(conversation, tool, **tool_input):
        fields = {"conversation_id": conversation, "tool_name": tool, "tool_input": tool_input}
        return call(shop, "cursor", "preToolUse", **fields).get("permission")

    shop.ok("remit", "init", "--runtime", "cursor")
    assert use("p", "Shell", command="remit join orders") is None
    assert call(shop, "cursor", "subagentStart", subagent_id="c", parent_conversation_id="p") == {}
    assert use("c", "Write", file_path="src/orders/api.py") is None
    assert use("other", "Write", file_path="src/orders/api.py") == "deny"


def test_an_agent_that_the_user_has_stopped_is_not_started_again():
    assert not read("cursor", hook_event_name="stop", status="aborted").can_inform
    done = read("cursor", hook_event_name="stop", status="completed")
    assert done.can_inform
    assert json.loads(CURSOR.inform(done, "Commit.")) == {"followup_message": "Commit."}


def test_it_fails_closed_and_so_is_never_silent_even_for_a_teammate(shop):
    shop.write(SETTINGS, '{"version": 1}')
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "cursor")
    (handler,) = json.loads(shop.read(SETTINGS))["hooks"]["preToolUse"]
    payload = json.dumps({"tool_name": "Shell", "tool_input": {"command": "ls"}})

    assert handler["failClosed"]
    assert shop.sh(handler["command"], stdin=payload).stdout == "{}"
    shop.ok("remit", "uninstall")
    assert shop.ok("sh", "-c", handler["command"]) == "{}\n"


@pytest.mark.parametrize(
    "original", ["{}", '{"version":1}', '{"hooks":{"stop":[{"command":"x"}]}}']
)
def test_the_version_comes_and_goes_with_the_hooks(shop, original):
    shop.write(SETTINGS, original)
    for _ in range(2):
        CURSOR.install(shop.repo)
    assert json.loads(shop.read(SETTINGS))["version"] == 1
    CURSOR.uninstall(shop.repo)
    assert shop.read(SETTINGS) == original


def test_the_version_stays_for_hooks_that_the_user_has_added(shop):
    CURSOR.install(shop.repo)
    settings, theirs = json.loads(shop.read(SETTINGS)), {"afterFileEdit": [{"command": "x"}]}
    shop.write(SETTINGS, json.dumps({**settings, "hooks": settings["hooks"] | theirs}))
    CURSOR.uninstall(shop.repo)
    assert json.loads(shop.read(SETTINGS)) == {"version": 1, "hooks": theirs}


def test_a_file_that_was_never_wired_does_not_hold_up_uninstall(shop):
    shop.write(SETTINGS, "// Ours.\n{}")
    assert CURSOR.uninstall(shop.repo) is None
