"""Calling a runtime's installed hook as its client does."""

import json

from remit.runtimes import RUNTIMES


def call(scratch, runtime, event, cwd=".", **fields):
    """The hook's answer, or {} for silence."""
    command = RUNTIMES[runtime].settings(scratch.repo).installed_command(event)
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(scratch.root / cwd)}
    output = scratch.ok("bash", "-c", command, stdin=json.dumps({**payload, **fields}))
    return json.loads(output or "{}")


def read(runtime, env=None, **payload):
    return RUNTIMES[runtime].read(json.dumps({"session_id": "s1", **payload}).encode(), env or {})
