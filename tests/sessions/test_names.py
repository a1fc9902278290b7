import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from remit import state
from tests.agents import Agent

BILLINGS, ORDERS = "src/billing/api.py", "src/orders/api.py"


@pytest.fixture
def agent(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    return Agent(shop.with_env(CLAUDE_PID=str(os.getpid())), "first")


def test_a_joined_name_is_the_same_for_the_hook_git_and_the_command_line(shop, agent):
    assert agent.ask_to_write(BILLINGS)
    agent.write("notes.txt")
    assert "You are billing" in agent.run("remit join billing")
    agent.write(BILLINGS)
    assert "outside your remit" in agent.ask_to_write("README.md")
    assert "billing (you)" in agent.run("remit status")
    agent.run(f"git add notes.txt {BILLINGS} && git commit -m Fee")
    assert shop.committed() == ["notes.txt", BILLINGS]


def test_join_works_without_the_hook_too(agent):
    agent.terminal.ok("remit", "join", "billing")
    assert agent.ask_to_write(BILLINGS) is None


def test_a_name_survives_clear_compaction_and_resume(shop, agent):
    agent.run("remit join billing")
    agent.call("SessionStart", source="compact")
    agent.call("SessionEnd", reason="clear")
    cleared = replace(agent, id="second")
    cleared.call("SessionStart", source="clear")
    assert cleared.ask_to_write(BILLINGS) is None
    cleared.call("SessionEnd", reason="other")
    resumed = Agent(shop, "second")
    resumed.call("SessionStart", source="resume")
    assert "You are the session billing" in resumed.told[0]
    assert "one name in its life" in resumed.ask_to_run("remit join orders")


def test_holds_survive_clear(agent):
    agent.write("README.md")
    cleared = replace(agent, id="second", told=[])
    cleared.call("SessionStart", source="clear")
    cleared.write("README.md", "more\n")
    assert len(cleared.told) == 1


def test_a_launched_conversation_is_resumed_under_its_name_or_a_new_one(shop, agent):
    Agent(shop.session("billing"), "talk").call("SessionStart")
    bare = Agent(shop, "talk")
    bare.call("SessionStart", source="resume")
    assert bare.ask_to_write(BILLINGS) is None
    assert Agent(shop.session("orders"), "talk").ask_to_write(BILLINGS)


def test_only_a_free_name_with_no_role_can_be_joined(shop, agent):
    shop.write("ownership/remit.toml", '[roles]\norders = "coordinator"\n')
    other = Agent(shop, "other")
    agent.run("remit join billing")
    assert "another session is billing" in other.ask_to_run("remit join billing")
    assert "has a role" in other.ask_to_run("remit join orders")
    assert "Did you mean billing?" in other.ask_to_run("remit join biling")
    assert "another session is billing" in shop.remit("run", "billing", "--", "true").stderr
    assert "for a person" in other.ask_to_run("remit free billing")
    shop.ok("remit", "free", "billing")
    other.run("remit join billing")
    assert agent.ask_to_write(BILLINGS)
    assert "one name in its life" in agent.ask_to_run("remit join billing")


def test_of_racing_joins_one_wins(shop, agent):
    def join(number):
        return Agent(shop, f"racer{number}").terminal.remit("join", "billing").returncode

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(join, range(4))) == [0, 1, 1, 1]


def test_a_subagent_inherits_unless_its_type_is_a_name(shop, agent):
    parent = Agent(shop.session("billing"), "parent")
    assert parent.subagent("a").ask_to_write(BILLINGS) is None
    typed = parent.subagent("b", "orders")
    assert typed.ask_to_write(ORDERS) is None
    assert "belongs to billing" in typed.ask_to_write(BILLINGS)
    assert parent.ask_to_write(ORDERS)


def test_parallel_subagents_are_kept_apart_in_their_commits(shop, agent):
    typed, joined = agent.subagent("a", "billing"), agent.subagent("b")
    joined.run("remit join orders")
    typed.write(BILLINGS)
    joined.write(ORDERS)
    agent.write("README.md")
    for caller, path in (typed, BILLINGS), (agent, "README.md"), (joined, ORDERS):
        caller.run("remit commit -m 'The same words'")
        assert shop.committed() == [path]


def test_subagents_that_send_the_same_command_at_once_each_commit_their_own(shop, agent):
    command, twins = "remit commit -m Same", []
    for name, path in ("billing", BILLINGS), ("orders", ORDERS):
        twins.append(agent.subagent(name, name))
        twins[-1].write(path)
        assert twins[-1].ask_to_run(command) is None
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda twin: twin.terminal.ok("bash", "-c", f"{command} && :"), twins))
    assert sorted([shop.committed(), shop.committed("HEAD~")]) == [[BILLINGS], [ORDERS]]


def test_a_subagents_name_is_free_once_it_stops(shop, agent):
    subagent = agent.subagent("a")
    subagent.run("remit join orders")
    subagent.call("SubagentStop")
    agent.subagent("b").run("remit join orders")


def test_a_role_that_does_not_build_writes_nothing(shop):
    shop.write("ownership/remit.toml", '[roles]\nbilling = "evaluator"\n')
    assert "role is evaluator" in Agent(shop.session("billing"), "1").ask_to_write(BILLINGS)


def test_with_corrupt_state_reading_goes_on_and_writes_say_why_not(shop, agent):
    state.file_of(shop.repo).write_bytes(b"not a database" * 100)
    assert agent.ask_to_run("cat README.md && remit doctor") is None
    assert "state.db" in agent.ask_to_write("README.md")


def test_a_resumed_conversation_does_not_share_a_name_that_was_taken_meanwhile(shop, agent):
    launched = Agent(shop.session("billing"), "talk")
    launched.call("SessionStart")
    launched.call("SessionEnd")
    agent.run("remit join billing")
    bare = Agent(shop, "talk")
    bare.call("SessionStart", source="resume")
    agent.call("SessionStart", source="compact")
    assert "belongs to billing" in bare.ask_to_write(BILLINGS)
    assert agent.ask_to_write(BILLINGS) is None


def test_a_subagents_type_takes_neither_anothers_name_nor_a_coordinators(shop, agent):
    shop.write("ownership/remit.toml", '[roles]\norders = "coordinator"\n')
    agent.run("remit join billing")
    assert Agent(shop, "other").subagent("a", "billing").ask_to_write(BILLINGS)
    assert agent.subagent("b", "billing").ask_to_write(BILLINGS) is None
    assert agent.subagent("c", "orders").ask_to_run("remit assign billing docs/")
