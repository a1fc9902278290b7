"""What sessions and people are told about rooms."""

import json
import os
import sys

from remit import hook
from remit.runtimes import RUNTIMES
from remit.sessions.embargoes import records_of
from tests.agents import Agent
from tests.embargo.support import OWN


def test_the_next_call_and_the_stop_tell_of_unread_messages(billing, tool):
    billing.run("remit room join talk --as shop")
    assert "No watcher is armed in room talk" in billing.told.pop()
    tool.ok("remit", "room", "send", "talk", "Use ISO dates.")
    child = billing.subagent("helper")
    child.run("true")
    for event in "PreToolUse", "PostToolUse":
        arming = {"command": "remit room wait talk", "run_in_background": True}
        billing.call(event, tool_name="Bash", tool_input=arming)
    assert billing.told == child.told == []
    billing.run("true")
    assert len(billing.told) == 1
    assert "1 unread message" in billing.told[0]
    assert "ISO" not in billing.told[0]
    assert "remit room wait talk" in billing.call("Stop")
    assert billing.call("Stop") is None


def test_a_nudge_waits_for_an_event_that_reaches_the_model(billing, shop, tool):
    billing.terminal.ok("remit", "room", "join", "talk", "--as", "shop")

    def codex(event):
        payload = billing.payload(event, tool_name="Bash", tool_input={"command": "true"})
        return hook.answer(RUNTIMES["codex"], payload.encode(), str(shop.root), billing.scratch.env)

    assert codex("PreToolUse") == ""
    assert "No watcher" in codex("PostToolUse")


def test_a_seat_taken_before_a_name_is_still_watched(shop, tool):
    agent = Agent(shop, "one")
    agent.run("remit room join talk --as shop")
    agent.run("remit join billing")
    tool.ok("remit", "room", "send", "talk", "Use ISO dates.")
    assert "1 unread message" in agent.call("Stop")


def test_the_reminder_to_commit_waits_for_the_approval(heard, shop):
    heard.run("remit room leave talk")
    heard.write(OWN)
    assert heard.call("Stop") is None
    shop.ok("remit", "room", "approve", "talk")
    assert "uncommitted" in heard.call("Stop")


def test_a_session_that_never_sat_in_a_room_pays_one_stat(billing, shop, tool, monkeypatch):
    looks = []
    for name in "access", "stat", "lstat", "listdir", "scandir", "open":
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *a, f=real, **k: looks.extend(a[:1]) or f(*a, **k))
    assert billing.ask_to_write(OWN) is None
    assert len([it for it in looks if "/.local" in str(it)]) == 1
    check = "import sys, remit.hook; print('remit.rooms' in sys.modules)"
    assert shop.ok(sys.executable, "-c", check) == "False\n"


def test_status_shows_this_repositorys_rooms(heard, shop, tool):
    tool.ok("remit", "room", "open", "aside", "--charter", "Other", "--as", "parser")
    tool.ok("remit", "room", "send", "talk", "--for-person", "Which \x1b[2Jzone?")
    board = shop.ok("remit", "status")
    assert "aside" not in board
    assert "\x1b" not in board
    for text in "1 unread", "parser asks the person (#3): Which", "remit room approve talk":
        assert text in board
    (room,) = json.loads(shop.ok("remit", "status", "--json"))["rooms"]
    assert room["awaiting_approval"] == [f"billing in {shop.root}"]
    assert "zone" not in heard.terminal.ok("remit", "status")


def test_status_outlives_a_damaged_room(shop, tool):
    (records_of(shop.env, "talk") / "seats.json").write_text("{")
    assert "seats.json" in shop.ok("remit", "status")


def test_init_installs_the_skill_out_of_gits_sight(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    assert "remit room wait" in shop.read(".claude/skills/remit-room/SKILL.md")
    assert shop.git("status", "--short") == ""
    shop.ok("remit", "uninstall")
    assert not (shop.root / ".claude/skills").exists()
