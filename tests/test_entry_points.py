import sys

import pytest

from tests.scratch import PROJECT, TOOLS


@pytest.mark.parametrize("folder", [TOOLS, PROJECT / "hooks"], ids=["installed", "source"])
def test_each_is_silent_or_gives_the_reason(shop, folder):
    def outcome(name, *arguments):
        result = shop.session("billing").run(folder / name, *arguments)
        assert result.stdout == ""
        assert bool(result.stderr) == bool(result.returncode)
        return result.returncode

    assert outcome("check-file-ownership", "src/billing/a.py", "build/b") == 0
    assert outcome("check-file-ownership", "src/billing/a.py", "src/orders/a.py") == 2
    assert outcome("check-file-ownership") == 2
    assert outcome("check-command", "git status") == 0
    assert outcome("check-command", "git add -A") == 2
    assert outcome("check-command", "git", "add", "-A") == 2
    assert outcome("check-staged") == 0
    assert outcome("check-run-lock") == 0
    shop.git("rm", "-q", "src/orders/api.py")
    shop.write(".agent-work/.run-lock", "")
    assert outcome("check-staged") == 2
    assert outcome("check-run-lock") == 2


def test_with_no_session_only_reading_passes(shop):
    assert shop.run("check-file-ownership", "README.md").returncode == 2
    assert shop.run("check-command", "echo x > README.md").returncode == 2
    assert shop.run("check-command", "cat README.md").returncode == 0


def test_a_python_without_remit_fails_closed(shop):
    result = shop.run(sys.executable, "-S", PROJECT / "hooks/check-file-ownership", "README.md")
    assert (result.returncode, "cannot run" in result.stderr) == (2, True)
