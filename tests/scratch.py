"""Real git repositories to try remit in, cut off from the user's own home and environment."""

import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from remit.repo import Repo

TOOLS = Path(sys.executable).parent
PROJECT = Path(__file__).parent.parent


def clean_environment(home):
    """An environment with nothing of the developer's in it but the way to find programs."""
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    return {
        "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
        "REMIT_WARM": "0",  # It would outlive the test.
    }


@dataclass(frozen=True)
class Scratch:
    """A terminal in a scratch repository. It is a person's, until `session` says otherwise."""

    root: Path
    env: dict

    @classmethod
    def create(cls, root, env):
        root.mkdir(parents=True)
        scratch = cls(root.resolve(), env)
        scratch.git("init", "-q")
        return scratch

    @property
    def repo(self):
        return Repo.find(self.root, self.env)

    def with_env(self, **variables):
        return replace(self, env={**self.env, **variables})

    def session(self, name):
        return self.with_env(REMIT_SESSION=name)

    def run(self, *command, cwd=".", stdin="", timeout=120):
        """Run a command, and give back its result whatever its status."""
        return subprocess.run(
            command,
            cwd=self.root / cwd,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=timeout,
        )

    def ok(self, *command, **options):
        """Run a command that must succeed, and give back its output."""
        result = self.run(*command, **options)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    def sh(self, script, **options):
        return self.run("bash", "-c", script, **options)

    def git(self, *arguments, **options):
        return self.ok("git", *arguments, **options).removesuffix("\n")

    def remit(self, *arguments, **options):
        return self.run("remit", *arguments, **options)

    def write(self, path, content="new\n", executable=False):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(os.fsencode(content))
        if executable:
            file.chmod(0o755)
        return file

    def read(self, path):
        return os.fsdecode((self.root / path).read_bytes())

    def commit_all(self, message="Start"):
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def committed(self, revision="HEAD"):
        """The paths that one commit changed."""
        listing = self.git("show", "-z", "--name-only", "--no-renames", "--format=", revision)
        return listing.split("\0")[:-1]
