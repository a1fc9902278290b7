"""The real Copilot CLI against a scripted model. It runs Claude Code's hooks too."""

import json

from tests.clients.copilot import Copilot, subagent
from tests.clients.steps import Shell, Write
from tests.clients.test_codex_and_gemini import (
    COMMIT,
    PEERS_WORK,
    assert_refused_as_orders,
    failures,
    wired,
)


def test_a_named_session_keeps_to_its_remit_with_both_sets_of_hooks(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    steps = (Write("src/orders/extra.py"), Shell("git add -A"), Write("src/billing/new.py"))

    conversation = wired(Copilot, shop).play(*steps, Shell(COMMIT), session="billing")

    foreign, sweep, own, commit = conversation.results
    assert conversation.opening.count("You are the session billing") == 1
    assert_refused_as_orders(foreign)
    assert sweep.refused
    assert failures(own, commit) == []
    assert shop.committed() == ["src/billing/new.py"]
    assert shop.git("status", "--short") == PEERS_WORK
    assert len(json.loads(shop.ok("remit", "log", "--json"))) == 2


def test_claudes_hooks_alone_guard_it_and_a_subagent_commits_its_parents_work(shop):
    shop.ok("remit", "init", "--runtime", "claude")

    foreign, *own = (
        Copilot(shop)
        .play(
            Write("src/orders/extra.py"),
            Write("new.py"),
            subagent("git add new.py && git commit -m Add"),
        )
        .results
    )

    assert_refused_as_orders(foreign)
    assert failures(*own) == []
    assert shop.committed() == ["new.py"]
