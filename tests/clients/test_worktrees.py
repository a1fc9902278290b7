"""The real Claude Code, in a worktree that was started for it and in one that it makes."""

import pytest

from tests.clients.claude import Claude
from tests.clients.steps import Shell, Write
from tests.rules.test_worktrees import start


def steps(shop):
    return (
        Shell("echo new > src/orders/api.py && git add -A && git commit -m Rename"),
        Shell(f"echo new > {shop.root}/src/billing/api.py"),
    )


def test_a_session_starts_guarded_in_its_worktree(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    tree = start(shop, "billing")
    _, outside = Claude(shop).play(*steps(shop), session="billing").results
    assert tree.committed() == ["src/orders/api.py"]
    assert "is in the shared tree" in outside.text
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize("begins_inside", [False, True])
def test_a_session_finishes_and_goes_on_guarded(shop, begins_inside):
    shop.ok("remit", "init", "--runtime", "claude")
    tree = shop.root / ".agent-work/billing"
    if begins_inside:
        shop.ok("remit", "worktree", "start", "billing")
    *work, stray, peers, own, commit = (
        Claude(shop)
        .play(
            Shell(f"remit worktree start && cd {tree}"),
            Write(".agent-work/billing/src/billing/one.py"),
            Shell("git add -A && git commit -m One"),
            Shell("remit worktree finish && sleep 3"),
            Write(".agent-work/billing/src/billing/lost.py"),
            Write("src/orders/new.py"),
            Write("src/billing/two.py"),
            Shell(f"cd {shop.root} && git add src/billing/two.py && git commit -m Two"),
            session="billing",
        )
        .results
    )
    assert [it.text for it in (*work, own, commit) if it.failed] == []
    assert stray.refused
    assert peers.refused
    assert shop.git("log", "-2", "--format=%s").split() == ["Two", "One"]
