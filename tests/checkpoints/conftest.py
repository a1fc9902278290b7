import json
from contextlib import contextmanager

import pytest

from remit import hook
from remit.checkpoints import history
from remit.runtimes import RUNTIMES

API, NEW = "src/billing/api.py", "src/billing/new.py"


class Agent:
    """A session whose calls pass through the real hook. `told` is all that it has been told."""

    def __init__(self, scratch, session_id="one"):
        self.scratch, self.session_id, self.told = scratch, session_id, []

    def hook(self, event, tool, **arguments):
        call = {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}
        payload = json.dumps({**call, "session_id": self.session_id}).encode()
        answer = hook.answer(RUNTIMES["claude"], payload, str(self.scratch.root), self.scratch.env)
        if answer:
            assert "decision" not in json.loads(answer), answer
            self.told.append(json.loads(answer)["hookSpecificOutput"]["additionalContext"])

    @contextmanager
    def calling(self, tool, **arguments):
        self.hook("PreToolUse", tool, **arguments)
        yield
        self.hook("PostToolUse", tool, **arguments)

    def write(self, path, content):
        with self.calling("Write", file_path=path):
            self.scratch.write(path, content)

    def sh(self, command):
        with self.calling("Bash", command=command):
            return self.scratch.ok("bash", "-c", command)

    @contextmanager
    def running_a_script(self):
        with self.calling("Bash", command="make all"):
            yield


def kept(scratch, path=""):
    return [(it.path, it.standing) for it in history.beneath(scratch.repo, path)]


@pytest.fixture
def billing(shop):
    """A session that has changed one file and made another."""
    agent = Agent(shop.session("billing"))
    agent.write(API, "good\n")
    agent.write(NEW, "fresh\n")
    return agent
