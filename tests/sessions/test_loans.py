import pytest

from tests.agents import Agent
from tests.rules.helpers import suggestion

BILLINGS, ORDERS = "src/billing/api.py", "src/orders/api.py"


@pytest.fixture
def billing(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    return Agent(shop.session("billing"), "b")


@pytest.fixture
def orders(shop):
    return Agent(shop.session("orders"), "o")


def test_a_path_is_lent_until_the_borrowers_next_commit(shop, billing, orders):
    orders.run(suggestion(billing.ask_to_write(ORDERS)))
    billing.write(ORDERS)
    assert "you may change src/orders/api.py" in "".join(billing.told)
    assert "lent to billing" in orders.ask_to_write(ORDERS)
    assert "belongs to billing" in orders.ask_to_run("rm -r src/orders")
    assert billing.ask_to_write("src/orders/model.py")
    billing.run(f"git add {ORDERS} && git commit -m Rename")
    assert shop.committed() == [ORDERS]
    assert billing.ask_to_write(ORDERS)
    assert orders.ask_to_write(ORDERS) is None


def test_a_commit_that_leaves_borrowed_edits_behind_does_not_strand_them(billing, orders):
    orders.run("remit lend src/orders --to billing")
    billing.write(ORDERS)
    billing.write(BILLINGS)
    billing.run(f"remit commit -m Part {BILLINGS}")
    assert orders.ask_to_write(ORDERS)
    billing.run("remit commit -m Rest")
    assert orders.ask_to_write(ORDERS) is None


def test_a_person_lends_several_owners_paths_all_or_nothing(shop, billing, orders):
    shop.ok("remit", "assign", "rename", "docs/")
    rename = Agent(shop.session("rename"), "r")
    orders.write(ORDERS)
    refused = shop.remit("lend", "src/billing", "src/orders", "src/core", "--to", "rename")
    assert (refused.returncode, f"uncommitted edits in {ORDERS}" in refused.stderr) == (1, True)
    assert rename.ask_to_write(BILLINGS)
    orders.run("remit commit -m Done")
    shop.ok("remit", "lend", "src", "--to", "rename")
    assert "lent to rename already" in shop.remit("lend", ORDERS, "--to", "billing").stderr
    rename.run("find src -name '*.py' -exec perl -pi -e s/old/renamed/ {} + && remit commit -m All")
    assert {path.split("/")[1] for path in shop.committed()} == {"billing", "core", "orders"}
    assert billing.ask_to_write(BILLINGS) is None


def test_a_session_lends_only_its_own_unless_it_is_the_coordinator(shop, billing):
    take = ["lend", ORDERS, "--to", "billing"]
    assert "not yours to lend" in billing.terminal.remit(*take).stderr
    shop.write("ownership/remit.toml", '[roles]\nlead = "coordinator"\n')
    shop.ok("remit", "run", "lead", "--", "remit", *take)
    lead = Agent(shop.session("lead"), "l")
    lead.run("remit assign docs docs/")
    assert "for a person" in lead.ask_to_run("remit uninstall")
    billing.run(f"remit release {ORDERS}")
    assert billing.ask_to_write(ORDERS)


def test_a_loan_can_be_widened_for_a_rename(shop, billing, orders):
    orders.run(f"remit lend {ORDERS} --to billing")
    billing.write(ORDERS)
    orders.run("remit lend src/orders --to billing")
    billing.run(f"git mv {ORDERS} src/orders/web.py && remit commit -m Rename")
    assert shop.committed() == [ORDERS, "src/orders/web.py"]
    assert orders.ask_to_write(ORDERS) is None


def test_a_lender_takes_back_only_what_is_not_in_use(shop, billing, orders):
    orders.run("remit lend src/orders --to billing && remit release src/orders")
    assert billing.ask_to_write(ORDERS)
    orders.run("remit lend src/orders --to billing")
    billing.write(ORDERS, "unfinished\n")
    assert "billing has uncommitted" in orders.terminal.remit("release", "src/orders").stderr
    assert "remit release /src/orders" in shop.remit("release", ORDERS).stderr
    shop.ok("remit", "release", "src/orders")
    orders.write(ORDERS, "over it\n")
    assert billing.ask_to_run("ls") is None
    for told in orders.told, billing.told:
        assert f"uncommitted edits in {ORDERS} go back" in "".join(told)
    assert "no call of yours" not in "".join(billing.told)
    shop.ok("remit", "restore", ORDERS, "--version", "1")
    assert shop.read(ORDERS) == "unfinished\n"


def test_mistaken_loans_are_caught(shop):
    assert shop.remit("lend", "", "--to", "billing").returncode == 2
    assert "does not exist yet" in shop.ok("remit", "lend", "src/ordrs", "--to", "billing")
    shop.write("ownership/remit.toml", '[roles]\nbilling = "evaluator"\n')
    assert "writes no code" in shop.remit("lend", ORDERS, "--to", "billing").stderr
    shop.write("ownership/remit.toml", '[roles]\nbilling = "boss"\n')
    assert "remit.toml:2: roles: boss is not one of implementer" in shop.remit("doctor").stdout
