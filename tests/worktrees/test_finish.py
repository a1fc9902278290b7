import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit.identity import Caller, Kind
from remit.sessions import authors
from tests.commits.support import PAUSE, paused
from tests.worktrees.support import (
    OTHER,
    OWN,
    PEERS,
    assert_gone,
    assert_kept,
    configure,
    finish,
    started,
)


def test_work_lands_on_top_of_peers_commits_and_their_uncommitted_work_survives(shop):
    configure(shop, check=f'cat {OWN} src/orders/model.py >> "$HOME/checked"')
    tree = started(shop, "billing")
    shop.write("src/orders/model.py", "committed\n")
    shop.commit_all("Peer")
    shop.write(PEERS, "staged\n")
    shop.git("add", PEERS)
    shop.write(PEERS, "unstaged\n")
    shop.write("src/orders/draft.py")
    tree.write(OWN, "mine\n")
    tree.git("mv", OTHER, "src/billing/-né\nw.py")

    result = finish(tree, "-m", "Rework fees")

    assert result.stdout.startswith("landed 1 commit on main"), result.stderr
    assert f"cd {shop.root}" in result.stderr
    assert shop.git("log", "-2", "--format=%s") == "Rework fees\nPeer"
    assert shop.committed() == ["src/billing/-né\nw.py", OWN, OTHER]
    assert shop.read("../home/checked") == "mine\ncommitted\n"
    assert shop.git("status", "--short") == f"MM {PEERS}\n?? src/orders/draft.py"
    assert (shop.git("show", f":{PEERS}"), shop.read(PEERS)) == ("staged", "unstaged\n")
    head = shop.git("rev-parse", "HEAD")
    assert authors.author_of(shop.repo, head) == Caller(Kind.NAMED, "billing")
    assert_gone(shop, tree)


def test_with_nothing_to_land_the_worktree_just_goes(shop):
    tree = started(shop, "billing")
    assert finish(shop, "billing").stdout.startswith("nothing to land")
    assert_gone(shop, tree)


@pytest.mark.parametrize(
    ("change", "in_the_way", "named"),
    [
        (f"echo x > {OWN}", f"echo mine > {OWN}", OWN),
        (f"echo x > {OWN}", f"rm {OWN}", OWN),
        (f"rm {OWN}", f"echo mine > {OWN}", OWN),
        (f"echo x > {OWN}", f"echo mine > {OWN}; git add {OWN}; git show HEAD:{OWN} > {OWN}", OWN),
        ("echo x > notes", "echo mine > notes", "notes"),
        (
            "mkdir build; echo x > build/a; git add -f build",
            "mkdir build; date > build/a",
            "build/a",
        ),
        ("echo x > build", "mkdir build; echo mine > build/a", "build/a"),
        ("mkdir notes; echo x > notes/a", "echo mine > notes", "notes"),
        ("mkdir notes; echo x > notes/a", "ln -s src notes", "notes"),
    ],
)
def test_uncommitted_work_in_the_shared_tree_is_never_overwritten(shop, change, in_the_way, named):
    tree = started(shop, "billing")
    tree.ok("bash", "-ec", change)
    shop.ok("bash", "-ec", in_the_way)
    look = "git rev-parse HEAD; git ls-files -s; git diff; cat notes build/a; ls -R src"
    before = shop.sh(look).stdout
    assert_kept(finish(shop, "billing"), tree, f"1 file of the shared tree ({named})")
    assert shop.sh(look).stdout == before


def test_files_and_folders_change_places(shop):
    tree = started(shop, "billing")
    tree.ok("bash", "-ec", "rm -r src/core README.md; ln -s billing src/core; chmod +x " + OWN)
    tree.write("README.md/index.md")
    assert finish(shop, "billing").returncode == 0
    assert shop.git("status", "--short") == ""
    assert os.readlink(shop.root / "src/core") == "billing"


def test_paths_beyond_the_remit_need_the_coordinator_and_the_guards_a_person(shop):
    configure(shop, before='[roles]\nlead = "coordinator"')
    tree, lead = started(shop, "billing"), shop.session("lead")
    tree.write(PEERS)
    assert_kept(finish(tree), tree, f"1 file that belongs to orders ({PEERS})", "coordinator")
    tree.write(OWN)
    assert finish(lead, "billing").returncode == 0
    head = shop.git("rev-parse", "HEAD")
    assert authors.author_of(shop.repo, head) == Caller(Kind.NAMED, "billing")

    tree = started(shop, "billing")
    tree.write("ownership/billing.allow", "/src/billing/\n/docs/\n")
    shop.git("-C", str(tree.root), "commit", "-qam", "Widen")
    assert_kept(finish(lead, "billing"), tree, "part of the guard")
    assert finish(shop, "billing").returncode == 0


def test_lent_paths_may_land_and_then_go_back(shop):
    tree = started(shop, "billing")
    shop.ok("remit", "lend", PEERS, "--to", "billing")
    tree.write(PEERS)
    tree.commit_all("Not the end of the loan")
    tree.write(OWN)
    result = finish(tree)
    assert result.returncode == 0, result.stderr
    assert "lent" not in shop.ok("remit", "who", PEERS)


def test_a_red_gate_keeps_the_worktree_for_the_fix_pass(shop):
    configure(shop, check=f"! grep -q bug {OWN}")
    tree, base = started(shop, "billing"), shop.git("rev-parse", "HEAD")
    tree.write(OWN, "bug\n")
    assert_kept(finish(tree), tree)
    assert shop.git("rev-parse", "HEAD") == base
    tree.write(OWN, "mended\n")
    assert finish(tree).returncode == 0
    assert shop.read(OWN) == "mended\n"


def test_a_conflict_says_how_to_go_on_and_that_works(shop):
    tree = started(shop, "billing")
    tree.write(OWN, "mine\n")
    shop.write(OWN, "theirs\n")
    shop.commit_all()
    assert_kept(finish(tree), tree, f"conflicts with main in {OWN}", "`git rebase main`")
    assert tree.read(OWN) == "mine\n"
    assert tree.run("git", "rebase", "main").returncode
    assert_kept(finish(tree), tree, "git rebase --continue")
    tree.ok("bash", "-ec", f"echo both > {OWN}; git add -A; git rebase --continue")
    assert finish(tree).returncode == 0
    assert shop.read(OWN) == "both\n"


def test_a_commit_hook_that_fails_keeps_everything(shop):
    shop.write(".git/hooks.kept/pre-commit", "#!/bin/sh\necho untidy; exit 1\n", executable=True)
    tree = started(shop, "billing")
    tree.write(OWN)
    assert_kept(finish(tree), tree, "untidy", "the commit failed")


def test_a_detached_shared_tree_is_no_place_to_land(shop):
    tree = started(shop, "billing")
    shop.git("checkout", "-q", "--detach")
    assert_kept(finish(tree), tree, "on no branch")


def test_changes_that_pass_alone_and_fail_together_never_both_land(shop):
    configure(shop, check='sleep 0.3; test "$(cat src/*/*.py | grep -c port)" -le 1')
    trees = [started(shop, "billing"), started(shop, "orders")]
    for tree, path in zip(trees, (OWN, PEERS), strict=True):
        tree.write(path, "port = 80\n")
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(finish, trees))
    assert sorted(result.returncode for result in results) == [0, 1]
    assert shop.git("grep", "-c", "port", "HEAD", "src").count("\n") == 0


def test_a_commit_that_lands_during_the_gate_means_another_check(shop):
    meanwhile = "env -i REMIT_WARM=0 HOME=$HOME PATH=$PATH git -C ~/../repo commit -qam Meanwhile"
    configure(shop, check=f'cat {PEERS} >> "$HOME/checked"; {meanwhile}; true')
    tree = started(shop, "billing")
    tree.write(OWN)
    shop.write(PEERS, "later\n")
    assert "main has moved" in finish(tree, "-m", "Mine").stderr
    assert shop.git("log", "-2", "--format=%s") == "Mine\nMeanwhile"
    assert shop.read("../home/checked") == "old = 1\nlater\n"


def test_an_edit_made_during_the_gate_does_not_land_and_is_not_lost(shop):
    configure(shop, check=f"echo late > ~/../repo/.agent-work/billing/{OTHER}")
    tree = started(shop, "billing")
    tree.write(OWN)
    assert "the worktree stays" in finish(tree).stderr
    assert (shop.committed(), tree.read(OTHER)) == ([OWN], "late\n")


def test_a_second_landing_waits_its_turn_and_a_kill_frees_it(shop):
    configure(shop, check=PAUSE)
    billing, orders = started(shop, "billing"), started(shop, "orders")
    billing.write(OWN)
    orders.write(PEERS)
    with paused(billing, "remit", "worktree", "finish"):
        late = finish(orders, "--wait", "0.1")
        assert late.returncode == 75
        assert "the landing of billing's worktree" in late.stderr
        assert shop.remit("worktree", "drop", "billing", "--force").returncode == 75
    shop.write("../home/go")
    assert [finish(tree).returncode for tree in (orders, billing)] == [0, 0]
    assert shop.read(OWN) == shop.read(PEERS) == "new\n"


@pytest.mark.parametrize(
    ("when", "step"),
    [("after", "rebase"), ("after", "read-tree -m"), ("before", "update-ref -m")],
)
def test_a_kill_at_any_step_needs_no_clean_up(shop, when, step):
    tree = started(shop, "billing")
    tree.write(OWN)
    tree.write("src/billing/added.py")
    (tree.root / OTHER).unlink()
    shop.git("commit", "-q", "--allow-empty", "-m", "Peer")
    shop.write(PEERS, "staged\n")
    shop.git("add", PEERS)
    real, kill = f'{shutil.which("git")} "$@"', f'case "$*" in "{step}"*) kill -9 0;; esac'
    script = f"{kill}\n{real}" if when == "before" else f"{real}; status=$?\n{kill}\nexit $status"
    deadly = shop.write("../bin/git", f"#!/bin/sh\n{script}\n", executable=True).parent
    killed = subprocess.run(
        ["remit", "worktree", "finish"],
        cwd=tree.root,
        env={**tree.env, "PATH": f"{deadly}:{tree.env['PATH']}"},
        start_new_session=True,
    )
    assert killed.returncode == -signal.SIGKILL
    result = finish(tree)
    assert result.returncode == 0, result.stderr
    assert shop.committed() == ["src/billing/added.py", OWN, OTHER]
    assert shop.git("status", "--short") == f"M  {PEERS}"


def test_a_worktree_that_a_person_made_lands_too(shop):
    shop.git("worktree", "add", "-q", "-b", "spike", "../spike")
    shop.write("../spike/README.md")
    assert finish(shop, "spike").returncode == 0
    assert shop.committed() == ["README.md"]
    assert "Did you mean" not in finish(shop, "spike").stderr


def test_a_tracked_settings_file_may_change_on_the_shared_branch(shop):
    settings = ".gemini/settings.json"
    shop.write(settings, '{"theme": "dark"}\n')
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "gemini")
    tree = started(shop, "billing")
    tree.write(OWN)
    shop.write(settings, '{"theme": "light"}\n')
    shop.commit_all()
    result = finish(tree)
    assert result.returncode == 0, result.stderr
    assert shop.committed() == [OWN]
