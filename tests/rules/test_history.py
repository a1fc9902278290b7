"""Git commands, judged by the files and refs that they would really touch."""

import pytest

from tests.conftest import stock_shop
from tests.rules.helpers import lines, refusal_of, suggestion
from tests.scratch import Scratch, clean_environment

PATCH = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-old = 1\n+new = 1\n"


def with_history(scratch):
    """`fees` and `other` are a commit ahead, by billing and orders. HEAD is orders' commit."""
    for branch, path in ("fees", "billing/fees"), ("other", "orders/model"):
        scratch.git("switch", "-qc", branch, "main")
        scratch.write(f"src/{path}.py", "branch = 1\n")
        scratch.commit_all()
    scratch.git("switch", "-q", "main")
    scratch.write("src/orders/new.py")
    scratch.commit_all()
    scratch.git("branch", "billing/work")
    scratch.git("update-ref", "refs/remotes/origin/published", "other")
    return scratch


def with_unfinished_work(scratch):
    """Stash entry 0 is billing's and 1 is orders'. Each also has changes in the tree."""
    for path in "src/orders/idea.py", "src/billing/idea.py":
        scratch.write(path)
        scratch.git("stash", "-qu")
    for owner in "billing", "orders":
        scratch.write(f"src/{owner}/staged.py")
        scratch.git("add", f"src/{owner}/staged.py")
        for path in "api.py", "draft.py", "deep/note.txt", "__pycache__/api.pyc":
            scratch.write(f"src/{owner}/{path}", "unsaved = 1\n")
        (scratch.root.parent / f"{owner}.patch").write_text(PATCH.format(f"src/{owner}/api.py"))
    return scratch


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    base = tmp_path_factory.mktemp("history")
    scratch = Scratch.create(base / "repo", clean_environment(base / "home"))
    return with_unfinished_work(with_history(stock_shop(scratch))).session("billing")


REFUSED = """
    git rm src/orders/model.py
    git rm -r --cached .
    git mv src/orders/model.py src/billing/
    git mv src/billing/fees.py src/orders
    git mv src lib
    git restore .
    git restore -SW src
    git restore --staged .
    git restore -s other src/orders/model.py
    git restore -p
    git checkout .
    git checkout src/orders/api.py
    git checkout other -- '*model.py'
    git checkout other src
    git checkout -f
    git checkout -f main
    git checkout --ours .
    git checkout other
    git checkout published
    git checkout -
    git checkout -b fix
    git checkout --detach
    git checkout $(unknown)
    git switch -c fix
    git switch --discard-changes main
    git reset
    git reset --hard
    git reset --merge
    git reset --soft HEAD~1
    git reset HEAD src/orders
    git clean -f
    git clean -fdx
    git clean -fd -e draft.py
    git clean -fX -e '*.txt' src
    git -c clean.requireForce=false clean
    git stash
    git stash save src/billing
    git stash --staged
    git stash push -m src/billing
    git stash -u -- src/orders/draft.py
    git stash pop 1
    git stash drop stash@{1}
    git stash drop && git stash drop
    git stash clear
    git stash branch fix
    git apply ../orders.patch
    git apply --check --apply <../orders.patch
    git apply -p3 --directory=src/orders ../billing.patch
    git diff | git apply -R
    git show other >../p; git apply ../p
    git stash -- src/billing/fees.py; git stash drop 1
    git fetch && git checkout fetched
    git diff --name-only | xargs git restore --
    git checkout $(git ls-files -m)
    git am ../orders.patch
    git revert HEAD
    git cherry-pick -x other
    git cherry-pick fees main..other
    git commit --amend --no-edit
    git merge other
    git rebase other
    git pull --rebase --autostash
    git bisect start HEAD HEAD~1
    git branch -D other
    git branch -f other HEAD
    git branch -m renamed
    git branch -M billing/work other
    git push -f
    git push --force-with-lease origin HEAD:other
    git push origin +main
    git push origin :other
    git push origin --delete other
    git push --mirror
    git branch published && git push -f origin published
    git fetch origin +main:other
    git worktree add -B other ../tree
    git worktree add ../tree && cd ../tree && git branch -D other
    git sparse-checkout set src/billing
    git filter-branch --tree-filter true
    git diff --output=src/orders/api.py
    git archive -o src/orders/x.tar HEAD
    git config -f src/orders/api.py a.b c
    gh pr checkout 7
    git update-index --assume-unchanged src/orders/api.py
    git read-tree --reset -u HEAD
    git checkout-index -af
    git update-ref HEAD HEAD~1
    git update-ref -d refs/heads/other
    git update-ref -d refs/stash
    git symbolic-ref HEAD refs/heads/other
    git merge-file src/orders/api.py a b
"""
ALLOWED = """
    git rm -rf src/billing
    git rm -n src/orders/api.py
    git mv src/billing/fees.py src/billing/deep
    git restore src/billing
    git restore --staged --source other src/billing/api.py
    git checkout src/billing/api.py
    git checkout fees src/billing/fees.py
    git checkout --theirs -- src/billing
    git checkout
    git checkout main
    git switch main
    git switch -h
    git reset --soft HEAD
    git reset --soft main
    git reset src/billing/staged.py
    git reset -q HEAD -- src/billing
    git clean -nfd
    git clean -d
    git clean -fdx src/billing
    git clean -fdX
    git clean -fd -e orders
    git clean -f -e draft.py
    cd src/billing && git clean -fd
    git stash push -um wip src/billing
    git stash -- src/billing && git stash pop && git stash pop
    git stash pop
    git stash list; git stash show -p 1; git stash create
    git apply ../billing.patch
    git apply --check ../orders.patch
    git apply --exclude='src/orders/*' ../orders.patch
    git diff src/billing | git apply -R
    git show fees | git apply
    git checkout src/billing/misspelt.py
    git checkout $(git ls-files -m src/billing)
    git cherry-pick fees
    git cherry-pick --abort; git merge --abort; git rebase --abort; git bisect reset
    git commit -m fee src/billing && git commit --amend -om fees && git revert HEAD
    git merge billing/work
    git branch; git branch -avv; git branch --contains other; git branch --list 'o*'
    git branch new && git push -f origin new && git branch -D new
    git branch -D billing/work absent
    git branch -rd origin/published
    git push; git push -u origin HEAD; git push -nf
    git push -f origin HEAD:billing/work
    git fetch -f origin; git fetch origin main:other
    git worktree add -b fix ../tree && cd ../tree && git reset --hard other && git push -f
    git sparse-checkout list; git submodule update --init; git submodule foreach git clean -fd
    git diff --output=src/billing/x.patch
    gh pr view 7; gh pr checkout --help
    git update-index --refresh; git update-index --chmod=+x src/billing/api.py
    GIT_INDEX_FILE=/tmp/index git read-tree other
    git symbolic-ref --short HEAD; git merge-file -p src/orders/api.py a b
    git init new && cd new && git commit -n --amend && git reset --hard && git clean -fd
"""
MOVES = ["git switch other", "git pull", "git rebase other", "git reset --hard HEAD~1"]


@pytest.mark.parametrize("command", lines(REFUSED))
def test_what_would_touch_a_peers_work_is_refused(busy, command):
    refusal = refusal_of(busy, command)
    assert refusal
    assert " would " in refusal
    assert "git stash" not in refusal.partition("\n")[2]


@pytest.mark.parametrize("command", lines(ALLOWED))
def test_the_rest_passes(busy, command):
    assert refusal_of(busy, command) is None


@pytest.mark.parametrize(
    "command",
    [
        "git restore .",
        "git reset --hard",
        "git reset",
        "git clean -fdx",
        "git checkout fees -- .",
        "git rm -rf src",
        "git stash",
        "git switch other",
        "git checkout published",
        "git checkout -b fix",
        "git branch -D other",
    ],
)
def test_a_suggestion_passes_and_works_and_spares_the_peer(shop, command):
    billing = with_unfinished_work(with_history(shop)).session("billing")
    peers_work = "git status -s src/orders; git diff HEAD -- src/orders; cat src/orders/draft.py"
    before = shop.sh(peers_work).stdout
    # Keeping a peer's staged files out of a commit is the job of the commit hook.
    suggested = suggestion(refusal_of(billing, command))
    assert refusal_of(billing, suggested) is None
    shop.ok("bash", "-c", suggested.partition(" && git commit")[0])
    assert shop.sh(peers_work).stdout == before


@pytest.mark.parametrize("caller", [{"REMIT_SESSION": "billing"}, {"CODEX_SESSION_ID": "one"}])
def test_the_branch_may_move_until_a_peer_is_at_work(shop, caller):
    session = with_history(shop).with_env(**caller)
    assert [refusal_of(session, command) for command in MOVES] == [None] * len(MOVES)
    refusal_of(shop.session("orders"), "ls")
    assert all("orders is at work" in refusal_of(session, command) for command in MOVES)


def test_an_unnamed_session_alone_notices_nothing(shop):
    lone = with_history(shop).with_env(CODEX_SESSION_ID="one")
    shop.write("README.md")
    command = "git stash; git commit --amend; git reset --hard; git push -f; git branch -D other"
    assert refusal_of(lone, command) is None


def test_a_session_may_amend_its_own_commit_and_delete_the_branch_that_it_made(shop):
    billing, orders = with_history(shop).session("billing"), shop.session("orders")
    assert refusal_of(orders, "git commit --amend") is None
    assert refusal_of(billing, "git branch idea") is None
    shop.git("branch", "idea")
    assert refusal_of(billing, "git branch -D idea") is None
    assert "idea, which is not yours" in refusal_of(orders, "git branch -D idea")


def test_a_stash_of_own_files_comes_back_while_a_peer_has_staged_work(shop):
    with_unfinished_work(shop).git("stash", "--", "src/billing/api.py")
    assert refusal_of(shop.session("billing"), "git stash pop") is None


def test_giving_up_a_merge_drops_only_what_the_merge_brought(shop):
    billing = with_history(shop).session("billing")
    shop.git("merge", "--no-commit", "other")
    assert refusal_of(billing, "git merge --abort") is None
    shop.write("src/orders/api.py")
    shop.git("add", "src/orders/api.py")
    assert "src/orders/api.py" in refusal_of(billing, "git merge --abort")


def test_a_worktree_with_a_persons_changes_cannot_be_removed(shop):
    billing, command = shop.session("billing"), "git worktree remove --force tree"
    shop.git("worktree", "add", "-q", "../tree")
    assert refusal_of(billing, command) is None
    shop.write("../tree/src/billing/api.py")
    assert "a worktree that is not yours" in refusal_of(billing, command)


def test_a_peers_submodule_is_left_alone(shop):
    module = Scratch.create(shop.root.parent / "module", shop.env)
    module.write("file")
    module.commit_all()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "../module", "src/orders/lib")
    shop.commit_all()
    shop.write("src/orders/lib/file", "unsaved\n")
    for rest in "update -f", "deinit -f --all", "foreach 'git reset --hard'":
        assert "src/orders/lib" in refusal_of(shop.session("billing"), f"git submodule {rest}")
        assert refusal_of(shop.session("orders"), f"git submodule {rest}") is None
