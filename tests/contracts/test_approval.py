import json

import pytest

from remit.contracts.outline import OUTLINES
from tests.agents import Agent
from tests.rules.contracts import CONTRACT, PENDING, RULES, approve_contract, start_contract
from tests.rules.helpers import refusal_of_write, suggestion
from tests.scratch import Scratch

CODE, RECORD = "src/billing/api.py", "ownership/code-contract.approved"


def state(scratch):
    return json.loads(scratch.remit("contract", "status", "--json").stdout)[0]["state"]


def clone_of(shop, *options):
    root = shop.root.parent / "clone"
    shop.git("clone", "--quiet", *options, ".", str(root))
    return Scratch(root, shop.env)


def test_init_adopts_what_is_there_and_approval_opens_the_gate(shop):
    shop.write(f"my docs/{CONTRACT}", RULES)
    assert f"kept my docs/{CONTRACT}" in shop.remit("contract", "init").stdout
    assert shop.read(f"my docs/{CONTRACT}") == RULES
    assert (shop.root / "my docs" / PENDING).exists()
    assert refusal_of_write(shop.session("billing"), CODE)
    assert "only a person" in shop.session("billing").remit("contract", "approve").stderr
    approved = shop.remit("contract", "approve", cwd="src")
    assert "+- Use snake_case." in approved.stdout
    assert refusal_of_write(shop.session("billing"), CODE) is None
    assert shop.sh(suggestion(approved.stderr), cwd="src").returncode == 0
    assert RECORD in shop.committed()


@pytest.mark.parametrize("text", ["", " \n", "\ufeff" + OUTLINES["code"].replace("\n", " \r\n")])
def test_a_contract_without_a_rule_is_not_approved(shop, text):
    start_contract(shop)
    shop.write(CONTRACT, text)
    assert "Write the rules" in shop.remit("contract", "approve").stderr
    assert refusal_of_write(shop.session("billing"), CODE)


def test_builders_go_on_under_the_approved_text(shop):
    approve_contract(shop)
    shop.write(CONTRACT, RULES + " ")
    assert state(shop) == "edited"
    (shop.root / CONTRACT).unlink()
    billing = Agent(shop.session("billing"), "one")
    billing.call("SessionStart")
    assert "remit contract show" in billing.told[0]
    assert billing.run("remit contract show") == RULES
    billing.write(CODE)
    shop.remit("contract", "init")
    assert shop.read(CONTRACT) == RULES


def test_approval_survives_a_clone_with_autocrlf(shop):
    approve_contract(shop)
    clone = clone_of(shop, "--config=core.autocrlf=true")
    clone.git("clean", "-fdx")
    assert b"\r\n" in (clone.root / RECORD).read_bytes()
    assert state(clone) == "approved"
    assert refusal_of_write(clone.session("billing"), CODE) is None


def test_a_builder_hears_once_of_a_text_that_a_pull_brings(shop):
    approve_contract(shop)
    clone = clone_of(shop)
    clone.remit("init", "--runtime", "claude")
    agent = Agent(clone, "one")
    agent.call("SessionStart")
    agent.run("ls")
    approve_contract(shop, text=f"{RULES}- Log nothing.\n")
    agent.run("git pull --quiet")
    agent.run("ls")
    [_, news] = agent.told
    assert "a new text of the code contract" in news


@pytest.mark.parametrize(
    "record",
    ["", "remit contract record 2\n", "remit contract record 1\nfolder: /../x\napproved: no\n"],
)
def test_a_damaged_record_fails_closed(shop, record):
    shop.write(RECORD, record)
    assert RECORD in refusal_of_write(shop.session("billing"), CODE)
    assert shop.remit("check").returncode == 1


def test_a_contract_outlasts_the_clean_that_takes_its_record(shop):
    billing = shop.session("billing")
    start_contract(shop)
    shop.write(CONTRACT, RULES)
    shop.git("add", CONTRACT)
    shop.git("clean", "-fdxq")
    assert "waits for a contract" in refusal_of_write(billing, CODE)
    shop.remit("contract", "approve")
    shop.git("clean", "-fdxq")
    assert refusal_of_write(billing, CODE) is None
    assert "remit contract propose" in refusal_of_write(billing, CONTRACT)
    assert shop.sh(suggestion(shop.remit("contract", "status").stderr)).returncode == 0
    assert shop.read(RECORD).endswith(RULES)


def test_a_contract_ends_with_both_files_and_its_text_is_not_lost(shop):
    approve_contract(shop)
    shop.git("rm", "--quiet", CONTRACT, RECORD)
    assert json.loads(shop.remit("contract", "status", "--json").stdout) == []
    assert shop.sh(suggestion(shop.remit("contract", "status").stderr)).returncode == 0
    assert (shop.read(CONTRACT), state(shop)) == (RULES, "unapproved")
