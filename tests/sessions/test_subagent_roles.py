import pytest

from remit.ownership.roles import ROLES
from tests.agents import Agent
from tests.rules.contracts import CONTRACT, RULES, approve_contract

BILLING, ORDERS, CORE = "src/billing/api.py", "src/orders/api.py", "src/core/types.py"


@pytest.fixture
def main(shop):
    approve_contract(shop)
    shop.remit("init", "--runtime", "claude")
    return Agent(shop, "main")


def test_without_a_contract_a_type_means_nothing(shop):
    planner = Agent(shop, "main").subagent("a", "planner")
    planner.call("SubagentStart")
    planner.write(CORE)
    assert "role" not in "".join(planner.told)
    assert Agent(shop, "main").ask_to_write(CORE) is None


def test_two_implementers_are_kept_apart_by_the_names_that_they_join(main, shop):
    one, two = main.subagent("1", "implementer"), main.subagent("2", "implementer")
    assert one.ask_to_write(CORE) is None
    one.run("remit join billing")
    two.run("remit join orders")
    one.write(BILLING)
    two.write(ORDERS)
    assert "belongs to orders" in one.ask_to_write(ORDERS)
    assert "remit contract propose" in two.ask_to_write(CONTRACT)
    one.run("remit commit -m Billing")
    assert list(shop.committed()) == [BILLING]


def test_an_evaluator_writes_nothing_by_any_road(main, shop):
    main.write(CORE)
    evaluator = main.subagent("e", "evaluator")
    assert "remit review add" in evaluator.ask_to_write(CORE)
    assert "evaluator" in evaluator.ask_to_run("remit join billing")
    assert evaluator.ask_to_write(BILLING)
    assert evaluator.ask_to_run("git switch -c other HEAD~1")
    shop.write("build/sneak.sh", f"git commit --allow-empty -m x {CORE}\n")
    assert "commit nothing" in evaluator.run("sh build/sneak.sh 2>&1 || true")
    main.run("remit commit -m Mine")
    assert list(shop.committed()) == [CORE]


def test_an_architect_starts_the_contract_and_has_it_to_itself(shop):
    shop.remit("init", "--runtime", "claude")
    main = Agent(shop, "main")
    architect, second = main.subagent("a", "architect"), main.subagent("b", "reconciler")
    architect.run("remit contract init")
    assert architect.ask_to_write(CORE)
    architect.write(CONTRACT, RULES)
    assert "held by" in second.ask_to_write(CONTRACT)
    architect.run(f"git add {CONTRACT} && git commit -m Rules")
    assert list(shop.committed()) == [CONTRACT]
    second.write(CONTRACT, f"{RULES}- More.\n")
    second.run("remit commit -m More")
    assert CONTRACT in shop.committed()


@pytest.mark.parametrize("role", ["evaluator", "planner"])
def test_no_type_or_join_makes_a_builder_of_another_roles_subagent(shop, role):
    shop.write("ownership/remit.toml", f'[roles]\nboss = "{role}"\nlead = "coordinator"\n')
    approve_contract(shop)
    parent = Agent(shop.session("boss"), "main")
    for agent_type in *ROLES, "billing", "lead", "general-purpose":
        subagent = parent.subagent(f"id-{agent_type}", agent_type)
        assert subagent.ask_to_run("remit join orders"), agent_type
        assert all(map(subagent.ask_to_write, [BILLING, ORDERS, CORE, CONTRACT])), agent_type
        assert subagent.ask_to_run("remit assign billing README.md")


def test_a_named_builders_subagent_has_its_remit_and_never_the_contract(shop):
    shop.write("ownership/remit.toml", '[roles]\nqa = "evaluator"\n')
    approve_contract(shop)
    billing = Agent(shop.session("billing"), "main")
    assert billing.subagent("i", "implementer").ask_to_write(BILLING) is None
    assert billing.subagent("a", "architect").ask_to_write(CONTRACT)
    assert "evaluator" in billing.subagent("q", "qa").ask_to_write(BILLING)


def test_each_subagent_is_told_its_role_and_the_contract(main):
    for agent_type, words in ("implementer", "propose"), ("planner", "tickets/"):
        subagent = main.subagent(agent_type, agent_type)
        subagent.call("SubagentStart")
        assert words in subagent.told[0]
        assert CONTRACT in subagent.told[0]


def test_no_session_rewrites_a_roles_orders(main, shop):
    shop.write(".claude/agents/mine.md")
    assert "part of the guard" in main.ask_to_write(".claude/agents/evaluator.md")
    for folder in ".claude/agents", ".claude/skills", ".claude/skills/remit-sync":
        assert "part of the guard" in main.ask_to_run(f"rm -r {folder}")
    assert main.ask_to_write(".claude/agents/mine.md") is None


def test_without_a_contract_only_remits_skills_are_guarded(shop):
    main = Agent(shop, "main")
    shop.write(".agents/skills/mine/SKILL.md")
    assert main.ask_to_write(".claude/agents/evaluator.md") is None
    assert main.ask_to_run("rm -r .agents") is None
    shop.write(".agents/skills/remit-ask/SKILL.md")
    assert "part of the guard" in main.ask_to_write(".agents/skills/remit-ask/SKILL.md")
    assert "part of the guard" in main.ask_to_run("rm -r .agents")
