"""A day's work through the installed hooks and remit's `git`, with no false alarm."""

import time

import pytest

from remit import githooks
from remit.checkpoints import history
from remit.commits import session_environment
from tests.agents import Agent
from tests.githooks.support import hook

FIX = "for f in $(git diff --cached --name-only); do echo fixed >> $f; done"
NAMED, UNNAMED = ("billing", "src/billing/api.py"), ("", "README.md")
ANYONES = [
    ["git add F && git commit -m A", "echo b >> F", "git commit --amend -m B F"],
    ["sh -c 'echo tidy > F'", "remit commit -m A", "git reset --soft HEAD~", "git restore -SW F"],
    ["git checkout -- F", "remit restore F", "remit restore --undo F", "remit restore F"],
    ["git stash push F", "git stash pop"],
    ["git mv F F.old", "git commit -m A"],
]
ALONE = [
    ["git pull -q --rebase --autostash"],
    ["git stash -u && git pull -q && git stash pop"],
    ["git stash", "git pull -q", "git stash pop"],
    ["git switch -c topic", "git commit -m A F", "git switch main"],
    ["git commit -m A F && git pull -q --rebase"],
    ["git commit -m A F && git switch -q --detach HEAD~"],
    ["git reset --hard"],
    ["remit release F"],
]


def agent_in(shop, name):
    githooks.install(shop.repo)
    terminal = shop.with_env(**session_environment(shop.repo, shop.env))
    return Agent(terminal.session(name) if name else terminal, name or "one")


def alarms(agent):
    agent.run("ls")
    return [text for text in agent.told if "checkpoint" in text or "accounts for it" in text]


@pytest.mark.parametrize(
    ("who", "commands"),
    [*((NAMED, it) for it in ANYONES), *((UNNAMED, it) for it in ANYONES + ALONE)],
    ids=str,
)
def test_ordinary_work_is_neither_refused_nor_alarming(shop, who, commands):
    name, path = who
    upstream = "echo up > up.md; git add up.md; git commit -m Up"
    shop.ok("sh", "-ec", f"git clone -q . ../up; cd ../up; {upstream}")
    shop.ok("sh", "-ec", "git remote add up ../up; git fetch up; git branch -u up/main")
    hook(shop, ".git/hooks/pre-commit", f"{FIX}; git add -- {path} || :")
    agent = agent_in(shop, name)
    agent.write(path, "work\n")
    for command in commands:
        agent.run(command.replace("F", path))
    assert alarms(agent) == []


def test_a_scripts_change_to_a_borrowed_or_shared_file_is_kept(shop):
    shop.write("ownership/remit.toml", 'shared = ["/uv.lock", "/NEWS"]\n')
    shop.write("../build.sh", "echo built | tee src/orders/api.py uv.lock\n")
    shop.commit_all()
    shop.ok("remit", "lend", "src/orders/api.py", "--to", "billing")
    shop.write("NEWS", "a person's\n")
    time.sleep(0.02)  # A change within a tick of the files' clock counts as part of the call.
    agent = agent_in(shop, "billing")
    agent.ask_to_run("make")
    shop.ok("sh", "../build.sh")
    agent.call("PostToolUse", tool_name="Bash", tool_input={"command": "make"})
    assert {it.path for it in history.beneath(shop.repo, "")} == {"src/orders/api.py", "uv.lock"}


def test_a_file_that_was_lent_and_came_back_is_no_alarm(shop):
    billing, orders, path = agent_in(shop, "billing"), agent_in(shop, "orders"), NAMED[1]
    billing.write(path)
    billing.run(f"remit commit -m A && remit lend {path} --to orders")
    orders.write(path, "borrowed\n")
    orders.run(f"remit release {path}")
    billing.write(path, "mine again\n")
    assert alarms(billing) == alarms(orders) == []
