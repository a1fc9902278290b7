"""Checkpoints that are made after the hook has answered."""

import json
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from remit import hook
from remit.git import Git
from remit.runtimes import RUNTIMES
from tests.checkpoints.conftest import API, Agent, kept


def answer_first(agent, event, tool, **arguments):
    """The answer, and a function that does what was put off."""
    call = {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}
    payload = json.dumps({**call, "session_id": agent.session_id}).encode()
    scratch, deferred = agent.scratch, []
    text = hook.answer(RUNTIMES["claude"], payload, str(scratch.root), scratch.env, deferred.append)
    return text, lambda: [work() for work in deferred]


def write_and_defer(agent, content):
    answer_first(agent, "PreToolUse", "Write", file_path=API)[1]()
    agent.scratch.write(API, content)
    return answer_first(agent, "PostToolUse", "Write", file_path=API)[1]


def test_an_edit_is_answered_without_git(shop, billing, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Git, "attempt", lambda *_, **__: pytest.fail("ran git"))
        finish = write_and_defer(billing, "better\n")
    finish()
    assert kept(shop, API) == [(API, "good"), (API, "earlier")]


@pytest.mark.parametrize("event", ["PreToolUse", "Stop", "SessionEnd"])
def test_the_session_waits_for_its_checkpoint_and_no_other_does(shop, billing, event):
    finish = write_and_defer(billing, "better\n")
    with ThreadPoolExecutor() as pool:
        following = pool.submit(lambda: answer_first(billing, event, "Bash", command="make")[1]())
        try:
            Agent(shop.session("orders"), "two").write("src/orders/api.py", "theirs\n")
            assert not wait([following], 0.1).done
        finally:
            finish()
        following.result()
    assert kept(shop, API) == [(API, "good"), (API, "earlier")]


def test_restore_waits_for_a_checkpoint(shop, billing):
    finish = write_and_defer(billing, "better\n")
    with ThreadPoolExecutor() as pool:
        restoring = pool.submit(shop.remit, "restore", API)
        wait([restoring], 1)
        finish()
    assert "Nothing to restore" in restoring.result().stderr
    assert shop.read(API) == "better\n"


def test_a_loss_is_told_in_the_answer_to_the_call(shop, billing):
    answer_first(billing, "PreToolUse", "Bash", command="make")[1]()
    shop.git("checkout", API)
    text, finish = answer_first(billing, "PostToolUse", "Bash", command="make")
    finish()
    assert "remit restore" in text


def test_the_next_call_keeps_what_a_killed_hook_did_not(shop):
    agent = Agent(shop.session("billing"))
    agent.hook("PreToolUse", "Write", file_path=API)
    shop.write(API, "work\n")
    agent.sh("ls")
    assert kept(shop) == [(API, "good")]
