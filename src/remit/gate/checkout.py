"""Private checkouts of any repository, kept for reuse.

Each is a repository of its own that borrows the objects of the real one, which it never writes to.
They lie outside the working tree, because tools look upwards for `node_modules` and settings.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from remit import files
from remit.errors import RemitError
from remit.gate.environment import redirected, without_git_variables
from remit.git import Git
from remit.repo import GATE_CHECKOUTS, Repo
from remit.text import Say

_FORMAT = 1
_MOST_AT_ONCE = 4
# After three days macOS starts to delete temporary files, one by one.
_KEPT_SECONDS = 2.5 * 24 * 3600
_SHARED_SETTINGS = r"^(filter\.|lfs\.|core\.(autocrlf|eol|symlinks|excludesfile|attributesfile)$)"


@dataclass(frozen=True)
class Checkout:
    source: Repo
    folder: Path
    env: dict[str, str]
    """The caller's environment, with what led to the source's files leading to these."""

    @property
    def beside(self) -> Path:
        """For notes on this checkout. They last as long as it does."""
        return self.folder.parent.parent

    @property
    def git(self) -> Git:
        return _git(self.source, self.folder)

    def keep_untracked(self) -> None:
        """From now on, treat the files that are untracked here like ignored ones."""
        found = self.git.records("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        lines = ("/" + re.sub(r"[*?\[\\ ]", r"\\\g<0>", path) + "\n" for path in found)
        added = os.fsencode("".join(lines))
        for file in self.beside / "kept", self.folder / ".git/info/exclude":
            with file.open("ab") as patterns:
                patterns.write(added)


@contextmanager
def private_checkout(repo: Repo, commit: str, say: Say, use: str = "") -> Iterator[Checkout]:
    """A folder with exactly the files of `commit`, and the ignored ones from its last use.

    Each `use` has folders of its own.
    """
    with _free_slot(pool_of(repo) / use, say) as slot:
        born, folder = slot / "born", slot / "tree" / repo.main_root.name
        if not born.exists() or time.time() - born.stat().st_mtime > _KEPT_SECONDS:
            shutil.rmtree(slot, ignore_errors=True)
            files.replace(born, "")
        shutil.rmtree(folder / ".git/hooks", ignore_errors=True)
        _fill(folder, repo, commit, [pool_of(repo) / "objects"], _content(slot / "kept"))
        yield Checkout(repo, folder, redirected(repo, folder, slot))


def pool_of(repo: Repo) -> Path:
    temporary = os.path.realpath(repo.env.get("TMPDIR") or "/tmp")
    inside = Path(temporary).is_relative_to(repo.main_root)
    own = Path(os.path.realpath("/tmp") if inside else temporary, GATE_CHECKOUTS)
    try:
        own.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RemitError(
            f"cannot make {own}: {error.strerror}. Allow writing there, or set TMPDIR."
        ) from None
    if own.lstat().st_uid != os.getuid():
        raise RemitError(f"{own} belongs to another user. Set TMPDIR to a folder of your own.")
    return own / f"v{_FORMAT}-{hashlib.sha256(bytes(repo.common_dir)).hexdigest()[:12]}"


def remove_checkouts(repo: Repo) -> None:
    shutil.rmtree(pool_of(repo), ignore_errors=True)
    with suppress(OSError):
        pool_of(repo).parent.rmdir()


def drafting_git(repo: Repo) -> Git:
    """Git on `repo`, but whose new objects go where only private checkouts see them."""
    objects = pool_of(repo) / "objects"
    files.replace(objects / "info/alternates", f"{repo.common_dir / 'objects'}\n")
    return _git(repo, repo.root).with_env(GIT_OBJECT_DIRECTORY=str(objects))


def _git(repo: Repo, folder: Path) -> Git:
    git = Git(folder, without_git_variables(repo.env))
    for key, value in ("hooksPath", os.devnull), ("fsmonitor", "false"), ("splitIndex", "false"):
        git = git.with_config(f"core.{key}", value)
    return git.with_config("core.sparseCheckout", "false")


@contextmanager
def _free_slot(pool: Path, say: Say) -> Iterator[Path]:
    import filelock  # It is slow to import, and only a check needs it.

    pool.mkdir(parents=True, exist_ok=True)
    waited = False
    with ExitStack() as held:
        while True:
            for number in range(_MOST_AT_ONCE):
                try:
                    held.enter_context(filelock.FileLock(pool / f"{number}.lock", timeout=0))
                except filelock.Timeout:
                    continue
                yield pool / str(number)
                return
            if not waited:
                say(f"remit: waiting, since {_MOST_AT_ONCE} checks are running already")
            waited = True
            time.sleep(0.1)


def _fill(folder: Path, source: Repo, commit: str, stores: Sequence[Path], kept: bytes) -> None:
    _write_git_dir(folder / ".git", source, commit, stores, kept)
    git = _git(source, folder)
    # Python trusts a cache whose source has the same size and was changed in the same second.
    for parent in {os.path.dirname(path) for path in git.records("ls-files", "-z", "*.py")}:
        shutil.rmtree(folder / parent / "__pycache__", ignore_errors=True)
    git.run("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
    git.run("clean", "-ffdq")
    for path, entry in git.index_entries().items():
        mode, oid, _ = entry.split()
        if mode == "160000" and (module := _submodule(source, path, oid)):
            _fill(folder / path, module, oid, [], b"")


def _write_git_dir(
    git_dir: Path, source: Repo, commit: str, stores: Sequence[Path], kept: bytes
) -> None:
    """All but the index is written anew, whatever the last command did to it."""
    git, common = _git(source, source.root), source.common_dir
    shutil.rmtree(git_dir / "refs", ignore_errors=True)
    (git_dir / "refs").mkdir(parents=True)
    (git_dir / "index.lock").unlink(missing_ok=True)
    # A check may ask for `git describe`, or compare with a branch.
    kinds = ["refs/heads", "refs/remotes", "refs/tags"]
    refs = git.run("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
    settings = "[core]\nrepositoryformatversion = 1\n"
    contents: dict[str, str | bytes] = {
        "HEAD": f"{commit}\n",
        "config": settings + "[extensions]\nobjectformat = sha256\n" * (len(commit) == 64),
        "packed-refs": f"{refs}\n" if refs else "",
        "objects/info/alternates": "".join(f"{it}\n" for it in (common / "objects", *stores)),
        "info/exclude": _content(common / "info/exclude") + b"\n" + kept,
        "info/attributes": _content(common / "info/attributes"),
    }
    for name, content in contents.items():
        files.replace(git_dir / name, content)
    (git_dir / "shallow").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.copy(common / "shallow", git_dir)
    shared = git.records("config", "-z", "--local", "--get-regexp", _SHARED_SETTINGS, ok=(0, 1))
    for setting in (f"core.hooksPath\n{os.devnull}", f"lfs.storage\n{common / 'lfs'}", *shared):
        key, has_value, value = setting.partition("\n")
        git.run("config", "--file", str(git_dir / "config"), key, value if has_value else "true")


def _submodule(source: Repo, path: str, commit: str) -> Repo | None:
    """None for one that the user has not checked out either."""
    folders = (root / path for root in (source.root, source.main_root))
    found = [Repo.find(folder, source.env) for folder in folders if (folder / ".git").exists()]
    for module in found:
        if _git(module, module.root).resolve(f"{commit}^{{commit}}"):
            return module
    if found:
        raise RemitError(f"submodule {path} lacks commit {commit[:12]}. Run: git submodule update")
    return None


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
