"""The guard inside and around worktrees, through the tool hook."""

import json
from dataclasses import replace

import pytest

from remit import wiring
from remit.identity import Caller, Kind
from remit.sessions import worktrees
from tests.agents import Agent
from tests.rules.helpers import lines, suggestion


def add(shop, folder, branch):
    shop.git("worktree", "add", "-qb", branch, folder)
    return replace(shop, root=(shop.root / folder).resolve())


def start(shop, name):
    tree = add(shop, f".agent-work/{name}", f"{name}/work")
    worktrees.record(tree.repo, Caller(Kind.NAMED, name), started=True)
    wiring.equip(tree.repo)
    return tree


def agent(scratch, name):
    return Agent(scratch.session(name), name)


@pytest.fixture
def tree(shop):
    """Billing's worktree, with a change to a file of orders'."""
    shop.write(".git/info/exclude", "/.agent-work/\n")
    tree = start(shop, "billing")
    tree.write("src/orders/api.py")
    return tree


def passing(agent, commands):
    return [command for command in lines(commands) if agent.ask_to_run(command) is None]


def test_in_its_worktree_a_session_does_as_it_likes(shop, tree):
    shop.write("ownership/search.allow", "/search/\n")
    shop.commit_all()
    agent(shop, "orders").ask_to_run("ls")
    commands = """
        git add -A && git commit -am All && git commit --amend
        echo x > README.md; rm -rf src build
        sed -i s/a/b/ src/*/*.py
        git reset --hard main
        git clean -fd; git checkout .
        git rebase main; git merge main; git switch -c other
        git stash && make && git stash pop
        git push -f
        remit worktree finish billing -m orders
        remit worktree drop --force
    """
    assert passing(agent(tree, "billing"), commands) == lines(commands)


def test_but_not_to_the_guard_nor_outside(shop, tree):
    start(shop, "orders")
    commands = """
        echo x >> ownership/billing.allow
        rm .git
        echo {} > .claude/settings.local.json
        git checkout main -- ownership/billing.allow && rm -r ownership
        echo x > ../../src/billing/api.py
        rm -r ../../src/billing
        echo x > ../orders/src/billing/api.py
        git -C ../orders reset --hard HEAD
        git -C ../orders commit --amend
        git update-ref refs/heads/main HEAD
        git update-ref refs/heads/orders/work HEAD
        git push . HEAD:main
        git push ../.. HEAD:refs/heads/main
        git fetch -u . HEAD:main
        git branch -f main
        git checkout -B main
        git switch --ignore-other-worktrees main
        git -C ../.. merge billing/work
        rm -rf "$PWD"
        git worktree remove --force .
        remit worktree finish orders
        remit worktree drop --force orders
        echo x > ../gate/record
    """
    tree.commit_all()
    shop.write(".agent-work/orders/README.md")
    assert passing(agent(tree, "billing"), commands) == []


def test_refusals_lead_to_the_worktree(shop, tree):
    billing = agent(shop, "billing")
    assert (
        suggestion(billing.ask_to_write("src/billing/api.py")) == f"{tree.root}/src/billing/api.py"
    )
    assert billing.ask_to_write(f"{tree.root}/README.md") is None
    assert suggestion(billing.ask_to_run("git merge billing/work; git switch -c x")) == (
        "remit worktree finish billing"
    )
    refusal = agent(shop, "orders").ask_to_run("git switch -c fix")
    assert refusal is None
    Agent(shop, "one").ask_to_run("ls")
    refusal = agent(shop, "orders").ask_to_run("git switch -c fix")
    assert suggestion(refusal) == "remit worktree start orders --branch fix"


def test_nobody_else_reaches_into_it(shop, tree):
    tree.write("build/out")
    harmful = """
        echo x > .agent-work/billing/src/orders/api.py
        rm -rf .agent-work
        rm -rf .agent-work/billing/build
        git clean -ffdx
        git clean -ffdX
        git worktree remove --force billing
        git worktree move .agent-work/billing ../moved
        find .agent-work -name '*.py' -delete
        cd .agent-work/billing && git checkout .
        mv .agent-work ../away
    """
    harmless = """
        git clean -fdx
        git clean -ffd
        git clean -ffdx -e .agent-work
        find . -name __pycache__ -exec rm -rf {} +
        cat .agent-work/billing/README.md; git -C .agent-work/billing status
        git switch -c fix
    """
    shop.write(".agent-work/gate/record")
    agent(tree, "billing").ask_to_run("ls")
    assert passing(Agent(shop, "one"), harmful) == []
    assert passing(Agent(shop, "one"), harmless) == lines(harmless)
    assert "worktree of billing" in agent(tree, "orders").ask_to_write("src/orders/api.py")


def test_roles_names_and_generated_files_still_count(shop):
    shop.write("ownership/remit.toml", 'generated = ["/gen/"]\n[roles]\nreview = "evaluator"\n')
    assert "writes no code" in agent(start(shop, "review"), "review").ask_to_write("README.md")
    assert agent(add(shop, "../free", "free"), "guest").ask_to_write("README.md")
    assert agent(shop, "guest").ask_to_run("remit worktree start guest")
    guest = agent(start(shop, "guest"), "guest")
    assert guest.ask_to_write("README.md") is None
    assert "generated" in guest.ask_to_write("gen/a.py")


def test_git_and_remit_commit_agree(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    tree = start(shop, "billing")
    shop.write("ownership/search.allow", "/search/\n")
    shop.commit_all()
    script = """test "$PWD" = "$(pwd -P)"; echo 1 > orders/api.py; git add -A; git commit -m One
        echo 2 > ../README.md; git commit -a --amend -m One; git rebase main
        echo 3 > core/types.py; remit commit -m Two"""
    result = shop.remit("run", "billing", "--", "sh", "-ec", script, cwd="src")
    assert result.returncode == 0, result.stderr
    assert f"{tree.root}/src" in result.stderr
    assert tree.committed("HEAD~") == ["README.md", "src/orders/api.py"]
    assert tree.committed() == ["src/core/types.py"]
    tree.write("README.md", "3\n")
    assert "worktree of billing" in tree.session("orders").run("git", "commit", "-am", "No").stderr
    tree.write("ownership/billing.allow", "*\n")
    assert "part of the guard" in tree.session("billing").run("git", "commit", "-am", "No").stderr


def test_each_session_uses_only_its_own_stash(shop, tree):
    billing, other = agent(tree, "billing"), start(shop, "orders")
    billing.run("git stash -m mine")
    other.write("src/billing/api.py")
    agent(other, "orders").run("git stash")
    for command in "pop", "apply", "drop", "clear", "&& git stash pop":
        assert "orders's" in billing.ask_to_run(f"git stash {command}")
    assert "billing's" in Agent(shop, "one").ask_to_run("git stash pop 1")
    billing.run("git switch -c elsewhere")
    billing.run(suggestion(billing.ask_to_run("git stash pop")))
    assert tree.read("src/orders/api.py") == "new\n"


def test_work_stashed_in_the_shared_tree_can_move_to_the_worktree(shop, tree):
    for owner, passes in ("billing", True), ("core", False):
        shop.write(f"src/{owner}/new.py")
        shop.git("stash", "-u")
        assert (agent(tree, "billing").ask_to_run("git stash pop") is None) == passes


def test_nobody_stashes_between_a_commands_push_and_its_pop(shop, tree):
    billing, orders = agent(tree, "billing"), agent(start(shop, "orders"), "orders")
    assert billing.ask_to_run("git stash && make && git stash pop") is None
    tree.git("stash")
    assert "about to pop" in orders.ask_to_run("git stash")
    tree.git("stash", "pop")
    assert orders.ask_to_run("git stash") is None


@pytest.mark.parametrize("folder", [".claude/worktrees/x", "../out side"])
def test_anothers_worktree_goes_to_the_first_session_in_it(shop, folder):
    tree = add(shop, folder, "x")
    first, second, outsider = Agent(tree, "one"), Agent(tree, "two"), Agent(shop, "three")
    assert "not yours" in outsider.ask_to_write(f"{tree.root}/README.md")
    assert "shared tree" in first.ask_to_write(f"{shop.root}/README.md")
    first.write("src/orders/api.py", "first\n")
    assert outsider.ask_to_run("git switch -c fix") is None
    assert "worktree of unnamed session one" in second.ask_to_write("README.md")
    first.call("SessionEnd")
    second.write("src/orders/api.py", "second\n")
    assert "left behind" in "".join(second.told)
    shop.ok("remit", "restore", "--version", "1", f"{tree.root}/src/orders/api.py")
    assert tree.read("src/orders/api.py") == "first\n"
    assert shop.read("src/orders/api.py") == "old = 1\n"


def test_subagents_with_one_name_keep_to_their_worktrees(shop):
    one, two = (add(shop, f".claude/worktrees/{name}", name) for name in ("one", "two"))
    parent = agent(shop, "billing")
    first, second = (agent(it, "billing").subagent(it.root.name) for it in (one, two))
    first.write("README.md")
    second.write("README.md")
    assert first.ask_to_write("../two/README.md")
    parent.write("src/billing/api.py")
    parent.run("git worktree remove --force one")


def test_a_worktree_that_a_session_adds_is_its_own(shop):
    billing = agent(shop, "billing")
    billing.run("git worktree add -b fix ../fix")
    billing.write("../fix/src/orders/api.py")
    billing.write("src/billing/api.py")
    assert "worktree of billing" in agent(shop, "orders").ask_to_write("../fix/src/orders/api.py")
    assert billing.ask_to_run("rm -rf ../fix") is None


def test_a_bare_repositorys_worktree_is_a_shared_tree(shop):
    shop.git("clone", "-q", "--bare", ".", "../bare.git")
    shop.git("-C", "../bare.git", "worktree", "add", "-q", "../one")
    billing = agent(replace(shop, root=shop.root.parent / "one"), "billing")
    billing.write("src/billing/api.py")
    assert "belongs to orders" in billing.ask_to_write("src/orders/api.py")


def test_briefing_reminder_and_checkpoints_follow_the_session(shop, tree):
    shop.write("ownership/remit.toml", '[gate]\ncheck = "make all"\n')
    billing = agent(shop, "billing")
    billing.call("SessionStart")
    for text in str(tree.root), "remit worktree finish billing", "remit gate":
        assert text in billing.told[0]
    billing.write(f"{tree.root}/README.md", "kept\n")
    assert "remit worktree finish billing -m" in billing.call("Stop")
    tree.git("checkout", ".")
    billing.ask_to_run("ls")
    shop.session("billing").ok("bash", "-c", suggestion(billing.told[-1]))
    assert (tree.read("README.md"), shop.read("README.md")) == ("kept\n", "old\n")


def test_wiring_covers_worktrees_without_showing(shop):
    original = json.dumps({"theme": "dark"})
    shop.write(".gemini/settings.json", original)
    shop.commit_all()
    early = add(shop, "../early", "early")
    shop.ok("remit", "init", "--runtime", "claude", "--runtime", "gemini", "--runtime", "opencode")
    trees = early, start(shop, "billing")
    for tree in trees:
        assert all(it.is_installed(tree.repo) for it in wiring.wired_runtimes(shop.repo))
        assert tree.git("status", "--porcelain") == ""
    (early.root / ".claude/settings.local.json").unlink()
    assert f"not installed in the worktree {early.root}" in shop.remit("doctor").stdout
    wiring.reinstate(shop.repo)
    assert "remit.hook" in early.read(".claude/settings.local.json")
    early.ok("remit", "uninstall")
    for tree in *trees, shop:
        assert tree.read(".gemini/settings.json") == original
        assert tree.git("ls-files", "-t", ".gemini").startswith("H")
        assert not (tree.root / ".claude").exists()


def test_a_refusal_names_the_stale_line_that_caused_it(shop):
    shop.git("mv", "src/billing", "src/payments")
    shop.commit_all()
    assert "remit check --fix" in agent(shop, "billing").ask_to_write("src/payments/api.py")
