"""A session as Claude Code runs one: the installed hook around each call, and a shell."""

import json
import os
import random
import shlex
import signal
import subprocess
import time
from contextlib import suppress

from tests.warm.support import processes_of

KILLS = {"hook": 0.005, "command": 0.04, "warm process": 0.002}
"""The chance that a SIGKILL is aimed at each, in one call."""
_SIGNS_OF_A_BUG = ("Traceback", "nothing may be written", "no checkpoint was made", "could not be")


class Session:
    def __init__(self, name, terminal, hook, model, seed):
        self.name, self.hook, self.model = name, hook, model
        self.random = random.Random(f"{seed} {name}")
        self.terminal = terminal.with_env(CLAUDECODE="1", CLAUDE_CODE_SESSION_ID=name)
        self.directory = terminal.root
        self.kills, self.diary, self.written = [], [], []
        self._profile = terminal.root.parent / f"{name}.sh"
        self._profile.touch()
        start = json.dumps({"hook_event_name": "SessionStart", "session_id": name})
        starting = self.terminal.with_env(CLAUDE_ENV_FILE=str(self._profile))
        starting.ok("sh", "-c", hook or ":", stdin=start)

    def edit(self, path, line):
        def append():
            file = self.directory / path
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("a") as stream:
                stream.write(f"{line}\n")
            return "done"

        return self._call("Edit", {"file_path": str(self.directory / path)}, append, path)

    def run(self, command, writes=None):
        """One of: done, failed, killed, refused."""

        def shell():
            script = f"source {shlex.quote(str(self._profile))}; eval {shlex.quote(command)} && :"
            status, _ = self._spawn("command", ["bash", "-c", script], "")
            return "killed" if status < 0 else "failed" if status else "done"

        return self._call("Bash", {"command": command}, shell, writes)

    def _call(self, tool, tool_input, act, writes):
        self._note(f"$ {next(iter(tool_input.values()))}")
        if not self._ask("PreToolUse", tool, tool_input):
            return "refused"
        if writes:
            self.model.begin_edit(self.name, writes)
        outcome = act()
        self._ask("PostToolUse" if outcome == "done" else "PostToolUseFailure", tool, tool_input)
        return outcome

    def _ask(self, event, tool, tool_input):
        """A hook that dies refuses the call, as `onFailure` in the settings says."""
        if not self.hook:
            return True
        payload = {"hook_event_name": event, "session_id": self.name, "cwd": str(self.directory)}
        payload |= {"tool_name": tool, "tool_input": tool_input}
        status, answer = self._spawn("hook", ["sh", "-c", self.hook], json.dumps(payload))
        if status == 0 and event == "PreToolUse":
            self.model.moved_on(self.name)
        return status == 0 and '"decision": "block"' not in answer

    def _spawn(self, kind, command, stdin):
        doomed = [it for it in (kind, "warm process") if self.random.random() < KILLS[it]]
        delay = self.random.expovariate(1 / 0.04)
        with subprocess.Popen(
            command,
            cwd=self.directory,
            env=self.terminal.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(stdin, timeout=delay if doomed else 300)
            except subprocess.TimeoutExpired:
                if not doomed:
                    self.model.faults.append(f"hung: {self.name} {self.diary[-1]}")
                self._kill(doomed[0] if doomed else kind, process)
                output, _ = process.communicate()
        self._note(f"{kind} {process.returncode} {output.strip()}")
        if any(sign in output for sign in _SIGNS_OF_A_BUG):
            self.model.faults.append(f"error: {self.name} {output}")
        return process.returncode, output

    def _kill(self, kind, process):
        with suppress(ProcessLookupError):
            if kind != "warm process":
                os.killpg(process.pid, signal.SIGKILL)
                self.kills.append(kind)
            elif victims := processes_of(self.terminal):
                for victim in victims:
                    os.kill(victim.pid, signal.SIGKILL)
                self.kills.append(kind)

    def _note(self, text):
        self.diary.append(f"{time.monotonic():.3f} {self.name} {text!r}")
