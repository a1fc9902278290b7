import os
import pty
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit import files
from remit.contracts import inbox, syncing
from remit.identity import Caller, Kind
from tests.contracts.valve import (
    CONTRACT,
    PENDING,
    RULES,
    approved,
    entries,
    proposal,
    remit,
    sandboxed,
    sync,
    with_contract,
)


@pytest.fixture
def person(shop):
    with_contract(shop)
    for text in "First.", "Second.", "Third.":
        remit(shop.session("billing"), *proposal(text))
    return shop


def left(scratch):
    return [(it["number"], it["text"], it["decision"]) for it in entries(scratch)]


def test_a_reconciler_decides_and_a_person_approves(person):
    remit(person, *proposal("Fourth."))
    remit(person, *proposal("Fifth."))
    keeper = person.session("keeper")
    sync(keeper, "--adopt", "1", "--reject", "3")
    shown = sync(keeper, "--modify", "2", "Better.", "--section", "2", "logging", "--defer", "4")
    assert "+- First." in shown
    assert person.read(CONTRACT) == RULES
    assert "only a person" in sync(keeper, "--approve", status=1)
    hinted = sync(person, "--approve").splitlines()[-1].partition(": ")[2]
    text = person.read(CONTRACT)
    rules, _, log = text.partition("\n## Changelog\n")
    assert rules == RULES.replace("nouns.\n", "nouns.\n- First.\n") + "\n- Better.\n"
    assert log.count(time.strftime("- %Y-%m-%d: ")) == 3
    assert approved(person) == text
    assert left(person) == [(4, "Fourth.", "defer"), (5, "Fifth.", None)]
    assert "Third." not in text
    assert "Proposed entry: Third." in person.read("ownership/code-contract-decided.md")
    assert person.sh(hinted).returncode == 0
    assert person.git("status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["billing", "review"])
def test_builders_and_evaluators_decide_nothing(person, name):
    assert "decides entries" in sync(person.session(name), "--adopt", "1", status=1)
    assert left(person)[0] == (1, "First.", None)


@pytest.mark.parametrize("change", ["contract", "entry", "decision"])
def test_only_the_plan_that_a_person_saw_is_applied(person, change):
    sync(person, "--adopt", "1")
    if change == "contract":
        person.write(CONTRACT, RULES + "Slipped in.\n")
    elif change == "entry":
        person.write(PENDING, person.read(PENDING).replace("First.", "Slipped in."))
    sync(person.session("keeper"), *["--adopt", "2"] * (change == "decision"))
    assert "has changed since" in sync(person, "--approve", status=1)
    assert approved(person) == RULES


def test_a_later_proposal_does_not_spoil_the_plan(person):
    sync(person, "--adopt", "2")
    remit(person, *proposal("Late."))
    sync(person, "--approve")
    assert [number for number, *_ in left(person)] == [1, 3, 4]


def test_an_unapproved_edit_is_part_of_the_plan(person):
    person.write(CONTRACT, RULES + "Slipped in.\n")
    shown = sync(person, "--adopt", "1")
    assert "+Slipped in." in shown
    assert "not approved yet" in shown


@pytest.mark.parametrize("writes", range(6))
def test_a_run_that_dies_does_all_or_nothing(person, monkeypatch, writes):
    person.write(PENDING, person.read(PENDING).replace("Second.", "First."))
    twin = entries(person)[1]["number"]
    sync(person, "--adopt", "1")
    real, done = files.replace, []

    def dying(*arguments):
        if len(done) == writes:
            raise SystemExit(137)
        done.append(real(*arguments))

    with monkeypatch.context() as patched:
        patched.setattr(files, "replace", dying)
        sync(person, "--approve", status=137)
    remit(person.session("orders"), *proposal("Afterwards."))
    applied = writes >= 2
    assert person.read(CONTRACT) == approved(person)
    assert approved(person).count("First.") == applied
    assert [number for number, *_ in left(person)] == [1, twin, 3, twin + 1][applied:]
    if applied:
        assert person.read("ownership/code-contract-decided.md").count("First.") == 1


def test_concurrent_proposals_all_survive_a_sync(person):
    def work(number):
        with inbox.opened(person.repo, "code") as box:
            if number != 15:
                return inbox.propose(box, "me", section="A", text=f"{number}", why="W", verify="V")
            syncing.decide(box, [syncing.Decision(1, "adopt")])
            syncing.note_shown(box, syncing.plan(box), Caller(Kind.PERSON))
            return syncing.approve(box)

    with ThreadPoolExecutor(40) as pool:
        processes = [pool.submit(person.ok, "remit", *proposal(f"{it}")) for it in (40, 41, 42)]
        list(pool.map(work, range(40)))
        assert all("Added entry" in it.result() for it in processes)
    expected = ["Second.", "Third.", *(f"{it}" for it in range(43) if it != 15)]
    assert sorted(text for _, text, _ in left(person)) == sorted(expected)


def test_both_files_keep_their_bytes_and_line_ends(shop):
    with_contract(shop, "\ufeff" + RULES.replace("\n", "\r\n"))
    shop.write(PENDING, typed := "\ufeff# Pending  \r\n\r\nA note.\r\n")
    remit(shop, *proposal("-"), stdin="One\nSection: two\n")
    remit(shop, *proposal("- a dash, -h"))
    assert [it["text"] for it in entries(shop)] == ["One\nSection: two", "- a dash, -h"]
    assert "\n" not in shop.read(PENDING).replace("\r\n", "")
    sync(shop, "--adopt", "1", "--adopt", "2")
    sync(shop, "--approve")
    assert shop.read(PENDING) == typed
    assert shop.read(CONTRACT).startswith("\ufeff# Code Contract\r\n")
    assert "\n" not in shop.read(CONTRACT).replace("\r\n", "")


def test_an_incomplete_entry_is_reported_and_can_be_completed(shop):
    with_contract(shop).write(PENDING, "# Pending\n\n## An idea\nProposed entry: use src/gone.py\n")
    shown = sync(shop)
    assert f"{PENDING}:3" in shown
    assert "it has no Section:" in shown
    assert "there is no src/gone.py" in shown
    assert "--section 1 NAME" in sync(shop, "--adopt", "1", status=2)
    assert "+- use src/gone.py" in sync(shop, "--adopt", "1", "--section", "1", "Naming")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (proposal(" \n"), 2, "is empty"),
        (proposal("a\x1b[2J"), 2, "not UTF-8 text"),
        (proposal("a" * 20_001), 2, "longer than"),
        (proposal("a", "##"), 2, "no letter"),
        ((*proposal("a"), "--kind", "test"), 1, "remit contract init --kind test"),
        (("contract", "sync", "--adopt", "1", "--adopt", "9"), 1, "no entry 9"),
        (("contract", "sync", "--adopt", "1", "--reject", "1"), 2, "two decisions"),
        (("contract", "sync", "--adopt", "1", "--approve"), 2, "decide first"),
    ],
)
def test_bad_input_changes_nothing(person, arguments, status, cause):
    before = left(person)
    assert cause in remit(person, *arguments, status=status)
    assert left(person) == before


def test_a_proposal_reaches_the_shared_tree_from_a_sandboxed_worktree(person):
    person.git("worktree", "add", "-q", "../side")
    sandboxed(person.session("orders"), *proposal("From afar."), cwd="../side")
    assert left(person)[-1] == (4, "From afar.", None)


def test_a_person_is_asked_on_a_terminal(person):
    ours, theirs = pty.openpty()
    os.write(ours, b"adopt\nmodify\nBetter.\n\ny\n")
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command = ["remit", "contract", "sync"]
    try:
        subprocess.run(command, cwd=person.root, env=person.env, timeout=60, check=True, **terminal)
    finally:
        os.close(ours)
        os.close(theirs)
    assert "- First.\n- Better.\n" in approved(person)
    assert left(person) == [(3, "Third.", "defer")]
