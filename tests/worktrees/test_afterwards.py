"""What a finish or a drop leaves behind."""

import shutil

from tests.gate import support as gates
from tests.rules.helpers import refusal_of_write
from tests.worktrees.support import OTHER, OWN, finish, started


def test_a_required_gate_runs_once_and_at_the_landing(shop):
    gates.configure(shop, required=True)
    tree = started(shop, "billing")
    tree.write(OWN)
    tree.git("commit", "-am", "By git")
    tree.write(OTHER)
    result = finish(tree)
    assert "landed 2 commits" in result.stdout, result.stderr
    assert result.stderr.startswith("remit: checking")
    assert len(gates.noted(shop)) == 1


def test_a_session_that_finishes_from_inside_can_go_on(shop):
    tree = started(shop, "billing")
    script = f"echo new > {OWN}; remit worktree finish; remit status; git log -1 --format=%s"
    assert "Land billing's" in shop.ok("remit", "run", "billing", "--", "sh", "-ec", script)
    assert "has been finished" in refusal_of_write(shop.session("billing"), tree.root / OWN)
    assert refusal_of_write(started(shop, "billing"), tree.root / OWN) is None


def test_a_branch_that_is_older_than_its_worktree_stays(shop):
    shop.ok("env", "GIT_COMMITTER_DATE=2020-01-01T00:00:00", "git", "branch", "develop")
    shop.git("worktree", "add", "../other", "develop")
    shop.ok("remit", "worktree", "drop", "other")
    assert shop.git("branch", "--format=%(refname:short)").split() == ["develop", "main"]


def test_an_ignored_worktree_within_is_not_deleted(shop):
    tree = started(shop, "billing")
    shop.git("worktree", "add", "--detach", str(tree.root / ".agent-work/inner"))
    tree.write(".agent-work/inner/draft", "mine")
    assert "lies inside it" in shop.remit("worktree", "drop", "billing", "--force").stderr
    assert tree.read(".agent-work/inner/draft") == "mine"


def test_doctor_finds_a_deleted_worktree_and_a_stale_line(shop):
    shutil.rmtree(started(shop, "billing").root)
    shop.git("mv", "src/orders", "src/sales")
    shop.commit_all()
    report = shop.remit("doctor").stdout
    assert "remit worktree drop billing --force" in report
    assert "remit check --fix" in report
