"""Commits at the same time, and commits that are killed."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit import githooks
from tests.commits.support import OTHER, OWN, PAUSE, PEERS, STAGE, assert_landed, do, paused, routed
from tests.githooks.support import hook, snapshot


@pytest.mark.parametrize("slow", [False, True])
@pytest.mark.slow
def test_six_sessions_land_twenty_commits_each(empty, slow):
    names = [f"s{number}" for number in range(6)]
    for name in names:
        empty.write(f"ownership/{name}.allow", f"/{name}\n")
    empty.commit_all()
    if slow:
        hook(empty, ".git/hooks/pre-commit", "sleep 0.2")
    else:
        githooks.install(empty.repo)
    loop = (
        "s=$REMIT_SESSION; for n in {1..20}; do echo $n > $s; git add $s; git commit -qm $s; done"
    )
    shells = [routed(empty, name) for name in names]
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda shell: shell.run("bash", "-ec", loop, timeout=900), shells)
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 6
    log = empty.git("log", "-120", "--format=%s", "--name-only").split()
    assert log[::2] == log[1::2]
    assert sorted(log[::2]) == sorted(names * 20)
    assert empty.git("status", "--short") == ""


def test_a_slow_hook_holds_up_commits_for_a_bounded_time_and_adds_not_at_all(shop):
    hook(shop, ".git/hooks/pre-commit", PAUSE)
    billing, orders = routed(shop, "billing"), routed(shop, "orders")
    do(billing, STAGE)
    with paused(billing, "git", "commit", "-m", "Slow") as slow:
        do(orders, f"echo new > {PEERS}; git add {PEERS}")
        late = orders.with_env(REMIT_COMMIT_WAIT="0.1").run("git", "commit", "-m", "Late")
        shop.write("../home/go")
        assert slow.wait() == 0
    assert late.returncode == 75
    assert "billing's commit" in late.stderr
    assert_landed(shop, OWN)


def test_a_writer_waits_for_anothers_index_lock_and_never_removes_it(billing):
    lock = billing.write(".git/index.lock", "")
    assert billing.with_env(REMIT_COMMIT_WAIT="0").sh(STAGE).returncode == 75
    assert lock.exists()
    do(billing, f"(sleep 0.5; rm .git/index.lock) & {STAGE}; git commit -m Done")
    assert_landed(billing, OWN)


# Where to stop: in a hook, or as the real git is called with these words.
STEPS = {
    "index built": ("git", "*update-index*"),
    "private index locked": ("pre-commit", "*"),
    "ref locked": ("reference-transaction", "prepared"),
    "ref moved": ("reference-transaction", "committed"),
    "git done": ("git", "rev-list*"),
    "shared index locked": ("git", "*--refresh"),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_killed_commit_loses_nothing_and_needs_no_clean_up(shop, step):
    where, words = STEPS[step]
    stop = f'case "$STOP:$*" in 1:{words}) {PAUSE} ;; esac'
    if where == "git":
        wrapper = hook(shop, "../bin/git", f'{stop}\nexec {shutil.which("git")} "$@"')
        shop = shop.with_env(PATH=f"{wrapper.parent}{os.pathsep}{shop.env['PATH']}")
    else:
        hook(shop, f".git/hooks/{where}", stop)
    do(shop, f"echo x > {PEERS}; echo x > {OTHER}; git add {PEERS} {OTHER}; echo new > {OWN}")
    billing, before = routed(shop, "billing"), snapshot(shop.root / "src")
    with paused(billing.with_env(STOP="1"), "git", "commit", "-m", "Killed", OWN):
        pass
    shop.git("fsck", "--strict")
    assert snapshot(shop.root / "src") == before
    landed = shop.git("log", "-1", "--format=%s") == "Killed"
    do(billing, "git commit -m Next")
    assert shop.committed() == [OTHER]
    assert shop.git("status", "--short") == f" M {OWN}\n" * (not landed) + f"M  {PEERS}"


def test_a_git_that_outlives_remit_keeps_its_turn(shop):
    hook(shop, ".git/hooks/pre-commit", PAUSE)
    billing = routed(shop, "billing")
    do(billing, STAGE)
    with paused(billing, "git", "commit", "-m", "Orphan") as remit:
        remit.kill()
        remit.wait()
        hasty = billing.with_env(REMIT_COMMIT_WAIT="0.1")
        assert hasty.run("git", "commit", "-m", "Early").returncode == 75
        shop.write("../home/go")
        do(billing, "git commit --allow-empty -m Next")
    assert shop.git("log", "--format=%s") == "Next\nOrphan\nStart"


def test_a_persons_commit_at_the_same_instant_is_not_reverted(shop):
    git = shutil.which("git")
    person = f"env -u GIT_INDEX_FILE {git} commit -qm Person README.md"
    wrapper = hook(shop, "../bin/git", f'[ "$3" != Race ] || {person}\nexec {git} "$@"')
    billing = routed(shop.with_env(PATH=f"{wrapper.parent}:{shop.env['PATH']}"), "billing")
    shop.write("README.md")
    assert billing.sh(f"{STAGE}; git commit -m Race").returncode == 75
    assert shop.git("log", "--format=%s") == "Person\nStart"
    assert shop.git("status", "--short") == f"M  {OWN}"
