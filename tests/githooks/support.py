"""What the git hook tests share."""

import json
import os
import shlex
import subprocess
import time

OWN = "src/billing/api.py"
PEERS = "src/orders/api.py"


def hook(scratch, path, body):
    return scratch.write(path, f"#!/bin/sh\n{body}\n", executable=True)


def commit(scratch, path=OWN, *options, session="billing"):
    """Change one file and commit it."""
    scratch.write(path, os.urandom(4).hex())
    scratch.git("add", path)
    committer = scratch.session(session) if session else scratch
    return committer.run("git", "commit", "-m", "Change", *options)


def assert_guarded(scratch):
    """A foreign commit is refused, and one's own lands."""
    refused = commit(scratch, PEERS)
    assert refused.returncode != 0
    assert PEERS in refused.stderr
    scratch.git("restore", "--staged", "--worktree", PEERS)
    landed = commit(scratch)
    assert landed.returncode == 0, landed.stderr
    assert scratch.committed() == [OWN]
    return landed


def configure_framework(scratch, script, stages=("pre-commit",)):
    """Commit a .pre-commit-config.yaml whose one hook is a piece of shell."""
    entry = {"id": "mine", "name": "mine", "language": "system", "always_run": True}
    entry |= {"entry": shlex.join(["sh", "-c", script, "-"]), "stages": list(stages)}
    config = {"repos": [{"repo": "local", "hooks": [entry]}]}
    scratch.write(".pre-commit-config.yaml", json.dumps(config))
    scratch.commit_all()


def snapshot(folder):
    """Every name under `folder`, with its mode and its content or target."""
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


# A slow hook. It ends when the peer has written, or after a minute.
SLOW = (
    'touch "$HOME/started"; n=0; '
    'until [ -e "$HOME/written" ] || [ $n = 3000 ]; do sleep 0.02; n=$((n+1)); done'
)


def assert_peer_undisturbed(scratch, *command):
    """Run a command that reaches the SLOW hook, while a peer goes on writing."""
    home = scratch.root.parent / "home"
    draft = scratch.write(PEERS, "draft\n")
    clean = scratch.root / "src/orders/model.py"
    times = [draft.stat().st_mtime_ns]
    with subprocess.Popen(
        command,
        cwd=scratch.root,
        env=scratch.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            while not (home / "started").exists():
                assert process.poll() is None, f"the hook never ran:\n{process.stdout.read()}"
                time.sleep(0.01)
            seen = (draft.read_text(), draft.stat().st_mtime_ns)
            assert seen == ("draft\n", times[0]), f"the peer's file became {seen}"
            draft.write_text("draft\nmore\n")
            clean.write_text("begun\n")
            times = [file.stat().st_mtime_ns for file in (draft, clean)]
        finally:
            (home / "written").touch()
            output, _ = process.communicate(timeout=120)
    assert process.returncode == 0, output
    assert (draft.read_text(), clean.read_text()) == ("draft\nmore\n", "begun\n")
    assert [file.stat().st_mtime_ns for file in (draft, clean)] == times


def assert_safe_commit(scratch):
    scratch.write(OWN, os.urandom(4).hex())
    scratch.git("add", OWN)
    assert_peer_undisturbed(scratch, "git", "commit", "-m", "Change")
    assert scratch.committed() == [OWN]
