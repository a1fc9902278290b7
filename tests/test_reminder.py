import json

from remit.identity import Caller, Kind
from remit.sessions import notices


def hook(scratch, event):
    return scratch.ok("remit", "hook", "claude", stdin=json.dumps({"hook_event_name": event}))


def test_a_session_is_reminded_once_for_each_piece_of_uncommitted_work(shop):
    billing = shop.session("billing")
    shop.write("src/orders/api.py")
    assert hook(billing, "Stop") == ""
    shop.write("src/billing/api.py")
    answer = json.loads(hook(billing, "Stop"))
    assert answer["decision"] == "block"
    assert "1 uncommitted file (src/billing/api.py)" in answer["reason"]
    assert answer["reason"].endswith("remit commit -m MESSAGE")
    shop.write("src/billing/fees.py")
    assert hook(billing, "Stop") == ""
    shop.commit_all()
    shop.write("src/billing/next.py")
    assert "src/billing/next.py" in hook(billing, "Stop")


def test_a_notice_reaches_its_session_once_and_approves_nothing(shop):
    notices.post(shop.repo, Caller(Kind.NAMED, "billing"), "Look.")
    assert hook(shop.session("orders"), "PreToolUse") == ""
    assert json.loads(hook(shop.session("billing"), "PreToolUse")) == {
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "Look."}
    }
    assert hook(shop.session("billing"), "PostToolUse") == ""
