"""`cargo fmt` takes no paths: it rewrites the crates that its options or its folder point to."""

import os
import tomllib
from pathlib import Path
from typing import Any

from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.programs.table import TABLE, arguments_of
from remit.shell.values import Value, known_start


def read_cargo(call: Invocation, reading: Reading) -> Outcome:
    words = [word for word in call.words if not known_start(word).startswith("+")]  # A toolchain.
    call = call._replace(words=words)
    for folder in _crates(call) if words[1:2] == ["fmt"] else [call.directory]:
        TABLE["cargo"](call._replace(directory=folder), reading)
    return Outcome()


def _crates(call: Invocation) -> list[Value]:
    arguments = arguments_of(call)
    named = call.path(arguments.value("manifest-path") or "Cargo.toml")
    if not isinstance(named, str):
        return []
    parents = Path(os.path.normpath(named)).parents
    around = [folder for folder in parents if _manifest(folder)] or [parents[0]]
    workspace = next((folder for folder in around if "workspace" in _manifest(folder)), around[0])
    if not (packages := arguments.values("package")):
        return [str(workspace if arguments.has("all") else around[0])]
    crates = []
    for folder, inner, files in os.walk(workspace):
        inner[:] = [it for it in inner if it[0] != "." and it not in ("target", "node_modules")]
        package = _manifest(Path(folder)).get("package") if "Cargo.toml" in files else None
        if isinstance(package, dict) and package.get("name") in packages:
            crates.append(folder)
    return [*crates]


def _manifest(folder: Path) -> dict[str, Any]:
    path = folder / "Cargo.toml"
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError):
        return {}
