"""Claude Code whose subagents have scripts of their own, told apart by their prompts."""

import json

from tests.clients.claude import Claude
from tests.clients.model import Conversation
from tests.clients.steps import Tool


class Delegating(Claude):
    def __init__(self, scratch, **scripts):
        super().__init__(scratch)
        self.subagents = {name: Conversation(steps) for name, steps in scripts.items()}

    def start(self, script, subagent_type=None):
        """The step in which a subagent plays that script. Its type has to be defined."""
        task = {"description": script, "prompt": f"Script of {script}.", "run_in_background": False}
        return Tool("Agent", {**task, "subagent_type": subagent_type or script})

    def answer(self, conversation, path, request):
        opening = json.dumps(request.get("messages", [])[:1])
        own = (it for name, it in self.subagents.items() if f"Script of {name}." in opening)
        return super().answer(next(own, conversation), path, request)
