"""An environment in which a command in one folder cannot reach the code of the other trees."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from remit import files
from remit.gate import virtualenvs
from remit.git import Git, without_shim
from remit.repo import Repo

# These say how to reach a server, or where the user's own settings are.
_HARMLESS = ("GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_TERMINAL_", "GIT_PROXY_", "GIT_CONFIG_")
_NEVER_REDIRECTED = ("HOME", "TMPDIR", "BASH_ENV", "VIRTUAL_ENV", "CONDA_PREFIX")
_USUAL_VIRTUALENVS = (".venv", "venv")


@dataclass(frozen=True)
class Redirection:
    trees: list[str]
    """Every working tree of the repository, a nested one before the one around it."""
    folder: Path

    @classmethod
    def of(cls, repo: Repo, folder: Path) -> "Redirection":
        git = Git(repo.root, without_git_variables(repo.env))
        listing = git.records("worktree", "list", "--porcelain", "-z")
        trees = {line.removeprefix("worktree ") for line in listing if line.startswith("worktree ")}
        resolved = {*map(os.path.realpath, trees), str(repo.root), str(folder)}
        return cls(sorted(resolved, key=len, reverse=True), folder)

    def __call__(self, path: str) -> str:
        """The same place in our folder. A path outside every tree stays as it is."""
        real = Path(os.path.realpath(path))
        for tree in self.trees if os.path.isabs(path) else ():
            if real.is_relative_to(tree):
                return str(self.folder / real.relative_to(tree))
        return path

    def write_startup(self, store: Path) -> Path:
        """The folder of a script that does the same to Python's imports."""
        startup = store / virtualenvs.STARTUP
        script = Path(__file__).with_name("python_startup.py").read_bytes()
        files.replace(startup / "sitecustomize.py", script)
        files.replace(startup / "trees.json", json.dumps([str(self.folder), self.trees]))
        return startup

    def in_text(self, command: str) -> str:
        """The same for the paths that a command spells out, where our folder has them."""

        def move(found: re.Match[str]) -> str:
            moved = f"{self.folder}{found[1]}"
            return moved if os.path.exists(moved) else found[0]

        trees = "|".join(map(re.escape, self.trees))
        return re.sub(rf"(?<![\w./-])(?:{trees})((?:/[\w.@+-]*)*)(?![\w.@+-])", move, command)


def without_git_variables(env: Mapping[str, str]) -> dict[str, str]:
    """Less what git gives its hooks, and less remit's own `git`."""
    kept = {
        name: value
        for name, value in env.items()
        if not name.startswith("GIT_") or name.startswith(_HARMLESS)
    }
    for name in "GIT_CONFIG_PARAMETERS", "BASH_FUNC_git%%", "OLDPWD", "CDPATH":
        kept.pop(name, None)
    if kept.get("BASH_ENV", "").endswith("remit/bin/bash_env"):
        kept["BASH_ENV"] = kept.pop("REMIT_USERS_BASH_ENV", "")
    return {**kept, "PATH": without_shim(env)}


def redirected(repo: Repo, folder: Path, store: Path) -> dict[str, str]:
    """The environment for a command in `folder`. What that needs on disk is put in `store`."""
    env, redirect = without_git_variables(repo.env), Redirection.of(repo, folder)
    programs, active = env.pop("PATH"), env.get("VIRTUAL_ENV")
    for name, value in env.items():
        if name.endswith("PATH"):
            env[name] = os.pathsep.join(map(redirect, value.split(os.pathsep)))
        elif name not in _NEVER_REDIRECTED and os.path.exists(moved := redirect(value)):
            env[name] = moved
    if active and virtualenvs.is_one(Path(active)):
        env["VIRTUAL_ENV"] = str(virtualenvs.stand_in(Path(active), store))
    entries = [it for entry in programs.split(os.pathsep) for it in _led(entry, redirect, store)]
    if not active:
        entries[:0] = [str(folder / name / "bin") for name in _USUAL_VIRTUALENVS]
    entries.append(str(folder / "node_modules/.bin"))

    python_path = filter(None, [str(redirect.write_startup(store)), env.get("PYTHONPATH")])
    return env | {
        "PATH": os.pathsep.join(dict.fromkeys(entries)),
        "PYTHONPATH": os.pathsep.join(python_path),
        "PWD": str(folder),
        "REMIT_MAIN_TREE": str(repo.main_root),
    }


def virtualenvs_of(repo: Repo) -> dict[str, Path]:
    """Those at the root of this tree or else the main one, by name."""
    found = (root / name for root in (repo.main_root, repo.root) for name in _USUAL_VIRTUALENVS)
    return {folder.name: folder for folder in found if virtualenvs.is_one(folder)}


def with_own_virtualenv(tree: Repo, env: Mapping[str, str]) -> dict[str, str]:
    """`env` with a worktree's virtualenv wherever it has the shared tree's."""
    env = dict(env)
    for name, own in virtualenvs_of(tree).items():
        shared = tree.main_root / name
        entries = env.get("PATH", "").split(os.pathsep)
        env["PATH"] = os.pathsep.join(
            str(own / "bin") if Path(it).resolve() == (shared / "bin").resolve() else it
            for it in entries
        )
        if Path(env.get("VIRTUAL_ENV", "/")).resolve() == shared.resolve():
            env["VIRTUAL_ENV"] = str(own)
    return env


def _led(entry: str, redirect: Redirection, store: Path) -> list[str]:
    """What takes the place of one folder on the PATH."""
    prefix, moved = Path(entry).parent, redirect(entry)
    if prefix.is_absolute() and virtualenvs.is_one(prefix):
        if Path(os.path.realpath(prefix)).is_relative_to(redirect.folder):
            return [entry]
        # The first exists once a setup has made it.
        return [*[moved] * (moved != entry), str(virtualenvs.stand_in(prefix, store) / "bin")]
    return [entry if (prefix / "conda-meta").is_dir() else moved]
