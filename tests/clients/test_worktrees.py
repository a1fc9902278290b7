"""The real Claude Code, in a worktree that was started for it and in one that it makes."""

from tests.clients.claude import Claude
from tests.clients.steps import Shell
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
