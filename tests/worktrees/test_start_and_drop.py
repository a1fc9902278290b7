import json
import re
import shutil

import pytest

from tests.agents import Agent
from tests.worktrees.support import OTHER, OWN, PEERS, assert_gone, configure, started


def test_a_worktree_starts_from_head_and_leaves_the_shared_tree_as_it_was(shop):
    shop.write(PEERS, "half-written\n")
    tree = started(shop, "billing")
    assert tree.root == shop.root / ".agent-work/billing"
    assert tree.git("branch", "--show-current") == "billing/work"
    assert tree.read(PEERS) == "old = 1\n"
    assert shop.git("status", "--short") == f" M {PEERS}"
    assert started(shop, "billing").root == tree.root


@pytest.mark.parametrize("saved", ["{}\n", "\ufeff{}\r\n", "# secrets\n\n{}  \n"])
def test_only_ignored_files_that_are_listed_are_copied(shop, saved):
    shop.write(".gitignore", ".env\n*.log\n")
    shop.write(".worktreeinclude", saved.format(".env") + "notes.txt\n")
    shop.commit_all()
    shop.write(".env", "KEY=1\n").chmod(0o600)
    for path in "src/a b/.env", "debug.log", "notes.txt":
        shop.write(path)
    tree = started(shop, "billing")
    assert tree.git("status", "--short", "--ignored", "-uall") == '!! .env\n!! "src/a b/.env"'
    assert (tree.root / ".env").stat().st_mode & 0o777 == 0o600


def test_a_list_in_another_encoding_is_named(shop):
    (shop.root / ".worktreeinclude").write_text(".env\n", "utf-16")
    assert ".worktreeinclude:1: this is not UTF-8" in shop.remit("worktree", "start", "a").stderr


def test_setup_runs_there_once_and_again_only_if_it_failed(shop):
    configure(shop, setup='echo noise; pwd >> "$HOME/runs"; test -e "$HOME/network"')
    failed = shop.remit("worktree", "start", "billing")
    assert failed.returncode == 1
    assert "To set it up again: remit worktree start billing" in failed.stderr
    shop.write("../home/network")
    tree = started(shop, "billing")
    started(shop, "billing")
    assert shop.read("../home/runs") == f"{tree.root}\n" * 2


def test_names_that_are_taken_are_stepped_around(shop):
    shop.git("branch", "billing/work")
    shop.git("branch", "gate")
    shop.write(".agent-work/billing/notes.txt")
    tree = started(shop, "billing")
    assert (tree.root.name, tree.git("branch", "--show-current")) == ("billing-2", "billing/work-2")
    tree = started(shop, "gate")
    assert (tree.root.name, tree.git("branch", "--show-current")) == ("gate-2", "gate-work")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "say for which session"),
        (["../x"], "cannot name a session"),
        (["billing", "--from", "--help"], "is not a commit"),
        (["billing", "--branch", "main"], "cannot be the name of a new branch"),
        (["billing", "--branch", "a..b"], "cannot be the name of a new branch"),
    ],
)
def test_bad_arguments_make_nothing(shop, arguments, complaint):
    result = shop.remit("worktree", "start", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
    assert shop.ok("remit", "worktree", "list", "--json") == "[]\n"


def test_a_session_manages_only_its_own_unless_it_coordinates(shop):
    configure(shop, before='[roles]\nlead = "coordinator"')
    started(shop.session("billing"), "billing")
    for verb in "start", "finish", "drop":
        result = shop.session("orders").remit("worktree", verb, "billing")
        assert result.returncode == 1
        assert "a person or the coordinator" in result.stderr
    shop.session("lead").ok("remit", "worktree", "drop", "billing")


def test_an_unnamed_session_needs_no_name(shop):
    agent = Agent(shop, "0123456789abcdef")
    path = agent.run("remit worktree start").strip()
    agent.write(f"{path}/README.md", "new\n")
    agent.run("remit worktree finish -m Reword")
    assert shop.committed() == ["README.md"]


def test_the_list_has_worktrees_that_others_made(shop):
    tree = started(shop, "billing")
    tree.write(OWN)
    tree.commit_all()
    tree.write(OTHER)
    shop.git("worktree", "add", "--detach", "../by hand")
    shutil.rmtree(shop.root / "../by hand")
    assert json.loads(shop.ok("remit", "worktree", "list", "--json")) == [
        {
            "session": "billing",
            "path": str(tree.root),
            "branch": "billing/work",
            "missing": False,
            "commits": 1,
            "uncommitted": [OTHER],
        },
        {
            "session": None,
            "path": str(shop.root.parent / "by hand"),
            "branch": None,
            "missing": True,
            "commits": 0,
            "uncommitted": [],
        },
    ]
    assert "(folder deleted)" in shop.ok("remit", "worktree", "list")


def test_a_worktree_with_no_work_is_simply_dropped(shop):
    tree = started(shop, "billing")
    tree.write("build/out.js")
    tree.ok("remit", "worktree", "drop")
    assert_gone(shop, tree)
    assert shop.git("for-each-ref", "refs/remit/dropped") == ""


def test_a_forced_drop_keeps_commits_staged_work_and_new_files(shop):
    tree = started(shop, "billing")
    tree.write(OWN, "committed\n")
    tree.commit_all()
    tree.write(OTHER, "staged\n")
    tree.git("add", OTHER)
    tree.write(OTHER, "on disk\n")
    tree.write("src/billing/new.py", "untracked\n")
    refused = shop.remit("worktree", "drop", "billing")
    assert refused.returncode == 1
    assert f"1 commit and changes in {OTHER}, src/billing/new.py" in refused.stderr

    told = shop.remit("worktree", "drop", "billing", "--force").stderr
    assert_gone(shop, tree)
    shop.ok("bash", "-c", "git reflog expire --expire=now --all && git gc -q --prune=now")
    shop.ok("bash", "-c", re.search("To get it back: (.*)", told)[1])
    contents = [tree.read(path) for path in (OWN, OTHER, "src/billing/new.py")]
    assert contents == ["committed\n", "on disk\n", "untracked\n"]
    assert tree.git("show", f"HEAD^:{OTHER}") == "staged"


def test_a_drop_in_the_middle_of_a_rebase_keeps_the_commits_still_to_come(shop):
    tree = started(shop, "billing")
    for terminal, path in (tree, OWN), (tree, OTHER), (shop, OWN):
        terminal.write(path, f"{terminal.root}\n")
        terminal.commit_all()
    tip = tree.git("rev-parse", "HEAD")
    assert tree.run("git", "rebase", "main").returncode
    shop.ok("remit", "worktree", "drop", "billing", "--force")
    assert_gone(shop, tree)
    assert shop.git("for-each-ref", "--contains", tip, "refs/remit/dropped")


def test_commits_outlive_a_folder_that_was_deleted_by_hand(shop):
    tree = started(shop, "billing")
    tree.write(OWN)
    tree.commit_all()
    tip = tree.git("rev-parse", "HEAD")
    shutil.rmtree(tree.root)
    for verb in "start", "finish", "drop":
        assert "remit worktree drop billing" in shop.remit("worktree", verb, "billing").stderr
    shop.ok("remit", "worktree", "drop", "billing", "--force")
    assert shop.git("for-each-ref", "--format=%(objectname)", "refs/remit/dropped") == tip


def test_a_nested_repository_and_an_edited_env_file_are_not_lost(shop):
    shop.write(".gitignore", ".env\n")
    shop.write(".worktreeinclude", ".env\n")
    shop.commit_all()
    shop.write(".env", "KEY=1\n")
    tree = started(shop, "billing")
    tree.write(".env", "KEY=2\n")
    tree.ok("bash", "-c", "git init -q lib && git -C lib commit -q --allow-empty -m Only")
    assert "nowhere else" in shop.remit("worktree", "drop", "billing", "--force").stderr
    shutil.rmtree(tree.root / "lib")
    shop.ok("remit", "worktree", "drop", "billing")
    assert [it.read_text() for it in shop.root.glob(".agent-work/kept/*/.env")] == ["KEY=2\n"]
