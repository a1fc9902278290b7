"""The `remit` command itself: what it imports, and what a shell completes."""

import json
import sys

import pytest

from remit.__main__ import HOOKED
from remit.runtimes import RUNTIMES
from tests.warm.support import warm

PRESS_TAB = """
eval "$(_REMIT_COMPLETE=bash_source remit)"
for line in "$@"; do
    COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMPREPLY=()
    _remit_completion remit
    echo "${COMPREPLY[*]}"
done
"""


def imported(scratch, *arguments, **options):
    result = scratch.run(sys.executable, "-X", "importtime", "-m", "remit", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_bash_completes_commands_and_names(shop):
    if shop.sh("((BASH_VERSINFO[0] > 4))").returncode:
        pytest.skip("needs a newer bash")
    shop.ok("remit", "room", "open", "fees", "--charter", "Settle.", "--as", "a")
    offers = {
        "remit re": "resume restore release review",
        "remit lend x --to bi": "billing",
        "remit room read f": "fees",
        "remit init --runtime co": "codex copilot",
    }
    assert shop.ok("bash", "-c", PRESS_TAB, "bash", *offers).splitlines() == [*offers.values()]


@pytest.mark.parametrize("command", ["status", "who src", "plan --help"])
def test_looking_imports_no_rules(shop, command):
    found = imported(shop, *command.split())
    assert "remit.repo" in found
    assert not {"remit.rules", "remit.shell", "filelock"} & found


def test_a_hook_and_a_commit_are_left_to_the_warm_process(shop):
    assert set(HOOKED) == set(RUNTIMES)
    shop.write("src/billing/new.py")
    shop.write("src/orders/new.py")
    with warm(shop.session("billing")) as terminal:
        stop = json.dumps({"hook_event_name": "Stop", "session_id": "one"})
        assert "click" not in imported(terminal, "hook", "claude", stdin=stop)
        assert "remit.rules" not in imported(terminal, "commit", "-m", "-Add", "-m", "Why.", "src")
        again = terminal.remit("commit", "-m", "Again")
    assert (again.returncode, "nothing to commit" in again.stderr) == (1, True)
    assert shop.committed() == ["src/billing/new.py"]
    assert shop.git("log", "-1", "--format=%B") == "-Add\n\nWhy.\n"
