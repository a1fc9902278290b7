"""A session's commit is still real git, and takes nothing of a peer's."""

import shutil
import subprocess
import sys

import pytest

from remit import githooks
from remit.commits import session_environment
from remit.sessions import authors
from tests.agents import Agent
from tests.commits.support import OTHER, OWN, PEERS, STAGE, assert_landed, do, routed
from tests.fence.support import FENCED, require_bubblewrap
from tests.githooks.support import configure_framework, hook
from tests.node_tools import unavailable

EDIT = f"echo new >> {OWN}"
SIGN = "-c gpg.format=ssh -c user.signingKey=$HOME/key"
NO_HOOKS = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}


@pytest.mark.parametrize(
    "script",
    [
        f"{STAGE}; echo Done | git commit -F -",
        f"{STAGE}; git commit -F <(echo Done)",
        f"{STAGE}; GIT_EDITOR='echo Done >' git commit",
        f"{STAGE}; cd /; git -C $OLDPWD/src -c a.b=c commit -m Done",
        f"{STAGE}; git -c alias.ci='commit -q' -c alias.c=ci c -m Done",
        f"{EDIT}; git -c alias.save='!git add {OWN} && git commit -m' save Done",
        f"{STAGE}; git commit -m First; {STAGE}; git commit --amend -m Done",
        f"{EDIT}; cd src; git commit -m Done billing",
        f"{EDIT}; git commit --include -m Done {OWN}",
        f"{EDIT}; echo {OWN} | git commit -m Done --pathspec-from-file=-",
        f"git rm -q {OWN}; git commit -m Done",
        f"{EDIT}; remit commit -m Done",
        f"{STAGE}; ssh-keygen -qt ed25519 -N '' -f ~/key; git {SIGN} commit -S -m Done; "
        "git cat-file commit HEAD | grep 'SSH SIGNATURE'",
    ],
)
def test_each_form_commits_only_the_sessions_file(billing, script):
    do(billing, script)
    assert_landed(billing, OWN)
    assert billing.git("log", "-1", "--format=%s") == "Done"
    assert authors.author_of(billing.repo, billing.git("rev-parse", "HEAD")).name == "billing"


def test_partial_staging_is_kept(billing):
    do(billing, f"{STAGE}; echo later >> {OWN}; git commit -m Done")
    assert billing.git("show", f"HEAD:{OWN}") == "old = 1\nnew"
    assert billing.git("status", "--short") == f" M {OWN}\nM  {PEERS}"


@pytest.mark.parametrize("arguments", ["-am x", f"-m x {PEERS}", "-m x -i src", "--amen -m x"])
def test_a_sweep_is_refused_even_without_hooks(billing, arguments):
    result = billing.with_env(**NO_HOOKS).sh(f"{STAGE}; git commit {arguments}")
    assert result.returncode == 1
    assert "remit: " in result.stderr
    assert billing.git("log", "--format=%s") == "Start"
    assert billing.git("status", "--short") == f"M  {OWN}\nM  {PEERS}"


def test_hooks_fix_restage_and_commit(billing):
    hook(billing, ".git/hooks/pre-commit", f"echo fixed > {OWN}; git add {OWN}")
    hook(billing, ".git/hooks/commit-msg", 'echo Checked > "$1"')
    again = f"echo more > {OTHER}; AGAIN=1 remit commit -m Again"
    hook(billing, ".git/hooks/post-commit", f'[ -n "$AGAIN" ] || {{ {again}; }}')
    githooks.install(billing.repo)
    do(billing, f"{STAGE}; git commit -m Done")
    assert billing.git("log", "--format=%s") == "Checked\nChecked\nStart"
    assert billing.git("show", f"HEAD~:{OWN}") == "fixed"
    assert_landed(billing, OTHER)


def test_a_framework_runs_on_the_masked_index(shop):
    configure_framework(shop, f"grep -q draft {PEERS} && git add {OWN}")
    do(shop, f"pre-commit install; remit init; echo x > {PEERS}; git add {PEERS}")
    shop.write(PEERS, "draft\n")
    do(routed(shop, "billing"), f"{STAGE}; git commit -m Done")
    assert shop.committed() == [OWN]
    assert shop.git("status", "--short") == f"MM {PEERS}"


def test_lfs_and_a_submodule(shop, billing):
    if not shutil.which("git-lfs"):
        unavailable("git-lfs is not installed")
    do(shop, "git lfs install --skip-repo; git init -q ../lib")
    do(shop, "git -C ../lib commit --allow-empty -m Lib")
    do(
        billing,
        "cd src/billing; git lfs track '*.bin'; echo big > a.bin; git clone -q ../../../lib; "
        "git add .gitattributes a.bin lib; git commit -m Add; "
        "git -C lib commit --allow-empty -m Inner; remit commit -m Bump",
    )
    assert "git-lfs" in billing.git("cat-file", "blob", "HEAD:src/billing/a.bin")
    assert_landed(billing, "src/billing/lib")


def test_an_unborn_branch(shop):
    do(shop, f"rm -rf .git; git init -q; git add {PEERS}")
    do(routed(shop, "billing"), f"{STAGE}; git commit -m First")
    assert shop.committed() == [OWN]
    assert shop.git("diff", "--cached", "--name-only") == PEERS


@pytest.mark.parametrize(
    ("start", "expected"), [("merge main", [OWN, PEERS]), ("cherry-pick main", [OWN])]
)
def test_a_conflict_is_concluded_in_a_worktree(shop, billing, start, expected):
    do(shop, f"git worktree add ../tree; git commit -m Peer; {STAGE}; git commit -m Main")
    do(
        billing,
        f"cd ../tree; echo side > {OWN}; remit commit -m Side; git {start} && exit 1; "
        f"echo both > {OWN}; git add {OWN}; git commit --no-edit",
    )
    assert shop.git("diff", "--name-only", "tree~", "tree").split() == expected
    assert shop.git("-C", "../tree", "status", "--short") == ""


def test_remit_commit_takes_new_and_deleted_files_within_its_paths(billing):
    do(billing, f"{STAGE}; rm {OTHER}; echo > 'src/billing/[n].py'")
    do(billing, f"remit commit -m Some {OTHER} 'src/billing/[n].py'")
    assert billing.committed() == ["src/billing/[n].py", OTHER]
    for path, status in (PEERS, 1), ("typo", 2), ("/", 2):
        assert billing.remit("commit", "-m", "No", path).returncode == status
    do(billing, "remit commit -m Rest .")
    assert_landed(billing, OWN)
    assert "nothing to commit" in billing.remit("commit", "-m", "None").stderr


@pytest.mark.parametrize("fenced", [False, True])
def test_remit_run_survives_a_login_shell_and_chains_bash_env(shop, billing, fenced):
    if fenced:
        require_bubblewrap()
    shop.write("../home/.bash_profile", "PATH=/usr/bin:/bin:$PATH\n")
    shop.write("../home/mine", "WORD=Mine\n")
    launch = FENCED if fenced else ("remit", "run", "billing", "--")
    script = f"{STAGE} && git commit -m $WORD"
    shop.with_env(BASH_ENV="$HOME/mine").ok(*launch, "bash", "-lc", script)
    assert_landed(shop, OWN)


def test_reading_and_other_repositories_start_no_python(billing):
    shim = billing.repo.state_dir / "bin/git"
    shim.write_text(
        shim.read_text().replace('exec "$_r_git" "$@"\nexec', 'exec "$_r_git" "$@"\nexit 9;')
    )
    do(billing, "git status; git -c alias.l=log l; git stash list; git init -q ../other")
    do(billing, "git -C ../other commit --allow-empty -m x; REMIT_SESSION= git add README.md")
    assert billing.run("git", "add", OWN).returncode == 9


@pytest.mark.parametrize("command", ["git commit -m Done", "git commit -n -m Done"])
def test_a_plain_commit_is_judged_once(billing, command):
    for script in (billing.root / ".git/hooks").iterdir():
        script.write_text(script.read_text().replace("\nremit() { ", "\nremit() { exit 9; "))
    do(billing, f"{STAGE}; {command}")
    assert_landed(billing, OWN)
    assert authors.author_of(billing.repo, billing.git("rev-parse", "HEAD")).name == "billing"
    assert not list((billing.repo.state_dir / "landing").iterdir())


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_an_approval_fits_any_kind_of_change(empty, hashes):
    do(empty, f"rm -rf .git; git init -q --object-format={hashes}")
    empty.write("ownership/billing.allow", "/src/\n")
    githooks.install(empty.repo)
    for script in (empty.root / ".git/hooks").iterdir():
        script.write_text(script.read_text().replace("\nremit() { ", "\nremit() { exit 9; "))
    for name in "a", "a.b", "b/c", "b.c", 'né\udcffw "\n':
        empty.write(f"src/{name}")
    commit = "git add src; git commit -m Done"
    change = "cd src; rm -r a b; mkdir a; touch a/x b; ln -sf b a.b; chmod +x b.c; cd .."
    do(routed(empty, "billing"), f"{commit}; {change}; {commit}")
    assert empty.git("status", "--short") == "?? ownership/"


def test_staging_imports_no_rules():
    code = "import sys, remit.commits.shim; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"remit.rules", "pathspec", "msgspec", "sqlite3"}.intersection(loaded)


@pytest.mark.parametrize("then", ["", "; git commit -n -m Inner"])
def test_what_a_hook_stages_is_judged_afresh(billing, then):
    hook(billing, ".git/hooks/pre-commit", f"git add {PEERS}{then}")
    githooks.install(billing.repo)
    assert "belongs to orders" in billing.sh(f"{STAGE}; git commit -m Done").stderr
    assert billing.git("log", "--format=%s") == "Start"


def test_with_only_a_peers_file_staged_the_owner_and_the_way_are_named(billing):
    result = billing.sh(f"{EDIT}; git commit -m Done")
    assert result.returncode == 1
    assert f"belongs to orders ({PEERS})" in result.stderr
    assert "remit commit -m" in result.stderr


def test_a_staged_file_that_is_nobodys_is_not_left_out_in_silence(billing):
    result = billing.sh(f"{STAGE}; echo > stray; git add stray; git commit -m Done")
    assert billing.committed() == [OWN]
    assert "(stray)" in result.stderr
    assert PEERS not in result.stderr


def test_a_prompt_offers_only_the_sessions_hunks(billing):
    do(billing.with_env(**NO_HOOKS), f"{EDIT}; yes | git commit -p -m Done")
    assert_landed(billing, OWN)


def test_a_peers_new_file_picked_at_a_prompt_is_taken_back(billing):
    billing.write("src/orders/draft.py")
    answers = "printf 'a\\n*\\nq\\n'"
    script = f"{STAGE}; {answers} | git commit --interactive -m Done"
    result = billing.with_env(**NO_HOOKS).sh(script)
    assert (result.returncode, billing.git("log", "--format=%s")) == (1, "Start")
    assert "belongs to orders" in result.stderr
    assert billing.git("status", "--short") == f"M  {OWN}\nM  {PEERS}\n?? src/orders/draft.py"


def test_what_an_absent_session_left_staged_is_not_taken_in_passing(shop):
    shop = shop.with_env(**session_environment(shop.repo, shop.env))
    gone, here = Agent(shop, "gone"), Agent(shop, "here")
    gone.write("left.md")
    gone.run("git add left.md")
    gone.call("SessionEnd")
    Agent(shop, "third").write("third.md")
    here.write("mine.md")
    here.run("git add mine.md && git commit -m Mine")
    assert shop.committed() == ["mine.md"]
    here.run("git add left.md && git commit -m 'Taken over'")
    assert shop.committed() == ["left.md"]


def test_remit_commit_takes_an_unheld_file_only_by_name(shop):
    agent = Agent(shop, "one")
    agent.write("held.md")
    shop.write("built.md")
    assert "built.md" in agent.terminal.remit("commit", "-m", "Held", ".").stderr
    assert shop.committed() == ["held.md"]
    agent.run("remit commit -m Built built.md")
    assert shop.committed() == ["built.md"]


def test_an_approved_commit_still_wraps_a_new_hook(billing):
    hook(billing, ".git/hooks/commit-msg", ": git stash")
    do(billing, f"{STAGE}; git commit -m Done")
    assert (billing.root / ".git/hooks.kept/commit-msg").exists()
