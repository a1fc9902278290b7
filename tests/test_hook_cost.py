"""What a call may cost, and that nothing which makes it cheap can make it wrong."""

import os
import random
from contextlib import suppress

import psutil
import pytest

from remit import state
from remit.checkpoints.calls import Calls
from remit.git import Git
from remit.identity import Caller, Kind
from remit.ownership.partition import Partition
from tests.agents import Agent
from tests.scratch import Scratch

API = "src/billing/api.py"


@pytest.mark.parametrize("name", ["billing", ""])
def test_a_command_costs_one_status_at_the_most(shop, monkeypatch, name):
    shop.write(API, "set aside\n")
    shop.git("stash")
    Agent(shop, "holder").write("docs/held.md")
    Agent(shop.session("orders"), "peer").write("src/orders/api.py")
    agent = Agent(shop.session(name), "one")
    agent.write(API if name else "docs/own.md")
    ran, attempt = [], Git.attempt
    monkeypatch.setattr(Git, "attempt", lambda git, *a, **k: ran.append(a) or attempt(git, *a, **k))
    counts = {}
    for command in (
        *(f"git add {it}" for it in ("src", "docs", "src/billing", "-A", ".", "-u")),
        *(f"git clean {it}" for it in ("-fd", "-fdx", "-f docs", "-fd src/billing")),
        *(f"git checkout -- {it}" for it in (".", "src", "src/billing", "docs")),
        *("git stash", "git stash -u", "git stash push src/billing", "git restore src/billing"),
        *("git commit -am x", "git commit -m x", "git reset --hard", "git pull", "git switch -c x"),
    ):
        ran.clear()
        agent.ask_to_run(command)
        counts[command] = [words[0] for words in ran].count("status")
    assert counts["git add -A"] == 1
    assert {command: n for command, n in counts.items() if n > 1} == {}


def test_an_edit_that_keeps_size_and_time_counts_at_once(shop):
    agent, file = Agent(shop.session("billing"), "one"), shop.root / "ownership/billing.allow"
    for folder, other in ("aa", "bb"), ("bb", "aa"):
        file.write_text(f"/{folder}/\n")
        os.utime(file, (1, 1))
        assert agent.ask_to_write(f"{folder}/x") is None
        assert agent.ask_to_write(f"{other}/x")


def test_the_index_finds_what_asking_every_allowlist_finds(empty):
    chance, names = random.Random(1), ["a", "b", "a b", "x.py", "[a]"]
    globs = [*names, "*", "**", "*.py", "?", r"\[a\]"]

    def path(parts):
        return "/".join(chance.choices(parts, k=chance.randint(1, 3))) + chance.choice(["", "/"])

    for _ in range(40):
        for name in "pqr":
            lines = (chance.choice(["", "/", "./", "!"]) + path(globs) for _ in range(3))
            empty.write(f"ownership/{name}.allow", "\n".join(lines))
        partition = Partition.load(empty.repo)
        lists = partition.allowlists.values()
        for asked in ["", *(path(names) for _ in range(30))]:
            folder = asked.rstrip("/")
            assert partition.owners(asked) == [it.name for it in lists if it.matches(asked)]
            assert partition.owners_in(folder) == [it.name for it in lists if it.reaches(folder)]


def test_a_replaced_or_deleted_state_is_seen_at_once(shop):
    repo, file = shop.repo, state.file_of(shop.repo)
    add, ask = "INSERT INTO branches VALUES (?, '')", "SELECT name FROM branches"
    state.execute(repo, add, "first")
    older = file.read_bytes()
    state.execute(repo, add, "second")
    file.unlink()
    file.write_bytes(older)
    assert state.query(repo, ask) == [("first",)]
    file.unlink()
    assert state.query(repo, ask) == []


def test_a_failed_transaction_leaves_nothing(shop):
    state.execute(shop.repo, "DELETE FROM branches")
    with suppress(KeyError), state.transaction(shop.repo) as database:
        database.execute("INSERT INTO branches VALUES ('x', '')")
        raise KeyError
    state.execute(shop.repo, "INSERT INTO branches VALUES ('y', '')")
    assert state.query(shop.repo, "SELECT name FROM branches") == [("y",)]


def test_calls_that_never_finish_do_not_pile_up(shop):
    agent = Agent(shop.session("billing"), "one")
    for number in range(60):
        agent.ask_to_write(f"src/billing/{number}")
    with Calls(shop.repo, Caller(Kind.NAMED, "billing")) as calls:
        paths = [reach.paths for reach in calls.lingering(shop.repo)]
    assert paths == [[f"src/billing/{number}"] for number in range(10, 60)]


def test_many_repositories_keep_few_files_open(empty, tmp_path):
    before = psutil.Process().num_fds()
    for number in range(20):
        scratch = Scratch.create(tmp_path / f"many{number}", empty.env)
        scratch.write("ownership/one.allow", "/src/\n")
        assert Agent(scratch.session("one"), "id").ask_to_write("src/a") is None
    assert psutil.Process().num_fds() - before <= 8
