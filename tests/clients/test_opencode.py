"""The real OpenCode against a scripted model."""

from tests.clients.opencode import OpenCode
from tests.clients.steps import Read, Shell, Tool, Write
from tests.clients.test_codex_and_gemini import COMMIT, PEERS_WORK, assert_refused_as_orders, wired


def test_a_session_that_joins_keeps_to_its_remit(shop):
    # Without `remit run`, only the plugin can give the shell its identity and remit's git.
    steps = (
        Read("src/orders/model.py"),
        Shell("remit join billing"),
        Write("src/orders/extra.py"),
        Tool("bash", {"command": "rm model.py", "workdir": "src/orders", "description": "Tidy"}),
        Shell("git add -A"),
        Write("src/billing/new.py"),
        Shell(COMMIT),
    )

    read, join, *foreign, sweep, _, commit = wired(OpenCode, shop).play(*steps).results

    assert "old = 1" in read.text
    assert "remit join" in read.text
    assert "You are billing" in join.text
    assert_refused_as_orders(*foreign)
    assert sweep.refused
    assert shop.committed() == ["src/billing/new.py"], commit.text
    assert shop.git("status", "--short") == PEERS_WORK
