"""A folder of hooks in which remit's wrappers stand in for the user's.

Installers go on treating the folder as theirs. Whatever one has done to a wrapper (replaced it,
renamed it, removed it) is afterwards done to the hook that the wrapper stood in for.
"""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from remit import files
from remit.githooks import scripts
from remit.githooks.scripts import SPARE, STAGES, WRAPPER, marker_of, text_of


@dataclass(frozen=True)
class HookFolder:
    path: Path
    root: Path
    """The working tree."""
    attic: Path
    """Where a hook goes that an installer meant to overwrite."""

    @property
    def kept(self) -> Path:
        # At the same depth and under the same names, so that `$0` and relative links lead on.
        return self.path.with_name(f"{self.path.name}.kept")

    def wrap(self, required: Collection[str], configured: str = "") -> None:
        """Stand in for the `required` hooks, and for any other that may stash."""
        for stage in dict.fromkeys([*required, *STAGES]):
            hook, kept = self.path / stage, self.kept / stage
            self._follow_installers(stage)
            if stage in required or self._may_stash(hook) or _is_kept(kept):
                if _is_foreign(hook):
                    self._keep(hook)
                script = scripts.hook_script(WRAPPER, kept=text_of(kept), configured=configured)
                _write(hook, script)
            elif marker_of(hook):
                self._put_back(stage)
            if stage in STAGES:
                self._place_spare(stage)
        self._link_siblings()

    def unwrap(self) -> None:
        """Give each hook its place back."""
        for stage in STAGES:
            self._follow_installers(stage)
        for name in {entry.name for entry in (*self.path.glob("*"), *self.kept.glob("*"))}:
            self._put_back(name)
        with suppress(OSError):
            self.kept.rmdir()

    def _may_stash(self, hook: Path) -> bool:
        text = "" if marker_of(hook) else text_of(hook)
        if not text or scripts.is_lfs(hook):
            return False
        configured = any((self.root / name).exists() for name in scripts.CONFIGS)
        return configured or re.search(scripts.STASHERS, text) is not None

    def _follow_installers(self, stage: str) -> None:
        hook, legacy = self.path / stage, self.path / f"{stage}.legacy"
        kept, kept_legacy = self.kept / hook.name, self.kept / legacy.name
        if marker_of(hook) == WRAPPER:
            return
        for renamed in self.path.glob(f"{stage}[._~-]*"):
            if marker_of(renamed) == WRAPPER:
                self._put_back(stage, to=renamed)
        self._retire(kept)
        if marker_of(hook) == SPARE:  # A framework was uninstalled.
            self._put_back(legacy.name, to=hook)
        elif scripts.is_framework(hook) and not os.path.lexists(legacy):  # Installed with -f.
            self._retire(kept_legacy)

    def _place_spare(self, stage: str) -> None:
        legacy = self.path / f"{stage}.legacy"
        if _is_foreign(legacy):
            if not marker_of(self.path / stage):
                return
            self._keep(legacy)
        _write(legacy, scripts.hook_script(SPARE))

    def _keep(self, hook: Path) -> None:
        self.kept.mkdir(exist_ok=True)
        kept = self.kept / hook.name
        self._retire(kept)
        kept.unlink(missing_ok=True)
        # Copied, so that a commit made just now finds a hook in place.
        shutil.copy2(hook, kept, follow_symlinks=False)

    def _put_back(self, name: str, to: Path | None = None) -> None:
        hook, kept = to or self.path / name, self.kept / name
        added = ""
        if marker_of(hook):
            added = scripts.additions(hook)
            hook.unlink()
        if _is_kept(kept) and not os.path.lexists(hook):
            kept.rename(hook)
        self._retire(kept)
        kept.unlink(missing_ok=True)
        if added:
            files.replace(hook, (text_of(hook) or "#!/bin/sh\n") + added, 0o755)

    def _retire(self, kept: Path) -> None:
        if _is_kept(kept):
            self.attic.mkdir(parents=True, exist_ok=True)
            kept.rename(self.attic / f"{kept.name}.{os.urandom(4).hex()}")

    def _link_siblings(self) -> None:
        """Let a kept hook find its neighbours beside itself."""
        if not self.kept.is_dir():
            return
        wanted = {entry.name for entry in self.path.iterdir() if not marker_of(entry)}
        for link in self.kept.iterdir():
            if link.name not in wanted and not _is_kept(link):
                link.unlink()
        for name in wanted:
            if not os.path.lexists(self.kept / name):
                (self.kept / name).symlink_to(_sibling(name))


def _sibling(name: str) -> str:
    return f"../hooks/./{name}"  # No link of the user's is spelled this way.


def _is_kept(entry: Path) -> bool:
    if entry.is_symlink():
        return os.readlink(entry) != _sibling(entry.name)
    return entry.exists()


def _is_foreign(hook: Path) -> bool:
    return os.path.lexists(hook) and not marker_of(hook)


def _write(hook: Path, script: str) -> None:
    script += scripts.additions(hook)
    if text_of(hook) != script or not os.access(hook, os.X_OK):
        files.replace(hook, script, 0o755)
