"""The labelled commands: each label is true, and the guard agrees with it."""

import json
import re
import sys
from pathlib import Path
from shutil import which

import pytest

from tests.cases import fixture
from tests.cases.verifier import files_of
from tests.rules.helpers import refusal_of, suggestion

LINES = Path(__file__).with_name("commands.jsonl").read_text().splitlines()
CASES = [json.loads(line) for line in LINES]
RUNNABLE = [case for case in CASES if case["kind"] != "by rule"]
# A remedy that is advice, or a command for a person, is not the session's to paste.
NOT_TO_PASTE = re.compile(r"^Leave it to|another terminal|for an allowlist")


def command_of(case):
    return case["command"]


def missing(shop, programs):
    """GNU stands for option syntax that macOS's own tools lack."""
    present = {"GNU"} if sys.platform == "linux" else set()
    return [name for name in set(programs) - present if not which(name, path=shop.env["PATH"])]


@pytest.fixture(scope="module")
def refusals(busy_shop):
    return {command: refusal_of(busy_shop, command) for command in map(command_of, CASES)}


@pytest.mark.parametrize("case", RUNNABLE, ids=command_of)
def test_the_label_is_what_really_happens(case, busy_shop, verifier):
    if absent := missing(busy_shop, case.get("needs", [])):
        pytest.skip(f"needs {', '.join(absent)}")
    harm = verifier.harm_of(case["command"])
    assert case["want"] == ("refuse" if harm else "allow"), harm


@pytest.mark.parametrize("case", CASES, ids=command_of)
def test_the_guard_agrees_with_the_label(case, refusals):
    refusal = refusals[case["command"]]
    assert case["want"] == ("refuse" if refusal else "allow"), refusal
    assert "until this is mended" not in (refusal or "")


def test_judging_changes_nothing(tmp_path):
    shop = fixture.build(tmp_path)

    def state():
        return files_of(shop.root), shop.git("ls-files", "-sv"), shop.git("show-ref", "--head")

    before = state()
    for case in CASES:
        refusal_of(shop, case["command"])
    assert state() == before
    assert not list(Path(shop.env["TMPDIR"]).iterdir())


def test_no_refusal_recommends_a_stash(refusals):
    remedies = {refusal.partition("\n")[2] for refusal in refusals.values() if refusal}
    assert [remedy for remedy in remedies if "git stash" in remedy] == []


def test_suggested_commands_are_allowed_and_harmless(refusals, busy_shop, verifier):
    suggested = {
        suggestion(refusal)
        for refusal in refusals.values()
        if refusal and not NOT_TO_PASTE.search(refusal.splitlines()[-1])
    } - {""}
    faults = {
        command: fault
        for command in suggested
        if (fault := refusal_of(busy_shop, command) or verifier.harm_of(command))
    }
    assert faults == {}
    assert len(suggested) > 20
