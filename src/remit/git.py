"""The one module that runs git."""

import io
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from remit import foreground
from remit.errors import RemitError

SHIM_FOLDER = "remit/bin"
"""Where, in a git directory, the `git` is that comes first on a session's PATH."""

OPTIONS_WITH_VALUE = (
    *("-C", "-c", "--git-dir", "--work-tree"),
    *("--namespace", "--config-env", "--attr-source"),
)
"""Those of git's own options, before the command, that take the next word."""


class GitError(RemitError):
    """Git could not do what remit asked."""


@dataclass(frozen=True)
class Change:
    """One line of `git status`. The letters are git's own; a space means no change."""

    path: str
    index: str
    tree: str

    @property
    def untracked(self) -> bool:
        return self.index in "?!"

    @property
    def staged(self) -> bool:
        return self.index not in " ?!"

    @property
    def unstaged(self) -> bool:
        return self.tree != " "


@dataclass(frozen=True)
class Git:
    """Git, as seen from one directory with one environment."""

    directory: Path
    env: Mapping[str, str]

    def at(self, directory: Path | str) -> "Git":
        return replace(self, directory=Path(directory))

    def with_env(self, **variables: str) -> "Git":
        return replace(self, env={**self.env, **variables})

    def with_config(self, key: str, value: str) -> "Git":
        """Git with one more setting, which the programs that it starts inherit."""
        n = int(self.env.get("GIT_CONFIG_COUNT") or 0)
        setting = {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        return self.with_env(GIT_CONFIG_COUNT=str(n + 1), **setting)

    def without_hooks(self) -> "Git":
        return self.with_config("core.hooksPath", os.devnull)

    def attempt(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Run git and capture its output, whatever its exit status."""
        try:
            return subprocess.run(
                ["git", *arguments],
                cwd=self.directory,
                # A query that refreshed the index would make a peer's `git add` fail.
                env={**self.env, "PATH": without_shim(self.env), "GIT_OPTIONAL_LOCKS": "0"},
                input=stdin,
                capture_output=True,
            )
        except OSError as error:
            raise GitError(f"cannot run git: {error}") from None

    def hand_over(
        self,
        *arguments: str,
        stdin: bytes | None = None,
        hold: str | None = None,
        sign: str | None = None,
        then: Callable[[int], int] = int,
    ) -> int:
        """Run git as a child of the user's own process. See `foreground` for the options."""
        env = {**self.env, "PATH": without_shim(self.env)}
        if not (program := shutil.which("git", path=env["PATH"])):
            raise GitError("cannot run git: it is not on the PATH")
        command = [program, *arguments], str(self.directory), env, stdin, hold, sign
        return foreground.current.run(command, then)

    def run(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> str:
        """Git's output, less its last newline."""
        result = self.attempt(*arguments, stdin=stdin)
        if result.returncode not in ok:
            raise GitError(f"git {arguments[0]} failed: {os.fsdecode(result.stderr).strip()}")
        return os.fsdecode(result.stdout).removesuffix("\n")

    def records(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*arguments, stdin=stdin, ok=ok).split("\0")[:-1]

    def status(self, *pathspecs: str, ignored: bool = False) -> list[Change]:
        """Every changed or untracked file, from the root. A rename is a deletion and an add."""
        options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all"]
        lines = self.records("status", *options, *["--ignored"] * ignored, "--", *pathspecs)
        return [Change(line[3:].rstrip("/"), line[0], line[1]) for line in lines]

    def staged_paths(self, base: str | None = None) -> list[str]:
        """What a commit of this index would change, deletions and renames' sources included."""
        options = ["--cached", "--name-only", "-z", "--no-renames", "--no-relative"]
        return self.records("diff", *options, "--ignore-submodules=none", *filter(None, [base]))

    def staged_changes(self, commit: str | None) -> dict[str, str]:
        """Each path at which the index differs from a commit, with its line of a raw diff."""
        base = commit or self.run("hash-object", "-t", "tree", "--stdin")
        options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"]
        fields = self.records("diff-index", "--cached", *options, base, "--")
        return dict(zip(fields[1::2], fields[::2], strict=True))

    def changed_between(self, old: str, new: str, *pathspecs: str) -> list[str]:
        options = ["-r", "--name-only", "-z", "--no-renames", "--end-of-options"]
        return self.records("diff-tree", *options, old, new, "--", *pathspecs)

    def paths_of(self, commit: str) -> list[str]:
        """What a commit changed. For a merge, only what differs from all of its parents."""
        options = ["-r", "-c", "--root", "--no-commit-id", "--name-only", "-z", "--no-renames"]
        return self.records("diff-tree", *options, "--end-of-options", commit, "--")

    def merged_tree(self, *parents: str) -> str:
        """What git makes of two commits by itself, conflict markers and all."""
        options = ["--write-tree", "--allow-unrelated-histories"]
        return self.run("merge-tree", *options, *parents, ok=(0, 1)).partition("\n")[0]

    def index_entries(self) -> dict[str, str]:
        """Each path in the index, with its mode, object and merge stage."""
        lines = (line.partition("\t") for line in self.records("ls-files", "-z", "--stage"))
        return {path: entry for entry, _, path in lines}

    def visible_files(self, *pathspecs: str) -> list[str]:
        """Tracked files, and untracked ones that are not ignored, from the root."""
        options = ["-z", "--cached", "--others", "--exclude-standard", "--deduplicate"]
        names = self.records("ls-files", *options, "--full-name", "--", *pathspecs)
        return [name.rstrip("/") for name in names]

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of `paths` that git ignores. A tracked file is never ignored."""
        # Without the "./", git would read a leading colon as pathspec magic.
        listing = nul_separated(f"./{path}" for path in paths)
        found = self.records("check-ignore", "-z", "--stdin", stdin=listing, ok=(0, 1))
        return {path.removeprefix("./") for path in found}

    def read_objects(self, names: Iterable[str]) -> list[bytes | None]:
        """The content of each named object, or None where there is none."""
        batch = self.attempt("cat-file", "--batch=%(objectsize)", "-z", stdin=nul_separated(names))
        output = io.BytesIO(batch.stdout)
        contents: list[bytes | None] = []
        while header := output.readline().strip():
            contents.append(output.read(int(header) + 1)[:-1] if header.isdigit() else None)
        return contents

    def have_objects(self, names: Sequence[str]) -> list[bool]:
        """Whether each name leads to an object."""
        if not names:
            return []
        answers = self.run("cat-file", "--batch-check=found", "-z", stdin=nul_separated(names))
        # Git repeats a name that is missing, and that may take more than one line.
        rows, found = iter(answers.split("\n")), []
        for name in names:
            found.append(next(rows) == "found")
            for _ in range(0 if found[-1] else name.count("\n")):
                next(rows)
        return found

    def config(self, key: str) -> str | None:
        result = self.attempt("config", "--get", key)
        return os.fsdecode(result.stdout).removesuffix("\n") if result.returncode == 0 else None

    def resolve(self, revision: str) -> str | None:
        """The object that `revision` names, if any."""
        options = ["--quiet", "--verify", "--end-of-options"]
        return self.run("rev-parse", *options, revision, ok=(0, 1, 128)) or None


def without_shim(env: Mapping[str, str]) -> str:
    """The PATH on which `git` is the real one."""
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    return os.pathsep.join(folder for folder in folders if not folder.endswith(f"/{SHIM_FOLDER}"))


def nul_separated(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def literal(path: str) -> str:
    """The pathspec for exactly this path, given from the root."""
    return f":(top,literal){path}"


def include_keys(common_dir: Path) -> list[str]:
    """The settings that include a file for this repository and its worktrees, and no other."""
    pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", str(common_dir))
    return [f"includeif.gitdir:{pattern}{worktrees}.path" for worktrees in ("", "/")]
