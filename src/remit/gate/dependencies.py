"""Giving a private checkout what its check needs: by the user's setup, or else from their tree."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from remit import files
from remit.errors import RemitError
from remit.gate import virtualenvs
from remit.gate.checkout import Checkout
from remit.gate.environment import Redirection, virtualenvs_of
from remit.gate.process import run_logged
from remit.repo import Repo
from remit.text import Say, quote

_MANIFEST = re.compile(
    r".*(\.lockb?|[.-]lock\.(json|yaml|toml)|\.lockfile|\.gemspec|\.[cf]sproj|\.gradle(\.kts)?)"
    r"|(.*/)?(package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?"
    r"|pyproject\.toml|setup\.(py|cfg)|Pipfile|pylock.*\.toml|environment\.ya?ml"
    r"|[^/]*(requirements|constraints).*\.(txt|in)|Cargo\.toml|go\.(mod|sum|work)|Gemfile"
    r"|composer\.json|pom\.xml|mix\.exs|pubspec\.yaml|Package\.(swift|resolved)|deno\.jsonc?"
    r"|\.tool-versions|\.(python|node|ruby)-version|\.nvmrc|\.?mise\.toml)|patches/.*"
)
_COPIED = ".remit-copy"
_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
_VERSION_MODULES = ("_version.py", "__version__.py", "version.py")


def provide(checkout: Checkout, setup: str, log: Path, say: Say) -> None:
    """Run `setup` if what it depends on has changed, and borrow whatever it has not made."""
    entries, done = checkout.git.index_entries(), checkout.beside / "set-up"
    stamp = _stamp(checkout, setup, entries)
    if setup and not (done.exists() and done.read_text() == stamp):
        done.unlink(missing_ok=True)
        _give_back(checkout, entries)
        run_setup(setup, checkout.folder, checkout.env, log, say)
        files.replace(done, stamp)
        checkout.keep_untracked()
    _borrow(checkout, entries)


def lend_to_worktree(tree: Repo, say: Say) -> None:
    """An editable install in the shared virtualenv would have tests import the shared tree."""
    _copy_versions(tree.main, tree.root, tree.git.index_entries())
    store = tree.git_dir / "remit"
    for name, real in virtualenvs_of(tree.main).items():
        if not os.path.lexists(twin := tree.root / name):
            Redirection.of(tree, tree.root).write_startup(store)
            files.replace(twin / ".gitignore", "*\n")
            virtualenvs.stand_in(real, store, twin)
            say(
                "remit: to test the worktree's code and not the shared tree's, run Python and its "
                f"tools from {quote(f'{twin}/bin/')}"
            )


def run_setup(setup: str, folder: Path, env: dict[str, str], log: Path, say: Say) -> None:
    say(f"remit: setting up: {setup}")
    if status := run_logged(setup, folder, env, log, say):
        raise RemitError(f"the setup failed with status {status}. Its output is in {log}")


def _stamp(checkout: Checkout, setup: str, entries: dict[str, str]) -> str:
    named = {os.path.normpath(word) for word in re.findall(r"[^\s;&|()<>'\"=]+", setup)}
    named |= {"Makefile", "justfile"} if named & {"make", "just"} else set()
    inputs = [it for it in entries.items() if it[0] in named or _MANIFEST.fullmatch(it[0])]
    # The setup may have installed into the stand-in for whichever virtualenv was active.
    active = checkout.env.get("VIRTUAL_ENV")
    return hashlib.sha256(ascii((setup, inputs, active)).encode()).hexdigest()


def _borrow(checkout: Checkout, entries: dict[str, str]) -> None:
    source = checkout.source
    borrowed = _copy_versions(source.main, checkout.folder, entries)
    for name, real in virtualenvs_of(source).items():
        link = checkout.folder / name
        if name not in entries and (link.is_symlink() or not link.exists()):
            link.unlink(missing_ok=True)
            link.symlink_to(virtualenvs.stand_in(real, checkout.beside))
            borrowed = True
    for package in _packages(entries):
        found = (root / package / "node_modules" for root in (source.root, source.main_root))
        if modules := next(filter(Path.is_dir, found), None):
            borrowed |= _copy_modules(modules, checkout.folder / package / "node_modules", checkout)
    if borrowed:
        checkout.keep_untracked()


def _copy_versions(source: Repo, folder: Path, tracked: Iterable[str]) -> bool:
    """The ignored modules that setuptools-scm and its kin write, which their packages import."""
    packages = (it.removesuffix("__init__.py") for it in tracked if it.endswith("/__init__.py"))
    paths = (package + name for package in packages for name in _VERSION_MODULES)
    missing = [it for it in paths if (source.root / it).is_file() and not (folder / it).exists()]
    generated = source.git.ignored(missing) if missing else set()
    for path in generated:
        files.replace(folder / path, (source.root / path).read_bytes())
    return bool(generated)


def _give_back(checkout: Checkout, entries: dict[str, str]) -> None:
    """A setup starts without what was borrowed."""
    for name in virtualenvs_of(checkout.source):
        if (checkout.folder / name).is_symlink() and name not in entries:
            (checkout.folder / name).unlink()
    for package in _packages(entries):
        if ((modules := checkout.folder / package / "node_modules") / _COPIED).exists():
            shutil.rmtree(modules)


def _packages(entries: dict[str, str]) -> set[str]:
    return {"", *(os.path.dirname(it) for it in entries if os.path.basename(it) == "package.json")}


def _copy_modules(real: Path, copy: Path, checkout: Checkout) -> bool:
    """Node follows links, so only in a copy does a workspace's name lead to the checkout."""
    marker = copy / _COPIED
    if copy.exists() and not marker.exists():
        return False
    tops = sorted(it for it in (*real.iterdir(), *real.glob("@*/*")) if it.name not in _CACHES)
    listing = [(str(top), top.lstat().st_mtime_ns) for top in tops]
    stamp = hashlib.sha256(ascii(listing).encode()).hexdigest()
    if marker.exists() and marker.read_text() == stamp:
        return False
    shutil.rmtree(copy, ignore_errors=True)
    files.replace(marker, "")
    skipped = shutil.ignore_patterns(*_CACHES)
    shutil.copytree(real, copy, symlinks=True, ignore=skipped, dirs_exist_ok=True)
    redirect, real = Redirection.of(checkout.source, checkout.folder), real.resolve()
    for parent, folders, names in os.walk(copy):
        for link in filter(Path.is_symlink, (Path(parent, name) for name in folders + names)):
            target = (real / link.relative_to(copy)).resolve()
            link.unlink()
            inside = target.is_relative_to(real)
            link.symlink_to(copy / target.relative_to(real) if inside else redirect(str(target)))
    files.replace(marker, stamp)
    return True
