"""A runtime's JSON settings: our hooks go in beside the user's, and come out without a trace."""

import contextlib
import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from remit import exclude, files
from remit.errors import BrokenFileError, RemitError
from remit.git import literal
from remit.launch import quick_command
from remit.repo import Repo
from remit.text import command_line, quote

_HOOK_MODULE = "remit.hook"
_LAUNCHER = "launcher.v1"

Json = dict[str, Any]


@dataclass(frozen=True)
class SettingsFile:
    """A file of the shape `{"hooks": {EVENT: [ENTRY, …]}}`."""

    repo: Repo
    name: str
    version: int | None = None
    """The top-level "version" that the runtime requires, if any."""

    @property
    def path(self) -> Path:
        return (self.repo.root / self.name).resolve()

    @property
    def _original(self) -> Path:
        """The user's file as it was, for `uninstall` to put back with its own layout."""
        return self.repo.git_dir / "remit" / "originals" / self.name

    @property
    def is_tracked(self) -> bool:
        return bool(self.repo.git.run("ls-files", "--", literal(self.name)))

    def __str__(self) -> str:
        return self.name + ", which git tracks; they do nothing in other clones" * self.is_tracked

    @property
    def mentions_us(self) -> bool:
        """This can be told even of a file that is not valid JSON."""
        return self.path.exists() and is_ours(os.fsdecode(self.path.read_bytes()))

    def has_hook(self, event: str) -> bool:
        hooks = read_json(self.path).get("hooks")
        return isinstance(hooks, dict) and is_ours(hooks.get(event))

    def installed_command(self, event: str) -> str | None:
        entries = read_json(self.path)["hooks"][event] if self.has_hook(event) else []
        handlers = (handler for entry in entries for handler in entry.get("hooks", [entry]))
        return next((it.get("command") or it.get("bash") for it in handlers if is_ours(it)), None)

    def hook_command(self, runtime: str) -> str:
        command = command_line(quick_command(_HOOK_MODULE, runtime))
        if self.is_tracked:
            # Teammates will get this line, and have no remit to run.
            return f"[ ! -e {quote(str(self.repo.install_record))} ] || {command}"
        return command

    def portable_hook_command(self, runtime: str, without_remit: str = "") -> str:
        """For a hook that always starts in this tree: a tracked line with no path of ours."""
        if not self.is_tracked:
            return self.hook_command(runtime)
        launch = f'shift; exec {shlex.join(quick_command())} "$@"\n'
        files.replace(self.repo.state_dir / _LAUNCHER, launch)
        launcher = f'"$(git rev-parse --git-common-dir 2>/dev/null)/remit/{_LAUNCHER}"'
        script = f'set -- {launcher} {_HOOK_MODULE} {runtime}; [ ! -e "$1" ] || . "$1"'
        if without_remit:
            script += f"; echo {quote(without_remit)}"
        return command_line(["sh", "-c", script])  # A teammate's own shell may be fish.

    def install(self, entries: dict[str, Json]) -> None:
        if not self.path.is_relative_to(self.repo.root):
            raise RemitError(f"{self.name} leads outside the repository, to {self.path}")
        current = read_json(self.path)
        settings = self._without_ours(current)
        if settings == current and self.path.exists():
            files.replace(self._original, self.path.read_bytes(), mode=0o600)
        settings = self._versioned(settings)
        hooks = settings.setdefault("hooks", {})
        for event, entry in entries.items():
            hooks[event] = [*hooks.get(event, []), entry]
        exclude.add(self.repo, f"/{self.path.relative_to(self.repo.root)}")
        if _pruned(settings) != _pruned(current):
            self._write(settings)

    def uninstall(self) -> bool:
        current = read_json(self.path)
        settings = self._without_ours(current)
        if settings == current:
            return False
        rest = self._versioned(_pruned(settings))
        if self._original.exists() and self._versioned(_pruned(read_json(self._original))) == rest:
            files.replace(self.path, self._original.read_bytes())
        elif rest != self._versioned({}):
            self._write(settings)
        else:
            self.path.unlink()
            with contextlib.suppress(OSError):
                os.removedirs(self.path.parent)
        self._original.unlink(missing_ok=True)
        return True

    def differs_only_in_ours(self, other: Json) -> bool:
        mine, theirs = (_pruned(self._without_ours(it)) for it in (read_json(self.path), other))
        return {**mine, "version": None} == {**theirs, "version": None}

    def _versioned(self, settings: Json) -> Json:
        return {"version": self.version, **settings} if self.version else settings

    def _without_ours(self, settings: Json) -> Json:
        hooks = settings.get("hooks", {})
        if not isinstance(hooks, dict) or not all(isinstance(v, list) for v in hooks.values()):
            raise BrokenFileError(self.name, None, '"hooks" must map each event to a list')
        theirs = {event: _their_entries(entries) for event, entries in hooks.items()}
        if theirs == hooks:
            return {**settings, "hooks": theirs} if "hooks" in settings else dict(settings)
        return _pruned({**settings, "hooks": theirs})

    def _write(self, settings: Json) -> None:
        files.replace(self.path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Json:
    """A settings file's content. A missing or blank one has no settings."""
    return parse_json(files.decode(path.read_bytes(), path) if path.exists() else "", path)


def parse_json(text: str, path: Path) -> Json:
    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise BrokenFileError(path, error.lineno, f"this is not valid JSON: {error.msg}") from None
    if not isinstance(settings, dict):
        raise BrokenFileError(path, None, "this must be a JSON object")
    return settings


def is_ours(setting: object) -> bool:
    return f" {_HOOK_MODULE} " in json.dumps(setting)


def _their_entries(entries: list[Any]) -> list[Any]:
    """The entries less our handlers, which a user may have moved in among their own."""
    kept = []
    for entry in entries:
        if not is_ours(entry):
            kept.append(entry)
        elif handlers := _their_entries(entry.get("hooks", [])):
            kept.append({**entry, "hooks": handlers})
    return kept


def _pruned(settings: Json) -> Json:
    """The same settings, without events that have no entry."""
    hooks = {event: entries for event, entries in settings.get("hooks", {}).items() if entries}
    return {k: v for k, v in {**settings, "hooks": hooks}.items() if k != "hooks" or hooks}
