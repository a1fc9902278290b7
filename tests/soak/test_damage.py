"""Damaged state, and state that cannot be written: a clear error, nothing lost, and a way out."""

import json
import shutil
import sqlite3
import sys
from contextlib import chdir, closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from remit import doctor, state, stores, wiring
from remit.checkpoints import history
from remit.cli import main
from remit.contracts import ledger
from remit.identity import Caller, Kind
from remit.rooms.store import Room
from remit.runtimes import RUNTIMES
from remit.sessions import findings, halts, worktrees
from remit.sessions.tasks import Task
from tests.agents import Agent
from tests.clients.namespace import require_namespaces
from tests.commits.support import routed
from tests.conftest import stock_shop
from tests.rooms.helpers import Member
from tests.rules.contracts import approve_contract
from tests.scratch import PROJECT, Scratch, clean_environment

OWN, PEERS = "src/billing/api.py", "src/orders/api.py"
ROOM = "../home/.local/state/remit/rooms/.records.v1/rooms/talk"
VERSIONED = [
    ".git/remit/state.db",
    ".git/remit/checkpoints/index.db",
    ".git/remit/reds.db",
    ".git/remit/findings.db",
    ".agent-work/gate/gate.db",
    ".agent-work/gate/findings.db",
    ".git/remit/installed.json",
    ".git/worktrees/apart/remit/owner.json",
    ".git/worktrees/apart/remit/task.json",
    ".agent-work/gate/code-contract.json",
    "ownership/code-contract.approved",
]
VERSIONED_BY_PATH = [f"{ROOM}/head.json", f"{ROOM}/seats.json", f"{ROOM}/approved"]
LOOKS = [["status"], ["log"], ["restore", "--list"], ["worktree", "list"], ["room", "list"]]
LOOKS += [["review", "list"], ["contract", "status"], ["who", OWN]]


def billing_in(scratch):
    return Agent(scratch.session("billing"), "b")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A repository in which remit has stored one of everything, and a copy to put it back from."""
    folder = tmp_path_factory.mktemp("damage") / "live"
    shop = stock_shop(Scratch.create(folder / "repo", clean_environment(folder / "home")))
    repo, caller = shop.repo, Caller(Kind.NAMED, "orders")
    approve_contract(shop)
    shop.git("worktree", "add", "-q", "../apart")
    list(wiring.install(repo, [RUNTIMES["claude"]]))
    (tree,) = worktrees.all_of(repo)
    worktrees.record(tree.repo, caller, started=True)
    Task("plan.yaml", "step", ["/src/"], {}, {}).record(tree.repo)
    halts.note_red(repo, caller, Path("log"), 3)
    with findings.editing(repo) as found:
        found[1] = findings.Finding(1, "drift", "Too long.", caller)
    ledger.save(repo, "code", ledger.Ledger())
    Member(shop.session("orders"), "orders").open().approve()
    billing_in(shop).write(OWN, "work\n")
    routed(shop, "billing")
    return shop, shutil.copytree(folder, folder.with_name("copy"), symlinks=True)


@pytest.fixture
def stocked(original):
    shop, copy = original
    shutil.rmtree(shop.root.parent)
    shutil.copytree(copy, shop.root.parent, symlinks=True)
    state._close_idle()  # A new file may have the number of a deleted one.
    return shop


def corrupt(file):
    file.write_bytes(b"\xff\0junk" * 900)


def truncate(file):
    content = file.read_bytes()
    file.write_bytes(content[: min(len(content) // 2, 30 if file.suffix != ".db" else 5000) - 1])


def from_the_future(file):
    if file.suffix == ".db":
        with closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA user_version = 2")
    elif file.suffix == ".json":
        file.write_text(json.dumps({**json.loads(file.read_text()), "version": 2}))
    else:
        file.write_text(file.read_text().replace("record 1", "record 2"))


def trouble(scratch):
    return [*stores.trouble(scratch.repo), *stores.contract_records(scratch.repo)]


def assert_bearable(scratch, cause):
    """Reading works, a peer's file is safe, and whatever fails names the cause."""
    agent = billing_in(scratch)
    assert agent.ask_to_run(f"cat {OWN} && git status && remit doctor") is None
    assert agent.ask_to_write(PEERS)
    said = [agent.ask_to_write(OWN), agent.ask_to_run(f"git commit -m Done {OWN}")]
    with chdir(scratch.root):
        for look in LOOKS:
            result = CliRunner().invoke(main, look, env=scratch.env, catch_exceptions=False)
            said.append(result.exit_code and result.output)
    for text in filter(None, said):
        assert cause in text
        assert "Error" not in text
    assert scratch.read(OWN) == "work\n"


def assert_works(scratch):
    assert not trouble(scratch)
    billing_in(scratch).write(OWN, "more work\n")
    assert history.last_good(scratch.repo, OWN).size == len("more work\n")


@pytest.mark.parametrize("path", VERSIONED + VERSIONED_BY_PATH)
def test_a_damaged_file_is_named_and_the_doctors_fix_works(stocked, path):
    file = (stocked.root / path).resolve()
    whole = file.read_bytes()
    for damage in truncate, corrupt:
        file.write_bytes(whole)
        damage(file)
        state._close_idle()
        (finding,) = trouble(stocked)
        assert file.name in finding.problem
        assert "is damaged" in finding.problem
    assert_bearable(stocked, file.name)
    stocked.ok("sh", "-c", finding.fix)
    assert_works(stocked)
    assert list(findings.every(stocked.repo)) == [1]
    assert halts.reds(stocked.repo)
    assert [room.head().last for room in Room.all(stocked.env)] == [2]
    assert len(list(stocked.root.glob(".git/remit*/**/objects/*/*"))) == 2


@pytest.mark.parametrize("path", VERSIONED)
def test_a_newer_file_is_named_and_left_alone(stocked, path):
    from_the_future(file := stocked.root / path)
    before = file.read_bytes()
    assert_bearable(stocked, "upgrade remit")
    (finding,) = trouble(stocked)
    assert finding.fix.startswith("Upgrade remit")
    assert file.read_bytes() == before


def test_the_doctor_reports_each_damaged_file_once(stocked):
    for path in VERSIONED:
        if "task" not in path:
            corrupt(stocked.root / path)
    found = [it for check in doctor.examine(stocked.repo) for it in check.findings]
    assert sum("is damaged" in it.problem for it in found) == len(VERSIONED) - 1


@pytest.mark.parametrize("content", ["", '[["', "[[1, 2, 3]]", "7"])
def test_a_damaged_note_of_calls_is_made_afresh(stocked, content):
    (file,) = stocked.root.glob(".git/remit/calls/*")
    file.write_text(content)
    assert_works(stocked)


@pytest.mark.parametrize(
    ("body", "namespace"),
    [("on_a_full_disk", "--map-root-user"), ("with_a_read_only_folder", "--map-user=1000")],
)
def test_state_that_cannot_be_written(stocked, body, namespace):
    require_namespaces()
    code = f"import os, {__name__} as m; m.{body}(m.Scratch(m.Path.cwd(), dict(os.environ)))"
    terminal = stocked.with_env(PYTHONPATH=str(PROJECT))
    terminal.ok("unshare", namespace, "--mount", sys.executable, "-c", code)


def on_a_full_disk(scratch):
    mount = 'cp -a . ../kept; mount -t tmpfs -o size=4m tmpfs "$PWD"; cp -a ../kept/. "$PWD"'
    scratch.ok("sh", "-ec", mount)
    assert "No space" in scratch.sh("cat /dev/zero > filler").stderr
    _try_to_work(scratch, "disk")
    (finding,) = trouble(scratch)
    assert "is full" in finding.problem
    (scratch.root / "filler").unlink()
    _work_again(scratch)


def with_a_read_only_folder(scratch):
    scratch.ok("chmod", "-R", "a-w", ".git/remit")
    _try_to_work(scratch, ".git/remit")
    (finding,) = trouble(scratch)
    scratch.ok("sh", "-c", finding.fix)
    _work_again(scratch)


def _try_to_work(scratch, cause):
    assert_bearable(scratch, cause)
    refusal = Agent(scratch, "one").ask_to_write("README.md")  # A hold cannot be noted.
    assert cause in refusal, refusal
    for command in "remit commit -m Done", f"git commit -m Done {OWN}":
        said = routed(scratch, "billing").sh(command).stderr
        assert said.startswith("remit: "), said
        assert "Traceback" not in said, said


def _work_again(scratch):
    assert history.last_good(scratch.repo, OWN).size == len("work\n")
    assert_works(scratch)
    scratch.session("billing").ok("remit", "commit", "-m", "Done")
    assert scratch.committed() == [OWN]
    scratch.git("fsck")
