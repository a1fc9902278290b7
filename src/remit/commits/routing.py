"""Putting remit's `git` first in a session's shell."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from string import Template

from remit import files
from remit.git import OPTIONS_WITH_VALUE, SHIM_FOLDER, without_shim
from remit.identity import MARKER_VARIABLES, SESSION_ID_VARIABLES, SESSION_VARIABLE
from remit.launch import quick_git_command
from remit.repo import Repo
from remit.sessions.routes import note_shell, shim_folder

_USERS_BASH_ENV = "REMIT_USERS_BASH_ENV"
_EXPORTED_FUNCTION = "BASH_FUNC_git%%"


class _Script(Template):
    delimiter = "@@"


def session_environment(repo: Repo, env: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `env`, so that its shells find the shim. This writes the shim."""
    folder = shim_folder(repo)
    shim = shlex.quote(str(folder / "git"))
    # A hook's own index, and any `git` that was put on its PATH, are left as they are.
    function = (
        f'() {{ if [ -z "${{GIT_INDEX_FILE-}}" ] && [ -x {shim} ]; '
        f'then {shim} "$@"; else command git "$@"; fi; }}'
    )
    variables = (SESSION_VARIABLE, *SESSION_ID_VARIABLES, *MARKER_VARIABLES)
    values = {
        "folder": shlex.quote(str(folder)),
        "shims": SHIM_FOLDER,
        "common_dir": shlex.quote(str(repo.common_dir)),
        "session": "".join(f"${{{name}-}}" for name in variables),
        "python": shlex.quote(sys.executable),
        "remit": shlex.join(quick_git_command("remit.commits.shim")),
        "options_with_value": " | ".join(OPTIONS_WITH_VALUE),
        "function": function,
        "users": _USERS_BASH_ENV,
    }
    for template, name in ("git.sh", "git"), ("bash_env.sh", "bash_env"):
        script = _Script(Path(__file__).with_name(template).read_text()).substitute(values)
        if not (folder / name).exists() or (folder / name).read_bytes() != os.fsencode(script):
            files.replace(folder / name, script, 0o755)
    added = {
        "PATH": f"{folder}{os.pathsep}{without_shim(env)}",
        # Bash expands this as if it stood in double quotes.
        "BASH_ENV": "".join(f"\\{c}" if c in "$`\\" else c for c in str(folder / "bash_env")),
        _EXPORTED_FUNCTION: function,
    }
    if (users := env.get("BASH_ENV")) and not users.endswith(f"{SHIM_FOLDER}/bash_env"):
        added[_USERS_BASH_ENV] = users
    return added


def route_shell(repo: Repo, session_id: str, script: str) -> None:
    """Add the shim to a `script` that a runtime sources before each of this session's commands."""
    added = session_environment(repo, repo.env)
    lines = [
        f"export {name}={shlex.quote(added[name])}"
        for name in ("BASH_ENV", _USERS_BASH_ENV)
        if name in added
    ]
    # The shell's PATH has been through the user's profile, and this process's has not.
    lines.append(f'export PATH={shlex.quote(str(shim_folder(repo)))}:"$PATH"')
    with open(script, "ab") as file:
        file.write(os.fsencode("\n".join(["", *lines, ""])))
    note_shell(repo, session_id)
