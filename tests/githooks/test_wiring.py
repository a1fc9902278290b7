"""Installing beside the hooks that a clone already has."""

import shutil
import sys

import pytest

from remit import githooks
from remit.errors import RemitError
from tests.githooks.support import OWN, PEERS, assert_guarded, commit, hook, snapshot
from tests.scratch import Scratch

# Needs both its own name and its neighbour, as hook managers' scripts do.
BY_NAME = '. "$(dirname "$0")/library"; record "$(basename "$0")"'
LIBRARY = 'record() { echo "$1" >>"$HOME/ran"; }\n'


def hooks_in(shop, folder):
    hook(shop, f"{folder}/pre-commit", BY_NAME)
    shop.write(f"{folder}/library", LIBRARY)


def default(shop):
    hooks_in(shop, ".git/hooks")


def linked_hook(shop):
    hook(shop, "scripts/check", BY_NAME)
    shop.write(".git/hooks/library", LIBRARY)
    (shop.root / ".git/hooks/pre-commit").symlink_to("../../scripts/check")


def without_shebang(shop):
    default(shop)
    shop.write(".git/hooks/pre-commit", BY_NAME)


def linked_folder(shop):
    hooks_in(shop, "../shared")
    shutil.rmtree(shop.root / ".git/hooks")
    (shop.root / ".git/hooks").symlink_to("../../shared")


def tracked_folder(shop):
    hooks_in(shop, "git hooks")
    shop.commit_all()
    shop.git("config", "core.hooksPath", "git hooks")


def global_folder(shop):
    hooks_in(shop, "../home/it's hooks")
    shop.git("config", "--global", "core.hooksPath", "~/it's hooks")


LAYOUTS = [default, linked_hook, without_shebang, linked_folder, tracked_folder, global_folder]


def outside_git(shop):
    everything = snapshot(shop.root.parent)
    return {name: entry for name, entry in everything.items() if not name.startswith("repo/.git")}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_existing_hooks_still_run(shop, layout):
    layout(shop)
    before = outside_git(shop)
    githooks.install(shop.repo)
    assert outside_git(shop) == before
    assert_guarded(shop)
    assert shop.read("../home/ran") == "pre-commit\n"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_install_is_idempotent_and_uninstall_puts_everything_back(shop, layout):
    layout(shop)
    before = snapshot(shop.root.parent)
    lines = githooks.install(shop.repo)
    installed = snapshot(shop.root.parent)
    assert githooks.install(shop.repo) == lines
    assert snapshot(shop.root.parent) == installed
    assert githooks.uninstall(shop.repo) == ["git hooks: removed"]
    assert snapshot(shop.root.parent) == before
    assert githooks.uninstall(shop.repo) == []


@pytest.mark.parametrize(
    "change",
    [f"git rm -q {PEERS}", f"git mv {PEERS} src/billing/taken.py", "git add README.md"],
)
def test_a_foreign_change_is_refused_to_a_session_only(shop, change):
    githooks.install(shop.repo)
    shop.write("README.md")
    shop.ok("sh", "-c", change)
    assert shop.session("billing").run("git", "commit", "-m", "Take").returncode == 1
    shop.git("commit", "-m", "Take")


def test_the_first_commit_of_a_repository_is_masked_and_guarded(empty):
    hook(empty, ".git/hooks/pre-commit", "# may git stash\ntouch ../ran")
    githooks.install(empty.repo)
    assert commit(empty, session=None).returncode == 0
    assert (empty.root / "../ran").exists()


def test_a_hook_that_is_not_executable_stays_off(shop):
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    githooks.install(shop.repo)
    assert_guarded(shop)


def test_what_a_plain_hook_stages_is_judged_too(shop):
    hook(shop, ".git/hooks/pre-commit", "git add -u")
    githooks.install(shop.repo)
    shop.write(PEERS)
    result = commit(shop)
    assert result.returncode == 1
    assert PEERS in result.stderr


@pytest.mark.parametrize("folder", [".git/hooks", "hooks"])
@pytest.mark.parametrize("remark", ["", "# may git stash"])
def test_input_arguments_and_status_pass_through(shop, folder, remark):
    hook(shop, f"{folder}/pre-push", f'{remark}\nprintf "%s|" "$@" "$(cat)"; exit 7')
    if folder == "hooks":
        shop.git("config", "core.hooksPath", folder)
    githooks.install(shop.repo)
    wired = shop.git("rev-parse", "--git-path", "hooks/pre-push")
    result = shop.run(wired, "a b", "", stdin="one\ntwo\n")
    assert (result.returncode, result.stdout) == (7, "a b||one\ntwo|")


@pytest.mark.parametrize("layout", [default, tracked_folder])
def test_linked_worktrees_and_awkward_paths(shop, layout):
    awkward = Scratch(shop.root.rename(shop.root.with_name('it\'s a "[$x]" @git@')), shop.env)
    layout(awkward)
    awkward.write("prek.toml", "")
    awkward.git("worktree", "add", "-qd", "../linked tree")
    linked = Scratch(shop.root.with_name("linked tree"), shop.env)
    githooks.install(linked.repo)
    assert_guarded(awkward)
    assert commit(linked).returncode == 0
    assert githooks.is_installed(linked.repo)
    assert awkward.read("../home/ran") == "pre-commit\n" * 2


def test_a_moved_repository_keeps_its_own_hooks(shop):
    tracked_folder(shop)
    githooks.install(shop.repo)
    moved = Scratch(shop.root.rename(shop.root.with_name("moved")), shop.env)
    assert commit(moved).returncode == 0
    assert moved.read("../home/ran") == "pre-commit\n"
    githooks.install(moved.repo)
    assert_guarded(moved)


def test_no_success_for_hooks_that_git_will_not_run(shop):
    shop.git("config", "extensions.worktreeConfig", "true")
    shop.git("config", "--worktree", "core.hooksPath", "elsewhere")
    before = snapshot(shop.root)
    with pytest.raises(RemitError, match=r"will not run.*elsewhere"):
        githooks.install(shop.repo)
    assert snapshot(shop.root) == before


def test_hooks_written_after_install_are_kept(shop):
    githooks.install(shop.repo)
    hook(shop, ".git/hooks/pre-commit", "echo written >>../ran")
    assert_guarded(shop)
    shop.ok("sh", "-c", "echo 'echo appended >>../ran' >>.git/hooks/pre-commit")
    assert commit(shop).returncode == 0
    githooks.uninstall(shop.repo)
    assert commit(shop).returncode == 0
    assert shop.read("../ran").split() == ["written", *["written", "appended"] * 2]


def test_without_python_a_session_is_stopped_and_a_person_warned(shop, monkeypatch):
    default(shop)
    monkeypatch.setattr(sys, "executable", str(shop.root / "deleted/python"))
    githooks.install(shop.repo)
    for agent in shop.session("billing"), shop.with_env(CLAUDECODE="1"):
        stopped = commit(agent, session=None)
        assert stopped.returncode == 1
        assert "remit init" in stopped.stderr
    warned = commit(shop, session=None)
    assert warned.returncode == 0
    assert "remit init" in warned.stderr
    assert shop.read("../home/ran") == "pre-commit\n"


@pytest.mark.parametrize("layout", [default, tracked_folder])
def test_only_a_commit_starts_python(shop, layout, monkeypatch):
    layout(shop)
    monkeypatch.setattr(sys, "executable", str(hook(shop, "../python", 'echo "$*" >>../started')))
    githooks.install(shop.repo)
    shop.write(OWN)
    shop.ok("sh", "-c", "git add src && git reset -q && git switch -qc topic && git stash -q")
    assert not (shop.root / "../started").exists()
    commit(shop, session="")
    actions = [line.split(".calls ")[1].split()[1] for line in shop.read("../started").splitlines()]
    assert actions == ["prepare", "plain"]
