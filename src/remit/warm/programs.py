"""The modules that hooks run, in the warm process or without it."""

from importlib import import_module

from remit.launch import Request

FOR_GIT = ("remit.commits.shim", "remit.commits.changed", "remit.githooks.calls")
_PROGRAMS = ("remit.hook", "remit.entry_points", *FOR_GIT)
_IMPORTED_LATE = (
    "psutil",
    "remit.checkpoints.commands",
    "remit.checkpoints.history",
    "remit.fence.restart",
    "remit.gate.file_checks",
    "remit.githooks.transaction",
    "remit.ownership.stale",
    "remit.rooms.calls",
    "remit.rooms.offers",
    "remit.runtimes.settings_file",
    "remit.shell.programs.inline_python",
)


def run(program: str, request: Request) -> int:
    status: int = import_module(program).respond(request)
    return status


def load() -> None:
    """Import all that the programs would, and read the shell's grammar and table."""
    for module in (*_PROGRAMS, *_IMPORTED_LATE):
        import_module(module)
    import_module("remit.shell").read_command("true", "/", {})
