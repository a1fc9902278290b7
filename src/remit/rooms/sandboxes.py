"""What to allow when a runtime's sandbox keeps a command out of the rooms' folder."""

import errno
import json
from collections.abc import Mapping

from remit import identity
from remit.sessions.embargoes import rooms_folder
from remit.text import printable, quote


def advice(error: OSError, env: Mapping[str, str]) -> str | None:
    """None if the error is of another kind."""
    if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
        return None
    folder = str(rooms_folder(env))
    problem = f"cannot write in {printable(folder)} ({error.strerror})."
    if not identity.is_in_a_runtime(env):
        return f"{problem} Make it writable, or set XDG_STATE_HOME for every session."
    return (
        f"{problem} A sandbox may be in the way.\n"
        f"Ask the user to run in another terminal: mkdir -p {quote(folder)}\n"
        f"and then to {_setting(folder, env)}"
    )


def _setting(folder: str, env: Mapping[str, str]) -> str:
    listed = json.dumps([folder], ensure_ascii=False)
    if env.get("CODEX_THREAD_ID") or env.get("CODEX_SESSION_ID"):
        return (
            f"start Codex with --add-dir {quote(folder)}, or to put this in ~/.codex/config.toml:\n"
            f"[sandbox_workspace_write]\nwritable_roots = {listed}"
        )
    if env.get("CLAUDECODE") or env.get("CLAUDE_CODE_SESSION_ID"):
        return (
            "add this to ~/.claude/settings.json:\n"
            f'{{"sandbox": {{"filesystem": {{"allowWrite": {listed}}}}}}}'
        )
    if env.get("GEMINI_CLI"):
        mount = quote(f"{folder}:{folder}:rw")
        return (
            f"start Gemini CLI with --include-directories {quote(folder)},"
            f" and with SANDBOX_MOUNTS={mount} if its sandbox is a container."
        )
    return "add that folder to the paths that this runtime's sandbox may write."
