"""Copilot CLI and Cursor run Claude Code's hooks too, with payloads and answers of their own."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from remit import files
from remit.errors import RemitError
from remit.repo import Repo
from remit.runtimes.base import Call, Event, Runtime
from remit.runtimes.claude import Claude
from remit.runtimes.copilot import Copilot
from remit.runtimes.cursor import Cursor

_GUESTS = (Cursor(), Copilot())


def sender(hooked: Runtime, payload: bytes, env: Mapping[str, str]) -> Runtime:
    """The runtime that has called `hooked`'s hook."""
    if isinstance(hooked, Claude):
        with suppress(ValueError, TypeError, RecursionError):  # Reading it will say what is wrong.
            fields = json.loads(payload)
            return next((guest for guest in _GUESTS if guest.sent(fields, env)), hooked)
    return hooked


def own_hook_answers(guest: Runtime, call: Call, directory: str, env: Mapping[str, str]) -> bool:
    """Whether the guest's own hook gets this call too. In doubt, twice is better than never."""
    with suppress(RemitError, OSError):
        repo = Repo.guarding(directory, env)
        # A guest starts its hooks in its project's root, and has read its settings there.
        if repo is None:
            return False
        origin = call.origin
        mark = _mark(repo, origin.own_id)
        if call.event is Event.START:
            mark.unlink(missing_ok=True)
        # A running client may not notice hooks that were installed after its start.
        answers = guest.is_installed(repo) and not _mark(repo, origin.session_id).exists()
        if call.event is Event.END:
            mark.unlink(missing_ok=True)
        elif not (answers or mark.exists()):
            files.replace(mark, "")
        return answers
    return False


def _mark(repo: Repo, runtime_id: str) -> Path:
    """It exists while this session has only Claude Code's hooks."""
    return repo.state_dir / "guests" / f"{runtime_id.replace('/', '_')}.v1"
