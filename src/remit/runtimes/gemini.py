"""Gemini CLI."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote

from remit.errors import BrokenFileError, RemitError
from remit.identity import SESSION_VARIABLE, Origin
from remit.repo import Repo
from remit.runtimes.base import COMMON_SKILLS, TIMEOUT_SECONDS, Call, Event, Finding
from remit.runtimes.dialect import DialectRuntime, Payload, hook_starter
from remit.runtimes.settings_file import read_json
from remit.runtimes.tools import WRITING_NAME, paths_written_by
from remit.text import quote

_SETTINGS = ".gemini/settings.json"
# In GitHub Actions Gemini hides its variables from hooks, but still fills them into settings.
_CLIENTS_NAME = "REMIT_CLIENT_SESSION"
_PASS_NAME = f'export {_CLIENTS_NAME}="${{{SESSION_VARIABLE}:-}}"'
# Status 1, or no reason, would let the call run.
_OR_REFUSE = "{ echo 'remit: the guard could not run. To see why: remit doctor' >&2; exit 2; }"
_IF_WIRED_HERE = f"""grep -qs remit.hook {_SETTINGS} && exec "$@"
echo "remit: Gemini CLI reads hooks only in the folder that it starts in, and this one has none.
Nothing ran. Start it at the root of the repository, after: remit init --runtime gemini" >&2
exit 1"""


class Gemini(DialectRuntime):
    name = "gemini"
    title = "Gemini CLI"
    settings_name = _SETTINGS
    skill_files = (COMMON_SKILLS,)
    pre_tool = "BeforeTool"
    git_hooks_off = True
    informs_at = (Event.START, Event.AFTER_TOOL)
    events: ClassVar = {
        "SessionStart": Event.START,
        "BeforeTool": Event.BEFORE_TOOL,
        "AfterTool": Event.AFTER_TOOL,
        "AfterAgent": Event.STOP,
        "SessionEnd": Event.END,
    }

    def read(self, payload: bytes, env: Mapping[str, str]) -> Call:
        data, event = self.decode(payload)
        client = hook_starter() if event is Event.START else None
        pid = client.pid if client else None
        origin = Origin(data.session_id, client_pid=pid, cleared=data.source == "clear")
        withheld = "" if env.get(SESSION_VARIABLE) else env.get(_CLIENTS_NAME, "")
        call = Call(event, data.hook_event_name, origin, data.cwd, withheld_name=withheld)
        if data.tool_name == "run_shell_command":
            folder = os.path.join(data.cwd, data.tool_input.get("dir_path") or ".")
            return replace(
                call,
                directory=os.path.normpath(folder),
                command=data.text("command"),
                background=bool(data.tool_input.get("is_background")),
            )
        if data.tool_name in ("write_file", "replace"):
            return replace(call, writes=_files_meant(data, env))
        return replace(call, writes=paths_written_by(data.tool_name, data.tool_input))

    def is_present(self, repo: Repo) -> bool:
        return bool(shutil.which("gemini", path=repo.env.get("PATH", "")))

    def probe(self, repo: Repo, path: str) -> tuple[str, bytes] | None:
        return self.probe_with(repo, "write_file", file_path=path)

    def install(self, repo: Repo) -> str:
        settings = self.settings(repo)
        try:
            read_json(settings.path)
        except BrokenFileError as error:
            # Gemini allows comments. Rewriting would lose them, and other clients must go on.
            fix = "Take out any comments, then run: remit init"
            return f"{self.title} is not guarded: {error}\n  {fix}"
        command = f"{_PASS_NAME}; {settings.portable_hook_command(self.name)}"
        handler = {"type": "command", "name": "remit", "timeout": TIMEOUT_SECONDS * 1000}
        # A failure of any other hook would send the model round again, without end.
        lenient = [{**handler, "command": f"{command} || true"}]
        strict = [{**handler, "command": f"{command} || {_OR_REFUSE}"}]
        tools = f"run_shell_command|{WRITING_NAME}"
        settings.install(
            {
                **{event: {"hooks": lenient} for event in self.events},
                "BeforeTool": {"matcher": tools, "hooks": strict},
                "AfterTool": {"matcher": tools, "hooks": lenient},
            }
        )
        return (
            f"{self.title}: hooks are in {settings}\n"
            "  They run only if you start gemini at the repository's root, and trust the folder."
        )

    def is_installed(self, repo: Repo) -> bool:
        try:
            return super().is_installed(repo)
        except BrokenFileError:
            return self.settings(repo).mentions_us

    def uninstall(self, repo: Repo) -> str | None:
        return super().uninstall(repo) if self.settings(repo).mentions_us else None

    def findings(self, repo: Repo) -> list[Finding]:
        home = Path(repo.env.get("GEMINI_CLI_HOME") or repo.env.get("HOME", "/"))
        start, found = f"Start gemini in {quote(str(repo.main_root))}", []
        files = (self.settings(repo).path, home / _SETTINGS)
        asks = _setting(files[1:], "security", "folderTrust", "enabled") is not False
        if asks and not _is_trusted(repo, home):
            problem = "Gemini CLI does not trust this folder, so it runs no hook"
            found.append(Finding(problem, f"{start}, and trust the folder"))
        disabled = _setting(files, "hooksConfig", "disabled")
        all_off = _setting(files, "hooksConfig", "enabled") is False
        if all_off or (isinstance(disabled, list) and "remit" in disabled):
            fix = f"Take that out of hooksConfig, in {_SETTINGS} here or in your home"
            found.append(Finding("Gemini CLI's settings switch remit's hooks off", fix))
        return found

    def launch_command(self, command: list[str]) -> list[str]:
        if os.path.basename(command[0]) != "gemini":
            return command
        return ["bash", "-c", _IF_WIRED_HERE, "remit", *command]


def _files_meant(data: Payload, env: Mapping[str, str]) -> tuple[str, ...]:
    """Gemini mends a path before it writes there, and the hook is given the unmended one."""
    folder, path = os.path.abspath(data.cwd), data.text("file_path").replace("\0", "")
    if path.startswith("@") and not os.path.exists(f"{folder}/{path}"):
        bare = path[1:].lstrip("/\\")
        if bare and not (bare == path[1:] and os.path.exists(f"{folder}/{path.split('/')[0]}")):
            path = bare
    direct = os.path.normpath(os.path.join(folder, path))
    with suppress(UnicodeDecodeError):
        direct = os.path.normpath(unquote(direct, errors="strict"))
    searches = data.tool_name == "replace" and data.tool_input.get("old_string") != ""
    if not searches or os.path.isabs(path) or os.path.exists(direct):
        return (direct,)
    return _files_ending(path, folder, env) or (direct,)


def _files_ending(path: str, folder: str, env: Mapping[str, str]) -> tuple[str, ...]:
    """Its search stops after some folders, so of several matches it may still take one."""
    repo = Repo.guarding(folder, env)
    if repo is None:
        return ()
    files = (f"{repo.root}/{name}" for name in repo.git.at(folder).visible_files())
    matches = (it for it in files if it.endswith(path) and it.endswith(f"/{Path(path).name}"))
    return tuple(filter(os.path.isfile, matches))


def _is_trusted(repo: Repo, home: Path) -> bool:
    if verdict := repo.env.get("GEMINI_CLI_TRUST_WORKSPACE"):
        return verdict == "true"
    file = repo.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / ".gemini/trustedFolders.json"
    rules = read_json(Path(file))
    for rule in sorted(rules, key=len, reverse=True):
        folder = Path(rule).parent if rules[rule] == "TRUST_PARENT" else Path(rule)
        if repo.main_root.is_relative_to(folder.resolve()):
            return rules[rule] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _setting(files: tuple[Path, ...], *keys: str) -> object:
    """From the first of the files that has it."""
    for file in files:
        with suppress(RemitError, LookupError, TypeError):
            value = read_json(file)
            for key in keys:
                value = value[key]
            return value
    return None
