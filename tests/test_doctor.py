import json
import select
import signal
import subprocess
import sys

import pytest

from remit.sessions import presence, refusals
from tests.agents import Agent


@pytest.fixture
def wired(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    return shop


def faults(scratch):
    result = scratch.remit("doctor", "--json")
    # Any other client on the developer's PATH is reported as not wired.
    ours = ("allowlists", "state", "hooks", "git", "Claude Code", "fence")
    checks = [check for check in json.loads(result.stdout) if check["findings"]]
    assert result.returncode == bool(checks)
    return {check["name"]: check["findings"] for check in checks if check["name"] in ours}


def test_a_healthy_clone_says_when_each_hook_fired_and_keeps_no_trace(wired):
    assert faults(wired) == {}
    assert "any hook never" in wired.remit("doctor").stdout
    assert (presence.active(wired.repo), refusals.recent(wired.repo, 1)) == ([], [])
    Agent(wired, "one").run("echo x > a.txt && git add a.txt && git commit -m A")
    report = wired.remit("doctor").stdout
    assert "never" not in "".join(it for it in report.splitlines() if "git" in it or "Claude" in it)


@pytest.mark.parametrize(
    ("damage", "names", "cause"),
    [
        ("echo 'exit 0' > .git/hooks/pre-commit", ["git"], "has been replaced"),
        ("chmod -x .git/hooks/pre-commit", ["git"], "is not executable"),
        ("git config core.hooksPath elsewhere", ["git"], "where there is none"),
        ("git clean -qfdx", ["Claude Code"], "not installed"),
        (
            f"perl -pi -e 's,{sys.executable},/gone/python,g' .claude/*.json .git/hooks/*-*[^e]",
            ["git", "Claude Code"],
            "/gone/python",
        ),
        ("remit uninstall", ["hooks"], "none are installed"),
    ],
)
def test_each_silent_failure_is_found_and_its_fix_works(wired, damage, names, cause):
    wired.ok("sh", "-c", damage)
    found = faults(wired)
    assert list(found) == names
    for findings in found.values():
        assert cause in findings[0]["problem"]
        wired.ok("sh", "-c", findings[0]["fix"])
    assert faults(wired) == {}


def test_a_broken_allowlist_hides_nothing_else(wired):
    wired.write("ownership/orders.allow", "a[\n")
    (wired.root / ".git/hooks/pre-commit").unlink()
    assert list(faults(wired)) == ["allowlists", "git"]


def test_a_fence_that_nobody_asked_for_is_not_called_ok(wired):
    checks = json.loads(wired.remit("doctor", "--json").stdout)
    assert "fence" not in [check["name"] for check in checks]


def test_a_session_outside_a_fence_that_was_asked_for(wired):
    wired.write("ownership/remit.toml", "fence = true\n")
    Agent(wired.session("billing"), "b").call("SessionStart")
    assert "billing is at work outside a fence" in str(faults(wired)["fence"])


def test_the_board_follows_sessions_holds_and_refusals(wired):
    command = ["remit", "status", "--watch"]
    with subprocess.Popen(command, cwd=wired.root, env=wired.env, stdout=subprocess.PIPE) as board:
        try:
            shown = board.stdout.read1()
            Agent(wired, "one").write("README.md")
            Agent(wired, "two").ask_to_write("README.md")
            while b"README.md is held by" not in shown:
                assert select.select([board.stdout], [], [], 60)[0], shown
                shown += board.stdout.read1()
        finally:
            board.send_signal(signal.SIGINT)
    assert b"at work  holds README.md" in shown
    assert board.returncode == 0
