"""`remit run --fence`, with the real bubblewrap."""

import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from remit.errors import RemitError
from remit.fence import entry
from remit.sessions import presence
from tests.fence.support import FENCED, ORDINARY_USER, require_bubblewrap, running
from tests.githooks.support import configure_framework, snapshot
from tests.scratch import TOOLS

HARMFUL = [
    "echo x > src/orders/api.py",
    "echo x > src/orders/new.py",
    "echo x > src/core/site.css",
    "sed -i s/old/new/ src/core/site.css",
    "echo x > src/future/deep/new.py",
    "echo x > lib/theirs.py",
    "echo x > src/billing/../orders/api.py",
    "ln -sfn elsewhere lib/link",
    "rm -r src/orders",
    "mv src moved",
    "mv src/core src/moved",
    "mv ../repo ../moved",
    "echo '*' > ownership/billing.allow",
    "echo {} > .claude/settings.local.json",
    "mv .claude moved",
    "rm .git/hooks/pre-commit",
    "rm .git/remit/installed.json",
    "git config core.hooksPath /dev/null",
    "git config --global core.hooksPath /dev/null",
    "mv .git moved",
    'bwrap --unshare-user --ro-bind / / --bind . "$PWD" touch src/orders/api.py',
]
ORDINARY = [
    'test -n "$REMIT_FENCE"',
    "mkdir build && echo x > build/out && ln build/out ~/linked",
    "sed -i s/old/new/ lib/mine.py && cat lib/link",
    "git mv src/billing/fees.py src/billing/rates.py && git mv lib/mine.py src/billing/",
    "git commit -qm Move",
    "git push -qu origin main && git branch topic origin/main && git push -q",
    "git worktree add -qb work .agent-work/billing origin/main",
    "remit lock run -- true",
    "remit run --fence billing -- true",
    "ssh -G localhost",
    'bwrap --unshare-user --unshare-pid --ro-bind / / --proc /proc --bind . "$PWD" touch build/in',
]
SHELL = ("sh", "-c", "echo up; exec sh")


@pytest.fixture
def tree(shop):
    require_bubblewrap()
    shop.write("ownership/billing.allow", "/src/billing/\n!*.css\n/lib/mine.py\n")
    theirs = "/src/orders/\n/src/future/deep/\n*.css\n/lib/\n!/lib/mine.py\n"
    shop.write("ownership/orders.allow", theirs)
    for path in ("src/core/site.css", "lib/mine.py", "lib/theirs.py"):
        shop.write(path, "old\n")
    (shop.root / "lib/link").symlink_to("theirs.py")
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "claude")
    return shop


@pytest.fixture(params=[(), ORDINARY_USER], ids=["as started", "ordinary user"])
def fenced(request):
    return (*request.param, *FENCED)


def ask(shell, command):
    print(f"{command}; echo", file=shell.stdin, flush=True)
    return shell.stdout.readline().strip()


def test_nothing_of_a_peers_or_the_guards_can_be_changed(tree, fenced):
    tree.ok(*fenced, "true")
    kept = ("src", "lib", "ownership", ".claude", ".git/hooks")
    before = [snapshot(tree.root / folder) for folder in kept]
    script = "".join(f"({each}) && echo {shlex.quote(each)}\n" for each in HARMFUL)
    assert tree.ok(*fenced, "sh", "-c", f"{script}true") == ""
    assert [snapshot(tree.root / folder) for folder in kept] == before


def test_the_folder_that_the_command_starts_in_is_fenced_too(tree):
    assert "Read-only" in tree.run(*FENCED, "touch", "api.py", cwd="src/orders").stderr


def test_a_sessions_own_work_goes_on(tree, fenced):
    tree.git("init", "-q", "--bare", "../remote")
    tree.git("remote", "add", "origin", str(tree.root.parent / "remote"))
    script = "".join(f"{each} || exit\n" for each in ORDINARY)
    tree.ok(*fenced, "sh", "-xc", script)
    assert "src/billing/rates.py" in tree.committed()
    assert tree.git("rev-parse", "origin/main") == tree.git("rev-parse", "HEAD")


def test_a_commit_with_pre_commit_leaves_a_peers_draft(tree):
    configure_framework(tree, 'touch "$HOME/ran"')
    tree.ok("pre-commit", "install")
    tree.write("src/orders/api.py", "draft\n")
    tree.write("src/billing/api.py")
    tree.ok(*FENCED, "sh", "-c", "git add src/billing/api.py && git commit -m Change && rm ~/ran")
    assert tree.committed() == ["src/billing/api.py"]
    assert tree.read("src/orders/api.py") == "draft\n"


def test_a_commit_runs_the_hooks_of_a_configured_hooks_path(tree):
    tree.write("tools/pre-commit", '#!/bin/sh\ntouch "$HOME/ran"\n', executable=True)
    tree.git("config", "core.hooksPath", "tools")
    tree.write("src/billing/api.py")
    script = "git add src/billing/api.py && git commit -qm Change && rm ~/ran"
    result = tree.run(*FENCED, "sh", "-c", f"{script} && ! test -w .git/remit/hooks")
    assert (result.returncode, result.stderr) == (0, "")


def test_ssh_takes_its_included_files_from_copies_of_the_users_own(tree):
    includes = tree.write("../includes/port.conf", "Port 2222\n").parent
    system = ["bwrap", "--unshare-user", "--dev-bind", "/", "/"]
    system += ["--ro-bind", str(includes), "/etc/ssh/ssh_config.d", "--uid", "1000"]
    script = "ssh -G localhost && stat -fc %T /etc/ssh/ssh_config.d"
    lines = tree.ok(*system, *FENCED, "sh", "-c", script).splitlines()
    assert {"port 2222", "tmpfs"} <= set(lines)


def test_the_command_is_the_launched_process_and_holds_the_lock(tree, fenced):
    with running(tree, *fenced, *SHELL) as shell:
        assert ask(shell, "printf $$") == str(shell.pid)
        assert [caller.name for caller in presence.active(tree.repo)] == ["billing"]
        tree.write("src/orders/new.py", "seen")
        assert ask(shell, "cat src/orders/new.py") == "seen"
        shell.terminate()
        assert shell.wait() == -signal.SIGTERM
    assert presence.active(tree.repo) == []


def test_ctrl_c_at_the_terminal_is_the_commands_to_handle(tree):
    ours, theirs = pty.openpty()
    script = "trap 'exit 7' INT; echo up > /dev/tty; while :; do sleep 0.05; done"
    command = ["setsid", "--ctty", *FENCED, "sh", "-c", script]
    with subprocess.Popen(command, cwd=tree.root, env=tree.env, stdin=theirs) as process:
        os.close(theirs)
        try:
            assert os.read(ours, 2) == b"up"
            os.write(ours, b"\x03")
            assert process.wait(60) == 7
        finally:
            process.kill()
            os.close(ours)


def test_a_change_of_ownership_names_who_must_restart(tree):
    write = {"tool_name": "Write", "tool_input": {"file_path": "src/orders/api.py"}}
    bash = {"tool_name": "Bash", "tool_input": {"command": "echo x > src/orders/api.py"}}
    with running(tree, *FENCED, *SHELL) as shell:
        assert "Restart" not in tree.remit("assign", "billing", "README.md").stderr
        assert "billing is running" in tree.remit("unassign", "orders", "src/orders/").stderr
        tree.ok("remit", "assign", "billing", "src/orders/api.py")
        for call in (write, bash):
            payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(tree.root)}
            text = shlex.quote(json.dumps(payload | call))
            assert "restart billing" in ask(shell, f"echo {text} | remit hook claude | tr -d '\\n'")
    assert "Restart" not in tree.remit("assign", "orders", "src/core/types.py").stderr


def test_in_its_worktree_a_session_can_move_its_branch_but_not_reach_the_main_tree(tree):
    tree.git("worktree", "add", "-qb", "work", "../work")
    tree.write("src/orders/api.py")
    tree.write("ownership/remit.toml", "")
    tree.commit_all()
    script = "git merge -q main && ! touch ../repo/src/orders/api.py"
    tree.ok(*FENCED, "sh", "-c", script, cwd="../work")
    assert tree.read("../work/src/orders/api.py") == "new\n"


def test_a_fenced_session_starts_in_its_worktree_and_can_finish_it(tree):
    tree.ok("remit", "init", "--runtime", "claude")
    tree.ok("remit", "worktree", "start", "billing")
    script = "echo fenced > src/billing/api.py && remit worktree finish -m Fenced"
    assert "starting in the session's worktree" in tree.run(*FENCED, "sh", "-c", script).stderr
    assert tree.read("src/billing/api.py") == "fenced\n"
    assert not (tree.root / ".agent-work/billing/.git").exists()


def test_the_setting_fences_unless_the_option_says_no(tree):
    tree.write("ownership/remit.toml", "fence = true\n")
    assert tree.remit("run", "billing", "--", "touch", "src/orders/x").returncode == 1
    tree.ok("remit", "run", "--no-fence", "billing", "--", "touch", "src/orders/x")


@pytest.mark.parametrize(("bwrap", "cause"), [(False, "bubblewrap"), (True, "user namespaces")])
def test_nothing_runs_where_there_can_be_no_fence(tree, bwrap, cause):
    folder = tree.root.parent / "bin"
    folder.mkdir()
    for name in ("git", *["bwrap"] * bwrap):
        (folder / name).symlink_to(shutil.which(name))
    confined = [shutil.which("bwrap"), "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]
    confined += ["--uid", "1000", "--cap-drop", "ALL"]
    result = tree.with_env(PATH=f"{TOOLS}:{folder}").run(*confined, *FENCED, "/bin/echo", "ran")
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_other_systems_and_too_many_paths_are_refused(tree, monkeypatch):
    monkeypatch.setattr(entry, "MAX_PATHS", 3)
    with pytest.raises(RemitError, match="up to 3 paths"):
        entry.enter(tree.repo, "billing", str(tree.root), tree.env)
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(RemitError, match="only on Linux"):
        entry.enter(tree.repo, "billing", str(tree.root), tree.env)
