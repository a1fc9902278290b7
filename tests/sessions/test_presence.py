import json
import subprocess
import time

from remit.identity import Caller, Kind
from remit.sessions import presence

BILLING = Caller(Kind.NAMED, "billing")


def test_a_launched_session_is_there_for_as_long_as_its_process(shop):
    command = ["remit", "run", "billing", "--", "sh", "-c", "echo; read line"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.root, env=shop.env, **pipes) as session:
        session.stdout.readline()
        assert presence.active(shop.repo) == [BILLING]
        second = shop.remit("run", "billing", "--", "true")
        assert (second.returncode, "already running" in second.stderr) == (75, True)
        session.kill()
    assert presence.active(shop.repo) == []
    shop.ok("remit", "run", "billing", "--", "remit", "run", "billing", "--", "true")


def test_any_other_is_there_until_it_ends_or_falls_silent(shop, monkeypatch):
    def call(event, session_id):
        payload = {"hook_event_name": event, "session_id": session_id}
        shop.ok("remit", "hook", "claude", stdin=json.dumps(payload))

    call("SessionStart", "one")
    call("PreToolUse", "two")
    assert [caller.name for caller in presence.active(shop.repo)] == ["one", "two"]
    call("SessionEnd", "one")
    assert [caller.name for caller in presence.active(shop.repo)] == ["two"]
    later = time.time() + presence.SILENCE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert presence.active(shop.repo) == []
