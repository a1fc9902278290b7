"""What the gate checks, and the checkout that it does it in."""

import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from remit import gate as gates
from remit.errors import RemitError
from remit.identity import Caller, Kind
from tests.agents import Agent
from tests.gate.support import configure, eventually, gate, noted


def test_only_the_callers_changes_are_checked_and_git_is_left_as_it_was(shop):
    billing = configure(shop, "git diff --name-status --no-renames HEAD^ HEAD; src/billing/link")
    shop.write("src/orders/api.py", "bad\n")
    shop.git("add", "src/orders/api.py")
    shop.write("src/billing/-new file.sh", "echo ran\n", executable=True)
    (shop.root / "src/billing/link").symlink_to("-new file.sh")
    (shop.root / "src/billing/fees.py").unlink()
    state = "git count-objects; git for-each-ref; git worktree list; cksum .git/index"
    before = shop.sh(state).stdout
    assert billing.ok("remit", "gate").splitlines() == [
        "A\tsrc/billing/-new file.sh",
        "D\tsrc/billing/fees.py",
        "A\tsrc/billing/link",
        "ran",
        "The gate is green.",
    ]
    assert shop.sh(state).stdout == before
    assert ".agent-work" not in shop.git("status", "--short")


def test_a_file_may_become_a_folder_and_back(shop):
    billing = configure(shop, "find src/billing -type f | sort")
    shop.ok("sh", "-c", "cd src/billing; rm api.py; mkdir api.py; echo > api.py/inner")
    assert gate(billing).startswith("src/billing/api.py/inner\nsrc/billing/fees.py\nThe")
    shop.commit_all()
    shop.ok("sh", "-c", "cd src/billing; rm -r api.py; echo > api.py")
    assert gate(billing).startswith("src/billing/api.py\nsrc/billing/fees.py\nThe")


def test_a_person_has_everything_checked_even_before_the_first_commit(empty):
    empty.write("ownership/remit.toml", '[gate]\ncheck = "cat a"\n')
    empty.write("a", "content\n")
    assert "content" in gate(empty)


def test_an_unnamed_session_hears_what_it_does_not_hold(shop):
    configure(shop, "ls *.txt")
    agent = Agent(shop, "abc")
    agent.write("held.txt")
    shop.write("scripted.txt")
    said = gate(agent.terminal)
    assert "do not hold it: scripted.txt" in said
    assert said.startswith("held.txt\nThe gate")


def test_a_tree_is_checked_once_and_setup_runs_only_when_needed(shop):
    setup = "echo >> ~/setups; touch made; test ! -e ~/broken"
    check = "echo >> ~/runs; test -e made -a ! -e stray && grep old README.md && touch stray"
    billing = configure(shop, f"{check} && echo x > README.md", setup=setup)
    broken = shop.write(f"{shop.env['HOME']}/broken")
    assert "setup failed" in gate(billing, status=1)
    broken.unlink()
    gate(billing)
    assert "passed before" in gate(billing)
    shop.write("src/billing/api.py")
    gate(billing)
    assert (len(noted(shop)), len(noted(shop, "setups"))) == (2, 2)
    shop.write("src/billing/requirements.txt")
    gate(billing)
    assert len(noted(shop, "setups")) == 3


def test_a_commit_is_checked_from_a_worktree(shop, tmp_path):
    configure(shop)
    shop.git("worktree", "add", "-q", str(tmp_path / "side"))
    side = type(shop)(tmp_path / "side", shop.env)
    side.write("src/orders/api.py", "bad\n")
    side.commit_all()
    side.write("src/orders/api.py", "mended, but not committed\n")
    with pytest.raises(RemitError, match="1 fix pass left"):
        gates.check(side.repo, Caller(Kind.NAMED, "billing"), "HEAD", print)
    gate(side.session("billing"))


def test_submodules_tags_and_large_files_are_there(shop):
    library = type(shop).create(shop.root.parent / "library", shop.env)
    library.write("part", "from the submodule\n")
    library.commit_all()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library")
    if shutil.which("git-lfs"):
        shop.git("lfs", "install", "--local")
        shop.git("lfs", "track", "*.bin")
    shop.write("large.bin", "in full\n")
    billing = configure(shop, "cat library/part large.bin; git describe --tags")
    shop.git("tag", "v1")
    assert gate(billing).startswith("from the submodule\nin full\nv1\n")


def test_gates_run_side_by_side(shop):
    meet = 'echo "$PWD" >> ~/runs; until [ $(wc -l < ~/runs) = 2 ]; do sleep 0.05; done'
    configure(shop, f"{meet}; test $(grep -rl new src | wc -l) = 1")
    shop.write("src/billing/api.py")
    shop.write("src/orders/api.py")
    both = "REMIT_SESSION=billing remit gate & REMIT_SESSION=orders remit gate && wait $!"
    assert shop.sh(both, timeout=30).returncode == 0
    assert len(set(noted(shop))) == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_gate_leaves_no_process_no_lock_and_no_red(shop, number):
    billing = configure(shop, "test -e ~/pid || { sleep 60 & echo $! > ~/pid; wait; }")
    with subprocess.Popen(["remit", "gate"], cwd=shop.root, env=billing.env) as running:
        eventually(lambda: noted(shop, "pid"))
        child = psutil.Process(int(noted(shop, "pid")[0]))
        running.send_signal(number)

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(has_ended)
    assert "red gate" not in shop.ok("remit", "status")
    gate(billing)
    assert len(list(Path(shop.env["TMPDIR"]).glob("remit-checkouts-*/*/*/tree"))) == 1


def test_it_works_where_the_git_directory_is_read_only(shop):
    billing = configure(shop)
    git_dir = str(shop.root / ".git")
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", git_dir, git_dir]
    if not shutil.which("bwrap") or shop.run(*sandbox, "true").returncode:
        pytest.skip("bubblewrap cannot run here")
    shop.write("src/billing/api.py", "bad\n")
    assert "1 fix pass left" in billing.run(*sandbox, "remit", "gate").stderr
    shop.write("src/billing/api.py", "good\n")
    assert "green" in billing.ok(*sandbox, "remit", "gate")


def test_a_check_takes_the_run_lock_of_the_shared_tree(shop):
    shop.write("e2e.sh", f"cat {shop.root}/.agent-work/.run-lock\n")
    billing = configure(shop, "sh e2e.sh", more='[lock]\ncommands = ["sh e2e.sh"]')
    assert '"who": "billing"' in gate(billing)
