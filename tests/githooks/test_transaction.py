"""What gets past the pre-commit hook is stopped where git moves the ref."""

import pytest

from remit import githooks
from remit.sessions import authors
from tests.githooks.support import OWN, PEERS, commit, hook

PLUMBING = "git update-ref HEAD $(git commit-tree -p HEAD -m x $(git write-tree))"


@pytest.fixture
def wired(shop):
    """A branch `side` and a remote are each one commit ahead, in a file that belongs to orders."""
    shop.ok(
        "sh",
        "-ec",
        f"""git clone -q . ../up; git remote add origin ../up
        (cd ../up; echo up >src/orders/model.py; git commit -qam Up)
        git switch -qc side; echo side >{PEERS}; git commit -qam Side; git switch -q main
        echo person >src/orders/new.py; git add .; git commit -qm Person""",
    )
    githooks.install(shop.repo)
    return shop


def count_python(shop):
    """Have each start of remit from a hook leave a line in ../started."""
    for script in (shop.root / ".git/hooks").iterdir():
        text = script.read_text()
        script.write_text(text.replace("remit() { ", 'remit() { echo "$stage" >>../started; '))
    return shop.write("../started", "")


@pytest.mark.parametrize(
    "script",
    [
        f"echo x >{PEERS}; git commit -anm x",
        f"echo x >{PEERS}; git add .; {PLUMBING}",
        f"git switch -q --detach; echo x >{PEERS}; git commit -anm x",
        "git commit --amend -m mine",
        "git revert --no-edit HEAD",
        "git cherry-pick side",
        "git format-patch -1 --stdout side | git am",
        f"git merge --no-commit side; echo x >{PEERS}; git commit -anm x",
    ],
)
def test_a_foreign_file_does_not_reach_a_branch(wired, script):
    before = wired.git("rev-parse", "HEAD")
    result = wired.session("billing").sh(script)
    assert result.returncode != 0
    assert "belongs to orders" in result.stderr
    assert wired.git("rev-parse", "HEAD") == before


@pytest.mark.parametrize(
    "script",
    [
        "git fetch -q && git fetch -q ../up main:copy && git branch -m copy moved",
        "git pull --no-rebase --no-edit origin main",
        "git pull --rebase origin main && git reset --hard ORIG_HEAD",
        "git pull --rebase ../up main",
        "git merge --no-commit side && git commit -m Merge",
        "git worktree add -b w ../w && cd ../w && git rebase side",
        "git branch new && git pack-refs --all && git gc -q",
        f"echo x >{OWN}; git commit -anm x && git commit --amend -m y && git revert --no-edit @",
    ],
)
def test_ordinary_work_passes(wired, script):
    result = wired.session("billing").sh(script)
    assert (result.returncode, "remit" in result.stderr) == (0, False), result.stderr


def test_a_lone_unnamed_session_notices_nothing(wired):
    script = """git commit --amend -m Again; echo x >notes; git stash -u; git stash pop
        git add notes; git commit -nm Notes; git pull --rebase origin main; git reset --hard @~"""
    wired.with_env(CLAUDE_CODE_SESSION_ID="1").ok("sh", "-ec", script)
    assert wired.git("log", "-2", "--format=%s").split() == ["Again", "Up"]


def test_a_stash_takes_only_the_callers_files(wired):
    billing = wired.session("billing")
    wired.write(OWN, "mine\n")
    wired.write(PEERS, "draft\n")
    wired.git("add", PEERS)
    assert "belongs to orders" in billing.run("git", "stash").stderr
    billing.git("stash", "push", "-m", "my work", "api.py", cwd="src/billing")
    assert wired.git("status", "--short") == f"M  {PEERS}"
    assert wired.read(PEERS) == "draft\n"


def test_python_starts_once_for_a_commit_and_never_for_a_persons_refs(wired):
    started = count_python(wired)
    wired.ok("sh", "-ec", f"echo x >{PEERS}; git stash; git cherry-pick side; git gc -q")
    wired.session("billing").ok("sh", "-ec", "git branch new; git fetch -q; git pack-refs --all")
    assert started.read_text() == ""
    assert commit(wired).returncode == 0
    assert started.read_text() == "pre-commit\n"


@pytest.mark.parametrize("how", ["git commit -m x", "git commit -nm x", PLUMBING])
def test_the_author_is_recorded_by_every_route(wired, how):
    wired.session("billing").ok("sh", "-ec", f"echo x >{OWN}; git add {OWN}; {how}")
    assert str(authors.author_of(wired.repo, wired.git("rev-parse", "HEAD"))) == "billing"
    assert authors.author_of(wired.repo, wired.git("rev-parse", "HEAD~")) is None


@pytest.mark.parametrize("folder", [".git/hooks", "../hooks"])
@pytest.mark.parametrize("session", ["billing", ""])
def test_the_users_own_hook_gets_its_input(shop, folder, session):
    hook(shop, f"{folder}/reference-transaction", '{ echo "$1"; cat; } >>../seen')
    if folder == "../hooks":
        shop.git("config", "core.hooksPath", folder)
    shop.git("branch", "one")
    expected = shop.read("../seen").replace("one", "two")
    githooks.install(shop.repo)
    shop.write("../seen", "")
    shop.session(session).git("branch", "two")
    assert shop.read("../seen") == expected


@pytest.mark.parametrize("stager", ["orders", ""])
def test_a_person_is_warned_of_a_sessions_work_but_not_of_their_own(wired, stager):
    wired.write(PEERS, "edit\n")
    wired.session(stager).git("add", PEERS)
    result = wired.run("git", "commit", "-m", "Change")
    assert (result.returncode, "belong to orders" in result.stderr) == (0, bool(stager))
