import json
import re

import pytest

from remit.runtimes.claude import Claude
from remit.runtimes.tools import paths_written_by
from tests.runtimes.test_claude import SETTINGS, call


@pytest.mark.parametrize(
    ("tool", "tool_input", "paths"),
    [
        ("mcp__filesystem__write_file", {"path": "a", "content": ""}, ("a",)),
        ("mcp__filesystem__edit_file", {"path": "a", "edits": []}, ("a",)),
        ("mcp__filesystem__edit_file", {"path": "a", "dryRun": True}, ()),
        ("mcp__filesystem__move_file", {"source": "a", "destination": "b"}, ("a", "b")),
        ("copyFile", {"source": "a", "destination": "b"}, ("b",)),
        ("mcp__filesystem__read_file", {"path": "a"}, ()),
        ("mcp__hub__create_or_update_file", {"repo": "r", "path": "a", "content": ""}, ()),
        ("mcp__GitHub__delete_file", {"path": "a"}, ()),
        ("mcp__wiki__update_page", {"path": "a", "content": ""}, ()),
    ],
)
def test_only_a_plain_local_write_counts(tool, tool_input, paths):
    assert paths_written_by(tool, tool_input) == paths


def test_claude_guards_mcp_writes_and_no_reading(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    matcher = json.loads(shop.read(SETTINGS))["hooks"]["PreToolUse"][0]["matcher"]
    tools = ["Bash", "mcp__fs__write_file", "Read", "TodoWrite", "mcp__fs__read_file"]
    assert [tool for tool in tools if re.search(matcher, tool)] == tools[:2]
    write = {"tool_name": tools[1], "tool_input": {"path": "src/orders/api.py"}}
    denial = call(shop.session("billing"), "PreToolUse", **write)
    assert "belongs to orders" in denial["permissionDecisionReason"]


def test_claude_reports_disabled_hooks(shop):
    assert Claude().findings(shop.repo) == []
    shop.write(SETTINGS, '{"disableAllHooks": true}')
    [finding] = Claude().findings(shop.repo)
    assert "disableAllHooks" in finding.problem
