"""The real pre-commit and prek, in a tree where a peer is at work."""

import pytest

from remit import githooks
from tests.githooks.support import (
    OWN,
    PEERS,
    SLOW,
    assert_guarded,
    assert_peer_undisturbed,
    assert_safe_commit,
    commit,
    configure_framework,
    hook,
)

both = pytest.mark.parametrize("tool", ["pre-commit", "prek"])


def set_up(shop, tool, script):
    configure_framework(shop, script)
    shop.ok(tool, "install")
    githooks.install(shop.repo)
    return shop.session("billing")


@both
def test_the_stock_tool_reverts_a_peers_file(shop, tool):
    configure_framework(shop, SLOW)
    shop.ok(tool, "install")
    with pytest.raises(AssertionError, match="old = 1"):
        assert_safe_commit(shop)


@both
@pytest.mark.parametrize(
    ("steps", "stage", "session"),
    [
        (["install", "init"], "pre-commit", "billing"),
        (["init", "install"], "pre-commit", ""),
        (["install", "init", "install -f"], "pre-commit", "billing"),
        (["install", "init"], "commit-msg", ""),
        (["init", "install -f"], "prepare-commit-msg", "billing"),
        (["init", "install"], "post-commit", "billing"),
    ],
)
def test_a_commit_leaves_a_writing_peer_alone(shop, tool, steps, stage, session):
    configure_framework(shop, SLOW, [stage])
    for step in steps:
        if step == "init":
            githooks.install(shop.repo)
        else:
            shop.ok(tool, *step.split(), "-t", stage)
    assert_safe_commit(shop.session(session))


@both
def test_a_push_straight_after_install_is_stopped_once_and_then_safe(shop, tool):
    configure_framework(shop, SLOW, ["pre-push"])
    shop.git("init", "-q", "--bare", "../remote")
    githooks.install(shop.repo)
    shop.ok(tool, "install", "-t", "pre-push")
    written = shop.write(PEERS, "draft\n").stat().st_mtime_ns
    push = ["git", "push", "../remote", "main"]
    assert "run your git command again" in shop.run(*push).stderr
    assert (shop.root / PEERS).stat().st_mtime_ns == written
    assert_peer_undisturbed(shop, *push)


@both
def test_hooks_see_only_the_staged_part_of_a_file(shop, tool):
    billing = set_up(shop, tool, f"cp {OWN} ../seen")
    shop.write(OWN, "staged\n")
    shop.git("add", OWN)
    shop.write(OWN, "staged\nunstaged\n")
    shop.write("src/orders/new.py")
    shop.git("add", "-N", "src/orders/new.py")
    billing.git("commit", "-m", "Part")
    assert shop.read("../seen") == "staged\n"
    assert shop.git("show", f"HEAD:{OWN}") == "staged"
    assert shop.read(OWN) == "staged\nunstaged\n"
    assert shop.git("status", "--short") == f" M {OWN}\n A src/orders/new.py"


@pytest.mark.parametrize(
    ("tool", "options"), [("pre-commit", []), ("prek", []), ("prek", ["--", OWN])]
)
def test_a_hook_may_fix_and_stage_files(shop, tool, options):
    paths = [OWN, "src/billing/fees.py", "src/billing/né w.py"]
    fix = "; ".join(f"echo fixed >'{path}'; git add '{path}'" for path in paths)
    set_up(shop, tool, fix)
    result = commit(shop, OWN, *options)
    assert result.returncode == 0, result.stderr
    assert [shop.git("show", f"HEAD:{path}") for path in paths] == ["fixed"] * 3
    assert "S " not in shop.git("ls-files", "-t")


def test_a_fix_that_is_not_staged_fails_the_commit_as_ever(shop):
    set_up(shop, "pre-commit", f"echo fixed >{OWN}")
    assert "files were modified by this hook" in commit(shop).stderr
    assert shop.read(OWN) == "fixed\n"


def test_a_hook_cannot_sweep_a_peers_work_into_the_commit(shop):
    set_up(shop, "prek", "git add -A")
    shop.write(PEERS)
    assert commit(shop).returncode == 0
    assert shop.committed() == [OWN]
    shop.write("src/orders/new.py")
    assert "src/orders/new.py" in commit(shop).stderr
    assert shop.git("diff", "--cached", "--name-only") == OWN


def test_a_hook_that_uses_another_repository_keeps_out_of_this_index(shop):
    tests = "git init -q ../other && touch ../other/x && git -C ../other add x"
    configure_framework(shop, tests, ["post-checkout"])
    shop.ok("prek", "install", "-t", "post-checkout")
    githooks.install(shop.repo)
    shop.git("switch", "-c", "topic")
    assert shop.git("ls-files", cwd="../other") == "x"
    assert shop.git("status", "--short") == ""


def test_a_sparse_checkout_is_masked_too(shop):
    billing = set_up(shop, "pre-commit", SLOW)
    shop.git("sparse-checkout", "set", "src", "ownership")
    assert_safe_commit(billing)


def test_a_framework_behind_a_hook_of_the_users_is_masked(shop):
    configure_framework(shop, SLOW)
    hook(shop, "../lint", "exec pre-commit run")
    hook(shop, ".git/hooks/pre-commit", "../lint")
    githooks.install(shop.repo)
    assert_safe_commit(shop)


def test_a_hook_that_stashes_by_hand_is_masked(shop):
    hook(shop, ".git/hooks/pre-commit", f"git stash -q --keep-index; {SLOW}; git stash pop -q")
    githooks.install(shop.repo)
    assert_safe_commit(shop)


def test_what_a_peer_stages_during_a_hook_survives_its_restaging(shop):
    peer = f"echo new >{PEERS}; env -u GIT_INDEX_FILE git add {PEERS}"
    configure_framework(shop, f"{peer}; echo fixed >{OWN}; git add {OWN}", ["post-checkout"])
    shop.ok("prek", "install", "-t", "post-checkout")
    githooks.install(shop.repo)
    shop.git("switch", "-c", "topic")
    assert shop.git("status", "--short") == f"M  {OWN}\nM  {PEERS}"


@both
@pytest.mark.parametrize("framework_first", [True, False])
def test_uninstalling_a_framework_keeps_the_guard_and_the_older_hook(shop, tool, framework_first):
    configure_framework(shop, "echo framework >>../ran")
    hook(shop, ".git/hooks/pre-commit", "echo older >>../ran")
    if framework_first:
        shop.ok(tool, "install")
    githooks.install(shop.repo)
    shop.ok(tool, "install")
    assert commit(shop).returncode == 0
    shop.ok(tool, "uninstall")
    assert_guarded(shop)
    assert shop.read("../ran").split() == ["older", "framework", "older"]


def test_prek_installed_beside_a_hooks_path(shop):
    configure_framework(shop, SLOW)
    hook(shop, "../mine/pre-commit", "touch ../ran")
    shop.git("config", "core.hooksPath", "../mine")
    githooks.install(shop.repo)
    shop.ok("prek", "install", "-f")
    assert_safe_commit(shop)
    assert (shop.root / "../ran").exists()


@both
def test_what_a_peer_stages_during_a_hook_is_not_committed(shop, tool):
    billing = set_up(shop, tool, f"env -u GIT_INDEX_FILE PATH='{shop.env['PATH']}' git add {PEERS}")
    shop.write(PEERS, "draft\n")
    shop.write(OWN)
    shop.git("add", OWN)
    assert "belongs to orders" in billing.run("git", "commit", "-m", "Fee").stderr


@both
def test_a_person_commits_a_file_that_its_owner_is_still_editing(shop, tool):
    set_up(shop, tool, f"echo third >>{PEERS}")
    shop.write(PEERS, "first\n")
    shop.git("add", PEERS)
    shop.write(PEERS, "first\nsecond\n")
    shop.git("commit", "-m", "For orders")
    assert shop.git("show", f"HEAD:{PEERS}") == "first"
    assert shop.read(PEERS) == "first\nsecond\nthird\n"
