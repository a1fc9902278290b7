import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit.sessions import holds, presence
from tests.agents import Agent


@pytest.fixture
def one(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    return Agent(shop, "one")


@pytest.fixture
def two(shop):
    return Agent(shop, "two")


@pytest.mark.parametrize("command", ["git restore", "git checkout HEAD --", "git stash push"])
def test_nobody_starts_on_a_clean_file_that_is_about_to_be_reverted(one, two, command):
    assert two.ask_to_run("ls") is None
    assert one.ask_to_run(f"{command} README.md") is None
    assert "held by unnamed session one" in two.ask_to_write("README.md")


def test_a_named_session_reverts_no_unowned_file_that_another_could_start_on(one):
    billing = Agent(one.scratch.session("billing"), "b")
    assert billing.ask_to_run("git restore README.md") is None
    assert one.ask_to_run("ls") is None
    assert "outside your remit" in billing.ask_to_run("git restore README.md")


def test_no_suggestion_takes_in_a_folder_with_a_held_file(one, two):
    one.write("notes/a.txt")
    two.write("notes/b.txt")
    assert two.ask_to_run("rm -r notes").endswith("rm -rf notes/b.txt")


def travel(monkeypatch, seconds):
    later = time.time() + seconds + 1
    monkeypatch.setattr(time, "time", lambda: later)


@pytest.mark.parametrize(
    "first",
    [
        "echo x >> README.md",
        "sed -i.bak s/old/new/ README.md",
        "rm README.md",
        "find . -name README.md -delete",
        "git mv README.md READ.md",
    ],
)
def test_a_file_is_held_from_its_first_write(one, two, first):
    one.run(first)
    assert "README.md is held by unnamed session one" in two.ask_to_write("README.md")
    for command in "git add README.md", "git reset --hard", "git switch -c side":
        assert "held by" in two.ask_to_run(command)
    assert one.ask_to_write("README.md") is None
    assert two.ask_to_write("src/core/types.py") is None


def test_staging_holds_what_a_script_wrote(shop, one, two):
    shop.write("docs/made.md")
    one.run("git add docs")
    assert "held by" in two.ask_to_write("docs/made.md")


@pytest.mark.parametrize("settle", ["remit commit -m Done", "git restore README.md"])
def test_a_hold_ends_with_a_commit_or_a_revert(one, two, settle):
    one.write("README.md")
    one.run(settle)
    assert two.ask_to_write("README.md") is None


def test_each_commits_only_what_it_holds(shop, one, two):
    one.write("one.txt")
    two.write("two.txt")
    shop.write("persons.txt")
    one.run("remit commit -m One")
    assert shop.committed() == ["one.txt"]


def test_of_eight_racing_first_writes_one_wins(shop, one):
    def race(number):
        write = {"tool_name": "Write", "tool_input": {"file_path": "new.txt"}}
        payload = Agent(shop, f"racer{number}").payload("PreToolUse", **write)
        return shop.ok("remit", "hook", "claude", stdin=payload)

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(race, range(8)))
    assert answers.count("") == 1
    assert sum("is held by" in answer for answer in answers) == 7


def test_a_write_that_never_happened_holds_nothing_for_long(one, two, monkeypatch):
    assert one.ask_to_write("README.md") is None
    assert "held by" in two.ask_to_write("README.md")
    travel(monkeypatch, holds.GRACE_SECONDS)
    assert two.ask_to_write("README.md") is None


def test_a_write_that_waited_for_the_users_approval_is_held_all_the_same(
    shop, one, two, monkeypatch
):
    assert one.ask_to_write("README.md") is None
    travel(monkeypatch, holds.GRACE_SECONDS)
    shop.write("README.md")
    assert "held by" in two.ask_to_write("README.md")


def test_a_refused_call_and_an_ignored_file_hold_nothing(one, two):
    assert one.ask_to_run("touch a.txt src/orders/b.txt")
    assert one.ask_to_write("build/out.txt") is None
    assert two.ask_to_run("touch a.txt build/out.txt") is None


@pytest.mark.parametrize("how", ["ends", "crashes", "falls silent"])
def test_what_a_session_leaves_goes_to_the_next_writer(shop, one, two, how, monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        one = Agent(shop.with_env(CLAUDE_PID=str(client.pid)), "one")
        one.write("README.md", "unfinished\n")
        assert "held by" in two.ask_to_write("README.md")
        if how == "ends":
            one.call("SessionEnd")
        elif how == "crashes":
            client.communicate()
        else:
            travel(monkeypatch, presence.SILENCE_SECONDS)
        two.write("README.md", "taken\n")
    assert "you now hold README.md" in "".join(two.told)
    back = Agent(shop, "one")
    assert back.ask_to_run("ls") is None
    assert "unnamed session two took over README.md" in "".join(back.told)
    assert "held by" in back.ask_to_write("README.md")
    shop.ok("remit", "restore", "README.md", "--version", "1")
    assert shop.read("README.md") == "unfinished\n"


def test_the_holder_or_a_person_releases(shop, one, two):
    one.write("a.txt")
    one.write("b.txt")
    assert "only it or a person" in two.terminal.remit("release", "a.txt").stderr
    one.run("remit release a.txt")
    shop.ok("remit", "release", "b.txt")
    assert two.ask_to_run("touch a.txt b.txt") is None


def test_a_shared_file_has_one_holder_whoever_owns_its_folder(shop, one):
    shop.write("ownership/remit.toml", 'shared = ["CHANGELOG.md"]\n')
    billing, orders = (Agent(shop.session(name), name) for name in ("billing", "orders"))
    orders.write("src/billing/CHANGELOG.md")
    for other in billing, one:
        assert "held by orders" in other.ask_to_write("src/billing/CHANGELOG.md")
    assert "held by orders" in billing.ask_to_run("rm -r src/billing")
    orders.run("remit commit -m Note")
    billing.write("src/billing/CHANGELOG.md", "more\n")
    assert billing.ask_to_run("cd src/billing && git add .") is None


def test_one_that_works_alone_notices_nothing(empty):
    empty.ok("remit", "init", "--runtime", "claude")
    agent = Agent(empty, "alone")
    agent.write("a.txt")
    agent.run("git add a.txt && git commit -qm One && git commit -q --amend -m First")
    agent.write("a.txt", "more\n")
    agent.run("git stash -q && git switch -qc side && git stash pop -q")
    agent.run("git reset -q --hard && git switch -q main && git branch -D side")
    assert agent.told == []


def test_who_and_status_show_the_holder(shop, one):
    one.write("README.md")
    assert "held by unnamed session one" in shop.ok("remit", "who", "README.md")
    report = json.loads(shop.ok("remit", "status", "--json"))
    assert [(it["name"], it["holds"]) for it in report["sessions"] if it["active"]] == [
        ("unnamed session one", ["README.md"])
    ]


@pytest.mark.parametrize(
    "settle", ["git add README.md && git commit -m Done", "git restore README.md", None]
)
def test_a_persons_later_edit_does_not_revive_a_hold(shop, one, two, settle):
    one.write("README.md")
    one.run(settle) if settle else shop.git("commit", "-am", "By a person")
    shop.write("README.md", "the person's\n")
    assert "held" not in shop.ok("remit", "who", "README.md")
    one.write("more.txt")
    one.run("remit commit -m More")
    assert shop.committed() == ["more.txt"]


@pytest.mark.parametrize("how", ["fails", "takes a part"])
def test_a_hold_outlasts_a_persons_commit_that_leaves_work(shop, one, two, how):
    one.write("README.md")
    shop.git("add", "README.md")
    if how == "takes a part":
        one.write("README.md", "more\n")
    shop.run("git", "commit", "-m", "" if how == "fails" else "Part")
    assert "held by" in two.ask_to_write("README.md")


def test_a_stashed_file_comes_back_to_its_holder(one, two):
    one.write("README.md")
    one.run("git stash")
    one.run("git stash pop")
    assert "held by" in two.ask_to_write("README.md")


@pytest.mark.parametrize("stops", ["a peer", "the asker"])
def test_a_claim_awaits_approval_until_its_own_turn_is_over(shop, one, two, monkeypatch, stops):
    assert one.ask_to_write("README.md") is None
    travel(monkeypatch, holds.GRACE_SECONDS)
    (two if stops == "a peer" else one).call("Stop")
    shop.write("README.md")
    assert bool(two.ask_to_write("README.md")) == (stops == "a peer")
