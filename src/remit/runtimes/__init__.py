"""Agent runtimes. Each module reads one client's payloads, answers it, and wires it."""

from remit.runtimes.base import Call, Event, Runtime
from remit.runtimes.claude import Claude
from remit.runtimes.codex import Codex
from remit.runtimes.copilot import Copilot
from remit.runtimes.cursor import Cursor
from remit.runtimes.gemini import Gemini
from remit.runtimes.opencode import OpenCode

__all__ = ["RUNTIMES", "Call", "Event", "Runtime"]

RUNTIMES: dict[str, Runtime] = {
    runtime.name: runtime
    for runtime in [Claude(), Codex(), Gemini(), Copilot(), OpenCode(), Cursor()]
}
