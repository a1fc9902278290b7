"""An agent as remit sees one: Claude Code's hook calls, answered in process, and its shell."""

import json
from dataclasses import dataclass, field, replace

from remit import hook
from remit.runtimes import RUNTIMES
from tests.scratch import Scratch


@dataclass(frozen=True)
class Agent:
    scratch: Scratch
    id: str
    fields: dict = field(default_factory=dict)
    told: list = field(default_factory=list)
    """Everything but refusals that the hooks have put before the model."""

    @property
    def terminal(self):
        return self.scratch.with_env(CLAUDECODE="1", CLAUDE_CODE_SESSION_ID=self.id)

    def subagent(self, agent_id, agent_type="general-purpose"):
        return replace(self, fields={"agent_id": agent_id, "agent_type": agent_type}, told=[])

    def payload(self, event, **fields):
        fields |= {"hook_event_name": event, "session_id": self.id, **self.fields}
        return json.dumps(fields)

    def call(self, event, **fields):
        """The refusal, if there is one."""
        payload, root = self.payload(event, **fields).encode(), str(self.scratch.root)
        answer = json.loads(
            hook.answer(RUNTIMES["claude"], payload, root, self.terminal.env) or "{}"
        )
        self.told.extend(
            filter(None, [answer.get("hookSpecificOutput", {}).get("additionalContext")])
        )
        return answer.get("reason")

    def ask_to_write(self, path):
        return self.call("PreToolUse", tool_name="Write", tool_input={"file_path": path})

    def ask_to_run(self, command):
        return self.call("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def write(self, path, content="new\n"):
        assert self.ask_to_write(path) is None
        self.scratch.write(path, content)
        self.call("PostToolUse", tool_name="Write", tool_input={"file_path": path})

    def run(self, command):
        assert self.ask_to_run(command) is None
        result = self.terminal.sh(f"eval {_quoted(command)} && :")
        self.call("PostToolUse", tool_name="Bash", tool_input={"command": command})
        assert result.returncode == 0, result.stderr
        return result.stdout


def _quoted(command):
    return "'" + command.replace("'", "'\"'\"'") + "'"
