"""Real git, with no tool hook in front of it."""

import shlex
import shutil

import pytest

from remit import githooks
from tests.commits.support import routed
from tests.embargo.support import OWN, assert_waits
from tests.fence.support import FENCED, ORDINARY_USER, require_bubblewrap
from tests.node_tools import unavailable
from tests.rules.helpers import lines


@pytest.fixture
def branched(shop, tmp_path):
    """`side` is one commit ahead, and so is the remote."""
    shop.git("switch", "-qc", "side")
    shop.write("src/billing/side.py")
    shop.commit_all("Side")
    shop.git("switch", "-q", "main")
    shop.git("init", "-q", "--bare", str(tmp_path / "remote"))
    shop.git("remote", "add", "origin", str(tmp_path / "remote"))
    shop.git("push", "-q", "origin", "side:main")
    return shop


def assert_all_wait(terminal, commands):
    before = terminal.git("for-each-ref", "refs/heads"), terminal.git("status", "--short")
    for command in lines(commands):
        assert_waits(terminal.sh(command))
        after = terminal.git("for-each-ref", "refs/heads"), terminal.git("status", "--short")
        assert after == before, command


def test_the_shim_alone(branched, heard):
    terminal = routed(heard.terminal, "billing")
    assert_all_wait(
        terminal,
        """
        git merge side
        git pull origin main
        git rebase side
        git cherry-pick side
        git push origin main:new
        git commit --amend -m x
        git commit --allow-empty -m x
        remit commit -m x
        XDG_STATE_HOME=/tmp/other git push origin main:new
        """,
    )
    terminal.git("fetch", "origin")
    branched.ok("remit", "room", "approve", "talk")
    terminal.ok("bash", "-ec", "git merge side; git push origin main:new")


def test_gits_hooks_alone(branched, heard):
    githooks.install(branched.repo)
    terminal = heard.terminal
    terminal.ok("bash", "-ec", f"git fetch origin; git branch mine; echo x > {OWN}; git add {OWN}")
    assert_all_wait(
        terminal,
        """
        git commit -m x
        git commit --no-verify -m x
        git commit --no-verify --amend -m x
        XDG_STATE_HOME=/tmp/other git commit --no-verify -m x
        git merge side
        git pull origin main
        """,
    )
    branched.git("commit", "-qm", "A person may")
    head = branched.git("rev-parse", "main")
    assert_waits(terminal.sh("git rebase side"))
    terminal.git("rebase", "--abort")
    assert_waits(terminal.sh("git cherry-pick side"))
    assert branched.git("rev-parse", "main") == head


def test_a_fast_forward_by_rebase_leaves_the_branch(branched, heard):
    githooks.install(branched.repo)
    assert_waits(heard.terminal.sh("git rebase side"))
    assert branched.git("rev-list", "--count", "main") == "1"


def test_pushes_and_rebases_where_remit_has_those_hooks(branched, heard):
    branched.git("config", "core.hooksPath", "hooks")
    githooks.install(branched.repo)
    assert_all_wait(heard.terminal, "git push origin main:new\ngit rebase side")
    branched.git("push", "origin", "main:new")


def test_another_repositorys_hooks(heard, tool):
    githooks.install(tool.repo)
    visitor = tool.with_env(**heard.terminal.env)
    assert_waits(visitor.sh("git commit --allow-empty -m x"))


def test_a_worktree_neither_commits_nor_lands(shop, heard):
    shop.write("ownership/remit.toml", '[roles]\nlead = "coordinator"\n[gate]\ncheck = "true"\n')
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "claude")
    tree = heard.terminal.ok("remit", "worktree", "start").strip()
    shop.write(f"{tree}/{OWN}")
    heard.terminal.ok("remit", "gate", cwd=tree)
    assert_waits(heard.terminal.run("git", "commit", "-am", "x", cwd=tree))
    assert_waits(heard.terminal.remit("worktree", "finish"))
    assert_waits(shop.session("lead").remit("worktree", "finish", "billing"))
    shop.ok("remit", "room", "approve", "talk")
    shop.session("lead").ok("remit", "worktree", "finish", "billing")
    assert shop.committed() == [OWN]


def test_rooms_work_inside_a_fence(shop, tool):
    require_bubblewrap()
    tool.ok("remit", "room", "send", "talk", "Use ISO dates.")
    talk = "remit room join talk --as shop; remit room wait talk; remit room send talk Agreed"
    script = f"{talk}; echo x > {OWN}; remit commit -m x"
    assert_waits(shop.run(*ORDINARY_USER, *FENCED, "bash", "-ec", script))
    assert "Agreed" in tool.ok("remit", "room", "wait", "talk", "--timeout", "20")


def test_taking_a_seat_adds_the_hook_that_holds_pushes(branched, heard):
    githooks.install(branched.repo)
    branched.write(".git/hooks/pre-push", "#!/bin/sh\ncat > .git/pushed\n")
    (branched.root / ".git/hooks/pre-push").chmod(0o755)
    heard.run("remit room join talk --as shop")
    githooks.install(branched.repo)
    assert_waits(heard.terminal.sh("git push origin main:new"))
    branched.session("other").git("push", "origin", "main:other")
    assert "refs/heads/other" in (branched.root / ".git/pushed").read_text()
    branched.ok("remit", "room", "approve", "talk")
    heard.terminal.git("push", "origin", "main:new")


@pytest.mark.parametrize("lfs_first", [True, False])
def test_lfs_files_are_still_pushed(branched, billing, tool, tmp_path, lfs_first):
    if not shutil.which("git-lfs"):
        unavailable("git-lfs is not installed")
    githooks.install(branched.repo)
    branched.git("lfs", "install", *([] if lfs_first else ["--skip-repo"]))
    billing.run("remit room join talk --as shop")
    if lfs_first:
        branched.git("lfs", "update")
    branched.git("lfs", "track", "*.bin")
    branched.write("big.bin", "big\n")
    branched.commit_all()
    branched.git("push", "origin", "main:new")
    assert list((tmp_path / "remote/lfs/objects").glob("*/*/*"))


def test_gits_hooks_start_nothing_for_a_session_that_was_in_no_room(branched, heard):
    githooks.install(branched.repo)
    hook = branched.root / ".git/hooks/reference-transaction"
    hook.write_text(hook.read_text().replace("remit() { ", "remit() { exit 1; "))
    assert heard.terminal.sh("git merge side").returncode
    branched.session("other").git("merge", "side")
    assert branched.git("rev-parse", "main") == branched.git("rev-parse", "side")


def test_a_launched_session_is_held_at_home_for_what_it_read_abroad(shop, tool):
    githooks.install(shop.repo)
    abroad = f"cd {shlex.quote(str(tool.root))}; remit room read talk"
    script = f"({abroad}); echo x > {OWN}; git commit -m x {OWN}"
    assert_waits(shop.remit("run", "billing", "--", "sh", "-ec", script))
    assert "billing in " + str(shop.root) in shop.ok("remit", "status")


def test_the_checks_offer_to_ask_the_owner(billing, tool):
    path = str(tool.root / "src/parse.py")
    for check in ("check-file-ownership", path), ("check-command", "touch", path):
        assert "To ask parser, open a room" in billing.terminal.run(*check).stderr


def test_joining_says_when_nothing_would_hold_commits(shop, tool):
    join = "room", "join", "Talk", "--as", "Owner"
    assert "remit init" in shop.session("billing").remit(*join).stderr
    shop.ok("remit", "init", "--runtime", "claude")
    joined = shop.session("billing").remit(*join)
    assert (joined.stderr, joined.stdout[:27]) == ("", "You are seat owner in talk.")


@pytest.mark.parametrize(
    "identity",
    [
        {"REMIT_SESSION": "café"},
        {"CODEX_THREAD_ID": "a-1"},
        {"CLAUDE_CODE_SESSION_ID": "a" * 101},
        {"GEMINI_CLI": "1"},
    ],
)
def test_gits_hooks_know_every_kind_of_session_that_has_heard(branched, tool, identity):
    githooks.install(branched.repo)
    reader = branched.with_env(**identity)
    reader.ok("remit", "room", "read", "talk")
    assert_waits(reader.sh("git merge side"))
    assert_waits(reader.sh("git push origin main:new"))
