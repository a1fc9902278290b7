"""Whether Codex would run our hooks. It skips one that is not trusted without a word."""

import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from typing import Any

from remit.repo import Repo
from remit.runtimes.base import DEADLINE_SECONDS, Finding
from remit.runtimes.settings_file import is_ours
from remit.text import count, quote


def findings(repo: Repo) -> list[Finding]:
    start = f"Start codex in {quote(str(repo.main_root))}"
    hooks = _listed_hooks(repo)
    if hooks is None:
        return [Finding("Codex did not say which hooks it trusts", f"{start}, and look at /hooks")]
    ours = [hook for hook in hooks if is_ours(hook.get("command"))]
    if not ours:
        problem = "Codex does not trust this project or cannot load its hooks, so it runs none"
        return [Finding(problem, f"{start}, trust the folder, and trust remit's hooks in /hooks")]
    skipped = [it for it in ours if it["trustStatus"] != "trusted" or not it["enabled"]]
    problem = f"Codex skips {count(len(skipped), 'hook')} of remit's as untrusted or switched off"
    return [Finding(problem, f"{start}, and trust them in /hooks")] if skipped else []


def _listed_hooks(repo: Repo) -> list[dict[str, Any]] | None:
    """Trust is tied to a hash of each definition, which only Codex itself can check."""
    client = {"clientInfo": {"name": "remit", "version": "1"}}
    requests = (
        {"id": "hello", "method": "initialize", "params": client},
        {"method": "initialized"},
        {"id": "hooks", "method": "hooks/list", "params": {"cwds": [str(repo.main_root)]}},
    )
    with (
        suppress(OSError, ValueError, LookupError),
        subprocess.Popen(
            ["codex", "app-server"],
            cwd=repo.main_root,
            env=repo.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as server,
    ):
        assert server.stdin
        assert server.stdout
        watchdog = threading.Timer(DEADLINE_SECONDS, os.killpg, (server.pid, signal.SIGKILL))
        watchdog.start()
        try:
            # It exits at the end of its input, answered or not, so that stays open.
            server.stdin.write("".join(f"{json.dumps(it)}\n" for it in requests).encode())
            server.stdin.flush()
            for reply in map(json.loads, server.stdout):
                if reply.get("id") == "hooks":
                    return list(reply["result"]["data"][0]["hooks"])
        finally:
            server.communicate()
            watchdog.cancel()
    return None
