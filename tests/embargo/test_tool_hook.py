"""What the tool hook refuses a session that has heard another agent, and whom that follows."""

import os
from dataclasses import replace

import pytest

from remit.sessions.embargoes import rooms_folder
from tests.agents import Agent
from tests.embargo.support import OWN, speak, waits
from tests.rules.helpers import lines, suggestion

WAITING = f"""
    git commit -m x
    git add {OWN} && git commit -m x
    git commit --amend --no-edit
    git commit --no-verify -m x {OWN}
    git cherry-pick HEAD
    git revert HEAD
    git push origin main
    git -c alias.up=push up
    git merge --ff-only side
    git pull
    git rebase main
    git rebase --continue
    gh pr create --fill
    gh pr merge 3
    git -C ../tool commit --allow-empty -m x
    git init /tmp/elsewhere && cd /tmp/elsewhere && git commit -m x
    HOME=/tmp/other git commit -m x
    export XDG_STATE_HOME=/tmp/other; git push
"""
GOING_ON = f"""
    echo more >> {OWN} && git add {OWN}
    git fetch origin
    git log -3 && git diff && git status
    git commit --dry-run
    git push -n
    git rebase --abort
    git merge --abort
    git push --help
    gh pr view 3
    pytest -q
    remit gate
    remit room send talk 'git push'
"""


def test_only_publishing_waits_and_only_until_the_approval(heard, shop, tool):
    assert [it for it in lines(WAITING) if not waits(heard, it)] == []
    assert [it for it in lines(GOING_ON) if heard.ask_to_run(it)] == []
    assert not waits(Agent(shop.session("orders"), "two"))
    shop.ok("remit", "room", "approve", "talk")
    assert [it for it in lines(WAITING) if waits(heard, it)] == []
    speak(tool, heard)
    heard.run("remit room leave talk")
    assert waits(heard)


def test_hearing_and_publishing_in_one_command(billing):
    assert waits(billing, "remit room wait talk && git commit -m x")
    assert waits(billing, "remit room read talk; git push")
    assert not waits(billing, "git commit -m x && remit room wait talk")


def test_it_follows_a_named_session(heard, shop, tool):
    assert waits(heard.subagent("helper"))
    assert waits(heard.subagent("typed", "orders"))
    assert waits(replace(heard, id="cleared"))
    assert waits(Agent(shop, heard.id)), "resumed with no name"
    assert waits(Agent(tool.session("billing"), heard.id)), "called from another repository"
    assert waits(Agent(replace(heard.scratch, root=shop.root.parent), heard.id)), "or from none"
    assert not waits(Agent(tool.session("billing"), "namesake"))


def test_it_follows_an_unnamed_session_through_clear_and_join(shop, tool):
    agent = Agent(shop.with_env(CLAUDE_PID=str(os.getpid())), "first")
    agent.call("SessionStart", source="startup")
    agent.run("remit room join talk --as shop")
    speak(tool, agent)
    cleared = replace(agent, id="second")
    cleared.call("SessionStart", source="clear")
    assert waits(cleared)
    cleared.run("remit join billing")
    assert waits(cleared)
    again = replace(agent, id="third")
    again.call("SessionStart", source="clear")
    assert waits(again)
    assert waits(Agent(tool.session(""), "third"))


def test_what_a_subagent_heard_binds_its_parent(billing, tool):
    child = billing.subagent("typed", "orders")
    child.run("remit room join talk --as shop")
    speak(tool, child)
    assert waits(billing)


@pytest.mark.parametrize("command", ["say talk yes", "approve talk", "approve --yes talk"])
def test_only_a_person_speaks_and_approves(billing, command):
    for prefix in "", "cd /tmp && ":
        assert "for a person" in billing.ask_to_run(f"{prefix}remit room {command}")
    assert billing.ask_to_run("remit room approve --help") is None


def test_the_folder_is_read_only(heard, shop):
    rooms = rooms_folder(shop.env)
    (shop.root.parent / "link").symlink_to(rooms)
    refused = f"""
        echo yes > {rooms}/talk/000009.txt
        echo 9 > ../link/.records.v1/rooms/talk/approved
        sed -i s/ISO/any/ {rooms}/talk/*.txt
        rm {rooms}/talk/000002.txt
        rm -rf {rooms}/.records.v1
        rm -rf ~/.local/state
        mv {rooms} /tmp/away
        find ~/.local -name '*heard' -delete
        cp -r src {rooms}/talk
    """
    allowed = f"""
        cat {rooms}/talk/*.txt
        cp -r {rooms}/talk /tmp/copy
        rm -rf ~/.local/state/other ~/.cache
        find ~/.local -name '*.pyc' -delete
        echo x > /tmp/remit/rooms/note
    """
    assert [it for it in lines(refused) if "remit room" not in (heard.ask_to_run(it) or "")] == []
    assert [it for it in lines(allowed) if heard.ask_to_run(it)] == []
    assert "only `remit room` writes" in heard.ask_to_write(f"{rooms}/talk/000009.txt")


def test_rooms_cannot_be_moved_but_other_commands_may_have_any_home(billing):
    for prefix in "HOME=/tmp/x", "env XDG_STATE_HOME=/tmp/x", "export HOME=$(mktemp -d);":
        assert "where all sessions meet" in billing.ask_to_run(f"{prefix} remit room wait talk")
        for command in "pytest", "git status", "git push", "remit status":
            assert billing.ask_to_run(f"{prefix} {command}") is None
    assert billing.ask_to_run("XDG_STATE_HOME=~/.local/state remit room list") is None


def test_a_refused_write_abroad_offers_to_ask(billing, tool):
    path = str(tool.root / "src/parse.py")
    opening = suggestion(billing.ask_to_write(path))
    assert opening.startswith("remit room open repo-tool --charter")
    assert opening in billing.ask_to_run(f"rm -r {tool.root}/src").replace(
        "src in", "src/parse.py in"
    )
    joining = billing.run(opening).replace("SEAT", "parser")
    tool.ok("bash", "-c", joining)
    sending = suggestion(billing.ask_to_run(f"echo x > {path}"))
    assert sending.startswith("remit room send repo-tool --as billing")
    billing.run(sending)
    assert "src/parse.py" in tool.ok("remit", "room", "wait", "repo-tool", "--timeout", "20")
    assert "remit room" not in billing.ask_to_write("src/orders/api.py")
