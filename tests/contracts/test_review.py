import json

import pytest

from remit.sessions import halts
from tests.agents import Agent
from tests.contracts.valve import ROLES, entries, remit, sandboxed, sync, with_contract
from tests.gate.support import configure
from tests.rules.helpers import refusal_of

FEES = "src/billing/fees.py"


def add(scratch, *options, bucket="blocking", text="It rounds down.", path=f"{FEES}:1", **more):
    place = ["--path", path] if path else []
    return remit(scratch.session("review"), "review", "add", bucket, text, *place, *options, **more)


def listed(scratch, *options):
    found = json.loads(remit(scratch, "review", "list", "--json", *options))
    return [(it["id"], it["state"], it["owner"]) for it in found]


def test_a_finding_keeps_its_owner_red_until_another_resolves_it(shop):
    billing = configure(shop, more=ROLES)
    remit(billing, "gate")
    assert "gate of billing red" in add(shop)
    for _ in range(3):
        assert f"1 (blocking, {FEES}:1): It rounds down." in remit(billing, "gate", status=1)
    assert halts.reds(shop.repo) == {}
    remit(shop.session("orders"), "gate")
    assert "resolve 1 --mended" in remit(billing, "review", "resolve", "1", status=1)
    for name in "orders", "qa", "keeper":
        remit(shop.session(name), "review", "resolve", "1", status=1)
    remit(billing, "review", "resolve", "1", "--mended")
    billing.write(FEES, "mended\n")
    output = remit(billing, "gate", status=1)
    assert "remit: checking" in output
    assert "Ask an evaluator or the user" in output
    remit(shop.session("review"), "review", "resolve", "1", "--reopen")
    assert listed(shop) == [(1, "open", "billing")]
    remit(shop.session("review"), "review", "resolve", "1")
    remit(billing, "gate")
    assert (listed(shop), listed(shop, "--all")) == ([], [(1, "resolved", "billing")])


def test_an_owner_cannot_clear_even_a_finding_of_its_own(shop):
    billing = shop.session("billing")
    remit(billing, "review", "add", "violation", "Mine.", "--path", FEES)
    remit(billing, "review", "resolve", "1", status=1)
    assert "Mine." in remit(billing, "gate", status=1)
    remit(shop, "review", "resolve", "1", "2", status=1)
    assert listed(shop) == [(1, "open", "billing")]


def test_what_an_evaluating_subagent_found_is_not_its_parents_to_withdraw(shop):
    parent = Agent(with_contract(shop), "one")
    evaluator = parent.subagent("sub", "evaluator")
    evaluator.run(f"remit review add blocking Broken. --path {FEES}")
    remit(parent.terminal, "review", "resolve", "1", status=1)
    assert "is resolved" in evaluator.run("remit review resolve 1")


def test_an_owners_evaluator_closes_only_what_that_session_found(shop):
    billing = Agent(with_contract(shop).session("billing"), "one")
    add(shop)
    billing.subagent("first", "evaluator").run(f"remit review add blocking Broken. --path {FEES}")
    second = billing.subagent("second", "evaluator")
    assert "started by its owner" in second.run("remit review resolve 1 2>&1 || true")
    assert "marked as mended" in second.run("remit review resolve 1 --mended")
    assert "is resolved" in second.run("remit review resolve 2")
    assert listed(shop) == [(1, "mended", "billing")]


def test_a_subagent_that_is_denied_its_role_is_no_evaluator(shop):
    architect = Agent(with_contract(shop).session("orders"), "one").subagent("a", "architect")
    add(shop)
    why = "A subagent of orders cannot have the role architect"
    assert why in architect.ask_to_write("code-contract.md")
    assert why in architect.run("remit review resolve 1 2>&1 || true")
    assert listed(shop) == [(1, "open", "billing")]


def test_a_finding_stops_a_required_commit(shop):
    billing = configure(shop, required=True)
    billing.write(FEES)
    remit(billing, "gate")
    add(shop)
    assert "It rounds down." in billing.remit("commit", "-m", "Round").stderr
    assert FEES not in shop.committed()


def test_a_finding_stops_a_landing_with_no_check_set(shop):
    billing = shop.session("billing")
    tree = billing.ok("remit", "worktree", "start").strip()
    billing.write(f"{tree}/{FEES}")
    add(shop)
    assert "It rounds down." in billing.remit("worktree", "finish").stderr
    assert shop.read(FEES) == "old = 1\n"
    remit(shop, "review", "resolve", "1")
    billing.ok("remit", "worktree", "finish")
    assert shop.read(FEES) == "new\n"


def test_the_owner_is_told_once(shop):
    agent = Agent(shop.session("billing"), "one")
    add(shop)
    add(shop)
    agent.write(FEES)
    agent.write(FEES)
    assert "".join(agent.told).count("It rounds down.") == 1


@pytest.mark.parametrize(
    ("path", "options", "owner"),
    [
        ("src/orders", [], "orders"),
        ("src/orders/missing.py", [], "orders"),
        (FEES, ["--owner", "orders"], "orders"),
        ("src", [], None),
        ("README.md:2", [], None),
        (None, [], None),
    ],
)
def test_whose_a_finding_is(shop, path, options, owner):
    assert ("nobody's gate" in add(shop, *options, path=path)) == (owner is None)
    assert listed(shop) == [(1, "open", owner)]


def test_a_misspelt_owner_is_refused(shop):
    assert "Did you mean orders?" in add(shop, "--owner", "order", status=2)


def test_a_finding_follows_an_assignment_but_not_a_loan(shop):
    add(shop)
    remit(shop.session("billing"), "lend", FEES, "--to", "orders")
    assert listed(shop) == [(1, "open", "billing")]
    add(shop, path="README.md")
    remit(shop, "assign", "orders", "README.md")
    assert listed(shop)[1] == (2, "open", "orders")


def test_findings_outlast_a_clean(shop):
    add(shop)
    add(shop, text="Another.")
    remit(shop, "review", "resolve", "2")
    shop.git("clean", "-fdxq")
    assert "Finding 3" in add(shop, text="A third.")
    assert [number for number, *_ in listed(shop)] == [1, 3]


def test_a_finding_from_a_sandbox_counts_and_is_kept_later(shop):
    sandboxed(shop.session("review"), "review", "add", "blocking", "Broken.", "--path", FEES)
    assert "Broken." in sandboxed(shop.session("billing"), "gate")
    remit(shop, "status")
    shop.git("clean", "-fdxq")
    assert listed(shop) == [(1, "open", "billing")]


def test_the_hook_keeps_and_announces_a_finding_from_a_sandbox(shop):
    billing, clean = Agent(shop.session("billing"), "one"), "git clean -fdx .agent-work"
    sandboxed(shop.session("review"), "review", "add", "blocking", "Broken.", "--path", FEES)
    assert ".agent-work/gate" in refusal_of(billing.scratch, clean)
    billing.run("ls")
    assert "Broken." in "".join(billing.told)
    assert refusal_of(billing.scratch, clean) is None


def test_drift_and_patterns_become_entries(shop):
    assert "remit contract init" in add(shop, bucket="drift", status=1)
    with_contract(shop)
    add(shop, "--section", "Naming", bucket="drift", text="Use verbs.")
    add(shop, bucket="pattern", text="Retry twice.")
    found = [(it["section"], it["text"], it["lacks"], it["missing_paths"]) for it in entries(shop)]
    assert found == [("Naming", "Use verbs.", [], []), ("Other", "Retry twice.", [], [])]
    assert "no check to run" in remit(shop.session("billing"), "gate", status=1)
    sync(shop, "--adopt", "1")
    sync(shop, "--approve")
    assert listed(shop) == [(2, "proposed", "billing")]


def test_older_findings_wait_for_one_approval(shop):
    billing = with_contract(shop).session("billing")
    for path in "src/orders/api.py", FEES, "README.md":
        add(shop, "--older", bucket="violation", path=path)
    assert "no check to run" in remit(billing, "gate", status=1)
    assert "not been shown" in remit(shop, "contract", "align", "--approve", status=1)
    changes = json.loads(remit(shop.session("keeper"), "contract", "align", "--json"))
    assert {name: [it["id"] for it in part] for name, part in changes["owners"].items()} == {
        "billing": [2],
        "orders": [1],
    }
    assert [it["path"] for it in changes["unowned"]] == ["README.md"]
    remit(shop.session("keeper"), "contract", "align", "--approve", status=1)
    add(shop, "--older", text="Unseen.")
    assert "has changed" in remit(shop, "contract", "align", "--approve", status=1)
    assert "Unseen." in remit(shop, "contract", "align")
    remit(shop, "contract", "align", "--approve")
    assert [state for _, state, _ in listed(shop)] == ["open", "open", "older", "open"]
    assert "2 open findings" in remit(billing, "gate", status=1)


def test_status_shows_what_waits(shop):
    assert not {"contracts", "findings"} & set(json.loads(remit(shop, "status", "--json")))
    assert "contract" not in remit(with_contract(shop), "status")
    add(shop)
    add(shop, bucket="pattern")
    shop.write("code-contract.md", "# Edited\n")
    board = remit(shop, "status")
    assert "code-contract.md awaits approval: remit contract approve" in board
    assert "has 1 entry: remit contract sync" in board
    assert "It rounds down." in board
