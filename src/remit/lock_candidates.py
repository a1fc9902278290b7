"""Guessing, for `init` to suggest, which of a project's commands need the test environment."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from remit import files
from remit.errors import RemitError

_NAME = re.compile(r"(?<![a-z])(e2e|integration|acceptance|end.to.end)(?![a-z])")
_MAKE_TARGET = re.compile(r"^([\w-]+):(?!=)", re.MULTILINE)


def candidates(root: Path) -> list[str]:
    found: list[str] = []
    for look in _pytest_folders, _package_scripts, _make_targets, _browser_runners:
        # A file that is missing or broken only means that there is nothing to suggest from it.
        with suppress(OSError, ValueError, RemitError):
            found += look(root)
    return found


def _pytest_folders(root: Path) -> Iterator[str]:
    for folder in sorted([*root.glob("test/*/"), *root.glob("tests/*/")]):
        if _NAME.search(folder.name) and any(folder.rglob("*.py")):
            yield f"pytest {folder.relative_to(root)}"


def _package_scripts(root: Path) -> Iterator[str]:
    match json.loads((root / "package.json").read_bytes()):
        case {"scripts": dict(scripts)}:
            yield from (f"npm run {name}" for name in scripts if _NAME.search(name))


def _make_targets(root: Path) -> Iterator[str]:
    targets = _MAKE_TARGET.findall(files.decode((root / "Makefile").read_bytes(), "Makefile"))
    return (f"make {name}" for name in dict.fromkeys(targets) if _NAME.search(name))


def _browser_runners(root: Path) -> Iterator[str]:
    for program, command in ("playwright", "playwright test"), ("cypress", "cypress run"):
        if any(root.glob(f"{program}.config.*")):
            yield command
