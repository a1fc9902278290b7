"""Red gates, halts, and commits that need a green one."""

import json
from pathlib import Path

import pytest

from tests.gate.support import configure, gate, noted
from tests.rules.helpers import refusal_of, refusal_of_write

ADD = "git add src/billing"
COMMITS = [
    "remit commit -m Work",
    f"remit run billing -- sh -c '{ADD} && git commit -m Work'",
    "remit run billing -- git -c core.hooksPath=/dev/null commit -m Work src/billing",
    f"{ADD} && git commit -m Work",
    f"{ADD} && git commit --no-verify -m Work",
]


def test_a_second_red_halts_until_a_person_resumes(shop):
    billing = configure(shop)
    shop.ok("remit", "init")
    shop.write("src/billing/api.py", "bad\n")
    assert "1 fix pass left" in gate(billing, status=1)
    assert "remit resume billing" in gate(billing, status=1)
    shop.write("src/billing/api.py", "good\n")
    head = shop.git("rev-parse", "HEAD")
    for command in ["remit gate", *COMMITS]:
        assert "billing is halted" in billing.sh(command).stderr, command
    assert shop.git("rev-parse", "HEAD") == head
    assert "billing is halted after 2 red gates" in shop.ok("remit", "status")
    red = json.loads(shop.ok("remit", "status", "--json"))["sessions"][0]["red_gates"]
    assert "api.py:1:bad" in shop.read(red["log"])
    gate(shop.session("orders"))
    assert "only a person" in billing.remit("resume", "billing").stderr
    shop.ok("remit", "resume", "billing")
    billing.ok("remit", "commit", "-m", "Work")


def test_green_gives_the_fix_passes_back_but_a_green_part_does_not(shop):
    billing = configure(shop, fix_passes=2)
    shop.write("src/billing/api.py", "bad\n")
    assert "2 fix passes left" in gate(billing, status=1)
    gate(billing, "src/billing/fees.py")
    assert "1 fix pass left" in gate(billing, status=1)
    shop.write("src/billing/api.py", "good\n")
    gate(billing)
    shop.write("src/billing/api.py", "bad\n")
    assert "2 fix passes left" in gate(billing, status=1)


def test_a_red_head_counts_only_against_its_author(shop):
    billing = configure(shop, fix_passes=0)
    shop.ok("remit", "init")
    shop.write("src/orders/api.py", "bad\n")
    shop.session("orders").ok("remit", "commit", "-m", "Break")
    shop.write("src/billing/api.py")
    assert "no fix pass is used" in gate(billing, status=1)
    assert "orders is halted" in gate(shop.session("orders"), status=1)
    assert "halted" not in gate(shop, status=1)


def test_a_busy_check_has_no_verdict(shop):
    billing = configure(shop, "grep -q old src/billing/api.py || exit 75", fix_passes=0)
    shop.write("src/billing/api.py")
    gate(billing, status=75)
    assert "halted" not in shop.ok("remit", "status")


@pytest.mark.parametrize("command", COMMITS)
def test_a_required_gate_covers_exactly_what_was_checked_whatever_peers_commit(shop, command):
    billing = configure(shop, required=True)
    shop.ok("remit", "init")
    shop.write("src/billing/api.py", "checked\n")
    gate(billing)
    shop.write("src/billing/api.py", "changed since\n")
    assert "needs a green gate" in billing.sh(command).stderr
    assert shop.git("log", "-1", "--format=%s") == "Configure"
    shop.write("src/billing/api.py", "checked\n")
    shop.write("README.md")
    shop.git("commit", "-qm", "Meanwhile", "README.md")
    billing.ok("bash", "-c", command)
    assert shop.committed() == ["src/billing/api.py"]


def test_what_is_staged_can_be_gated_alone(shop):
    billing = configure(shop, required=True)
    shop.ok("remit", "init")
    shop.write("src/billing/api.py", "good\n")
    shop.git("add", "src/billing")
    shop.write("src/billing/api.py", "bad\n")
    gate(billing, "--staged")
    billing.git("commit", "-m", "Work")
    assert shop.git("show", "HEAD:src/billing/api.py") == "good"


def halted(shop):
    billing = configure(shop, fix_passes=0)
    shop.ok("remit", "init")
    shop.write("src/billing/api.py", "bad\n")
    gate(billing, status=1)
    return billing


def test_a_halt_outlasts_git_clean_and_doctor_shows_it(shop):
    billing = halted(shop)
    assert refusal_of(billing, "git clean -fdx .agent-work") is None
    shop.git("clean", "-fdx")
    shop.write("src/billing/api.py", "good\n")
    assert "billing is halted" in gate(billing, status=1)
    assert "remit resume billing" in shop.remit("doctor").stdout
    shop.ok("remit", "resume", "billing")
    gate(billing)
    shop.git("clean", "-fdx")
    gate(billing)


def test_a_session_cannot_clean_away_a_halt_from_a_sandbox(shop):
    billing = halted(shop)
    (shop.repo.state_dir / "reds.db").unlink()  # There, the gate cannot write this.
    assert ".agent-work/gate" in refusal_of(billing, "git clean -fdx .agent-work")
    assert refusal_of(billing, "git clean -fdx src/billing") is None


def test_a_session_cannot_mend_the_checkout_in_place_of_its_own_tree(shop):
    billing = halted(shop)
    checkout = noted(shop)[0]
    refusal = refusal_of_write(billing, f"{checkout}/src/billing/api.py")
    assert refusal.endswith("your own working tree: src/billing/api.py")
    for command in "rm src/billing/api.py", "sed -i s/a/b/ src/billing/*", "git checkout .":
        assert "gate's checkout" in refusal_of(billing, f"cd {checkout} && {command}"), command
    assert refusal_of(billing, f"cd {checkout} && git status && cat README.md") is None


def test_uninstall_clears_the_gate_and_keeps_worktrees(shop):
    halted(shop)
    tree = Path(shop.ok("remit", "worktree", "start", "orders").strip())
    assert f"kept the worktree of orders, at {tree}" in shop.ok("remit", "uninstall")
    assert not Path(noted(shop)[0]).exists()
    assert "halted" not in shop.ok("remit", "status")
    assert (tree / "README.md").exists()
    assert shop.git("status", "--porcelain") == " M src/billing/api.py"
