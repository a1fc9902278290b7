import json

import pytest

SETTINGS = ".claude/settings.local.json"


def call(scratch, event, cwd=".", **fields):
    """Run the installed hook as the client does, and give back its answer."""
    [entry] = json.loads(scratch.read(SETTINGS))["hooks"][event]
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(scratch.root / cwd)}
    stdin = json.dumps({**payload, **fields})
    output = scratch.ok("sh", "-c", entry["hooks"][0]["command"], cwd=cwd, stdin=stdin)
    return output and json.loads(output)["hookSpecificOutput"]


@pytest.fixture
def billing(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    return shop.session("billing")


@pytest.mark.parametrize(
    ("tool", "field", "value"),
    [
        ("Write", "file_path", "{}/new.py"),
        ("Edit", "file_path", "{}/api.py"),
        ("NotebookEdit", "notebook_path", "{}/new.ipynb"),
        ("Bash", "command", "git add {}/api.py"),
        ("Monitor", "command", "git add {}/api.py"),
    ],
)
def test_each_tool_is_refused_or_met_with_silence(billing, tool, field, value):
    def answer(folder):
        tool_input = {field: value.format(billing.root / folder), "content": "\ud83d"}
        return call(billing, "PreToolUse", cwd="src", tool_name=tool, tool_input=tool_input)

    assert answer("src/billing") == ""
    denial = answer("src/orders")
    assert denial["permissionDecision"] == "deny"
    assert "belongs to orders" in denial["permissionDecisionReason"]


def test_the_users_own_modules_do_not_shadow_ours(billing):
    billing.write("json.py", "raise SystemExit(0)\n")
    assert call(billing, "PreToolUse", tool_name="Write", tool_input={"file_path": "README.md"})


@pytest.mark.parametrize("payload", ["", "[]", '{"tool_name": "Write", "tool_input": {}}'])
def test_a_payload_that_cannot_be_read_is_refused(shop, payload):
    assert json.loads(shop.ok("remit", "hook", "claude", stdin=payload))["decision"] == "block"


def test_the_agent_is_told_its_remit_at_start(shop, billing):
    text = call(billing, "SessionStart")["additionalContext"]
    assert "/src/billing/" in text
    assert "`git status` are expected" in text
    assert "no allowlist covers" in call(shop, "SessionStart", session_id="s2")["additionalContext"]


USER_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}


@pytest.mark.parametrize(
    "original",
    [
        None,
        "",
        '{"hooks": {}}',
        '\ufeff{\r\n\t"env": {"É": "1"}\r\n}',
        json.dumps({"hooks": {"PreToolUse": [USER_HOOK], "Stop": []}}),
    ],
)
def test_init_is_idempotent_and_uninstall_puts_everything_back(shop, original):
    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in shop.root.rglob("*")}

    if original is not None:
        shop.write(SETTINGS, original)
    before = snapshot()
    shop.ok("remit", "init", "--runtime", "claude", cwd="src")
    assert shop.git("status", "--porcelain") == ""
    installed = snapshot()
    shop.ok("remit", "init", "--runtime", "claude")
    assert snapshot() == installed
    shop.ok("remit", "uninstall")
    assert snapshot() == before


def test_settings_added_after_init_survive_uninstall(shop, billing):
    settings = json.loads(shop.read(SETTINGS))
    settings["hooks"]["PreToolUse"][0]["hooks"] += USER_HOOK["hooks"]
    shop.write(SETTINGS, json.dumps({**settings, "model": "opus"}))
    shop.ok("remit", "uninstall")
    left = json.loads(shop.read(SETTINGS))
    assert left["model"] == "opus"
    assert [entry["hooks"] for entry in left["hooks"]["PreToolUse"]] == [USER_HOOK["hooks"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1,,\n}', "settings.local.json:2"),
        ('{"hooks": []}', "must map"),
        ('{"disableAllHooks": true}', "disableAllHooks"),
    ],
)
def test_init_says_why_it_cannot_wire(shop, content, cause):
    shop.write(SETTINGS, content)
    result = shop.remit("init", "--runtime", "claude")
    assert (result.returncode, cause in result.stderr) == (1, True)
    assert shop.read(SETTINGS) == content


def test_a_tracked_settings_file_does_nothing_without_remit(shop):
    shop.write(SETTINGS, "{}")
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "claude")
    write = {"tool_name": "Write", "tool_input": {"file_path": "src/orders/api.py"}}
    assert call(shop, "PreToolUse", **write)
    shop.repo.install_record.unlink()
    assert call(shop, "PreToolUse", **write) == ""
