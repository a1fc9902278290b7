"""Copilot CLI and Cursor, which run Claude Code's hooks beside their own."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from remit import hook
from remit.runtimes import RUNTIMES, guests

FIELDS = {
    "copilot": {"session_id": "s1", "timestamp": "2027-01-01T00:00:00Z"},
    "cursor": {"conversation_id": "s1", "cursor_version": "3"},
}
# A write's input, a refusal's reason, and what the model is told.
WORDS = {
    "copilot": ("path", "permissionDecisionReason", "additionalContext"),
    "cursor": ("file_path", "agent_message", "additional_context"),
}
each_guest = pytest.mark.parametrize("guest", FIELDS)


def answer(shop, hooked, guest, event, path=None):
    fields = {**FIELDS[guest], "hook_event_name": event, "cwd": str(shop.root)}
    if path:
        fields |= {"tool_name": "Write", "tool_input": {WORDS[guest][0]: path}}
    payload, env = json.dumps(fields).encode(), shop.session("billing").env
    return json.loads(hook.answer(RUNTIMES[hooked], payload, str(shop.root), env) or "{}")


@each_guest
@pytest.mark.parametrize("hooks", [["claude"], ["own"], ["own", "claude"], ["claude", "own"]])
def test_each_call_is_answered_once_in_the_guests_words(shop, guest, hooks):
    hooks = [guest if name == "own" else name for name in hooks]
    shop.ok("remit", "init", *(f"--runtime={name}" for name in hooks))
    _, reason, context = WORDS[guest]

    def answers(*call):
        return list(filter(None, (answer(shop, name, guest, *call) for name in hooks)))

    (briefing,), (refusal,) = answers("SessionStart"), answers("PreToolUse", "src/orders/api.py")
    assert "/src/billing/" in briefing[context]
    assert "to orders" in refusal[reason]
    assert answers("PreToolUse", "src/billing/api.py") == []


@each_guest
def test_hooks_installed_during_a_session_are_not_relied_on_until_it_restarts(shop, guest):
    shop.ok("remit", "init", "--runtime", "claude")
    answer(shop, "claude", guest, "SessionStart")
    RUNTIMES[guest].install(shop.repo)

    assert answer(shop, "claude", guest, "PreToolUse", "src/orders/api.py")
    answer(shop, "claude", guest, "SessionStart")
    assert not answer(shop, "claude", guest, "PreToolUse", "src/orders/api.py")


def test_claude_code_in_a_guests_shell_is_still_claude_code():
    claude, env = RUNTIMES["claude"], {"COPILOT_CLI": "1", "CURSOR_VERSION": "3"}
    assert guests.sender(claude, b'{"session_id": "s1", "transcript_path": "t"}', env) is claude


@each_guest
def test_wiring_is_untracked_works_and_leaves_nothing(shop, guest):
    before = sorted(os.listdir(shop.root))
    assert "trust" in shop.ok("remit", "init", "--runtime", guest)
    command, payload = RUNTIMES[guest].probe(shop.repo, "ownership/probe")

    assert "remit: " in shop.sh(command, stdin=payload.decode()).stdout
    assert shop.git("status", "--short") == ""
    shop.ok("remit", "uninstall")
    assert sorted(os.listdir(shop.root)) == before


@pytest.mark.parametrize("name", ["claude", *FIELDS])
def test_a_client_is_found_by_its_program_or_its_settings(shop, name):
    def is_present(folder):
        return RUNTIMES[name].is_present(replace(repo, env={**repo.env, "PATH": str(folder)}))

    repo, program = shop.repo, shop.write(f"bin/{name}", executable=True)
    assert is_present(program.parent)
    assert not is_present(shop.root)
    Path(shop.env["HOME"], f".{name}").mkdir()
    assert is_present(shop.root)
