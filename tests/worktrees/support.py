"""What the worktree tests share."""

import json
from dataclasses import replace
from pathlib import Path

OWN, OTHER, PEERS = "src/billing/api.py", "src/billing/fees.py", "src/orders/api.py"


def started(shop, name, *options):
    """The session's terminal, in its new worktree."""
    path = shop.ok("remit", "worktree", "start", name, *options).removesuffix("\n")
    return replace(shop, root=Path(path)).session(name)


def configure(shop, before="", **gate):
    lines = (f"{key} = {json.dumps(value)}" for key, value in gate.items())
    shop.write("ownership/remit.toml", "\n".join([before, "[gate]", *lines, ""]))
    shop.commit_all("Set the gate")


def finish(terminal, *arguments):
    return terminal.remit("worktree", "finish", *arguments)


def assert_kept(result, tree, *phrases):
    assert result.returncode == 1, result.stdout + result.stderr
    assert f"The worktree is kept: {tree.root}" in result.stderr
    assert (tree.root / ".git").exists()
    for phrase in phrases:
        assert phrase in result.stderr


def assert_gone(shop, tree):
    assert not (tree.root / ".git").exists()
    assert shop.git("worktree", "list", "--porcelain").count("worktree ") == 1
    assert shop.git("branch", "--format=%(refname:short)") == "main"
