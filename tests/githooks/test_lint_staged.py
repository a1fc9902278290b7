"""The real lint-staged, whose answer to a failed task is `git reset --hard`."""

import json

import pytest

from remit import githooks
from remit.commits import session_environment
from tests.githooks.support import OWN, PEERS, SLOW, assert_peer_undisturbed, hook
from tests.githooks.test_managers import with_tool

LINES = "".join(f"{n}\n" for n in range(9))
FIX = 'for file; do echo fixed | cat - "$file" >../fix; cat ../fix >"$file"; done'
FAILING_COMMIT = ("sh", "-c", "! git commit -m Change")


def set_up(shop, task, husky=False, owned=True):
    """The caller's file is partly staged."""
    shop = with_tool(shop, "lint-staged")
    script = hook(shop, "../task", f"{SLOW}; {task}")
    shop.write(".lintstagedrc.json", json.dumps({"*.py": str(script)}))
    shop.write(OWN, LINES)
    if not owned:
        shop.write("ownership/billing.allow", "/elsewhere/\n")
    shop.write(".husky/pre-commit" if husky else "../unused", "lint-staged\n")
    shop.commit_all()
    if husky:
        with_tool(shop, "husky").ok("husky")
    else:
        hook(shop, ".git/hooks/pre-commit", "lint-staged")
    shop.write(OWN, f"{LINES}staged\n")
    shop.git("add", OWN)
    shop.write(OWN, f"{LINES}staged\nunstaged\n")
    return shop


def test_the_stock_tool_loses_a_peers_work(shop):
    with pytest.raises(AssertionError):
        assert_peer_undisturbed(set_up(shop, "false"), *FAILING_COMMIT)
    assert shop.read(PEERS) == "draft\n"


@pytest.mark.parametrize(
    ("task", "added", "husky"),
    [("true", "", False), (FIX, "fixed\n", False), (FIX, "fixed\n", True)],
)
def test_a_task_that_passes(shop, task, added, husky):
    billing = set_up(shop, task, husky).session("billing")
    githooks.install(shop.repo)
    assert_peer_undisturbed(billing, "git", "commit", "-m", "Change")
    assert shop.committed() == [OWN]
    assert shop.git("show", f"HEAD:{OWN}") == f"{added}{LINES}staged"
    assert shop.read(OWN).startswith(added)
    assert "unstaged\n" in shop.read(OWN)
    assert shop.git("stash", "list") == ""


@pytest.mark.parametrize(("husky", "session"), [(False, "billing"), (True, "billing"), (True, "")])
def test_a_task_that_fails_reverts_only_the_commits_files(shop, husky, session):
    committer = set_up(shop, f"{FIX}; false", husky, owned=bool(session)).session(session)
    githooks.install(shop.repo)
    if not session:  # A person may be committing a file that its owner is still editing.
        shop.write(PEERS, "staged\n")
        shop.git("add", PEERS)
    staged = shop.git("diff", "--cached")
    assert_peer_undisturbed(committer, *FAILING_COMMIT)
    assert shop.git("diff", "--cached") == staged
    assert shop.read(OWN) == f"{LINES}staged\nunstaged\n"
    assert shop.git("stash", "list") == ""


def test_a_failed_task_behind_the_shim_leaves_a_peers_staged_file(shop):
    billing = set_up(shop, f"{FIX}; false", husky=True).session("billing")
    githooks.install(shop.repo)
    shop.write(PEERS, "staged\n")
    shop.git("add", PEERS)
    staged = shop.git("diff", "--cached")
    routed = billing.with_env(**session_environment(billing.repo, billing.env))
    assert_peer_undisturbed(routed, *FAILING_COMMIT)
    assert shop.git("diff", "--cached") == staged
    assert shop.read(OWN) == f"{LINES}staged\nunstaged\n"
