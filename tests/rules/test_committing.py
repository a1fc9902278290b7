import pytest

from remit.commits import session_environment
from remit.identity import from_environment
from remit.sessions import authors
from tests.rules.helpers import refusal_of, suggestion


@pytest.mark.parametrize(
    "change",
    [
        "echo x > src/orders/new.py && git add src/orders/new.py",
        "echo x > src/orders/api.py && git add src/orders/api.py",
        "chmod +x src/orders/api.py && git add src/orders/api.py",
        "git rm -q src/orders/api.py",
        "git mv src/orders/model.py src/billing/model.py",
        "git mv src/billing/fees.py src/orders/fees.py",
    ],
)
def test_every_kind_of_foreign_change_is_refused(shop, change):
    shop.ok("sh", "-c", change)
    result = shop.session("billing").run("check-staged", cwd="src/billing")
    assert result.returncode == 2
    assert "belongs to orders (src/orders/" in result.stderr


def test_the_suggested_commit_leaves_a_peers_files_staged(shop):
    shop.write("src/billing/api.py")
    shop.write("src/orders/api.py")
    shop.git("add", "src")
    billing = shop.session("billing")
    assert billing.sh(suggestion(billing.run("check-staged").stderr)).returncode == 0
    assert shop.committed() == ["src/billing/api.py"]
    assert shop.repo.git.staged_paths() == ["src/orders/api.py"]


def test_what_a_merge_brings_in_is_not_the_authors(shop):
    shop.git("switch", "-qc", "side")
    shop.write("src/orders/api.py")
    shop.commit_all()
    shop.git("switch", "-q", "main")
    shop.git("merge", "--no-ff", "--no-commit", "side")
    assert shop.session("billing").run("check-staged").returncode == 0
    shop.write("src/orders/model.py")
    shop.git("add", "src")
    assert "(src/orders/model.py)" in shop.session("billing").run("check-staged").stderr


def test_a_person_is_only_warned(shop):
    shop.write("src/orders/api.py")
    shop.git("add", "src")
    result = shop.run("check-staged")
    assert result.returncode == 0
    assert "belong to orders (src/orders/api.py)" in result.stderr


@pytest.mark.parametrize(("line", "reason"), [("*.css", "overlap"), ("a[", "styles.allow:1")])
def test_a_person_cannot_commit_a_broken_partition(shop, line, reason):
    shop.write("ownership/styles.allow", line)
    shop.git("add", "ownership")
    shop.write("ownership/styles.allow", "/styles/\n")
    result = shop.run("check-staged")
    assert (result.returncode, reason in result.stderr) == (2, True)
    shop.git("add", "ownership")
    assert shop.run("check-staged").returncode == 0


def test_a_broken_allowlist_on_disk_stops_only_sessions(shop):
    shop.write("ownership/orders.allow", "a[\n")
    shop.write("src/billing/api.py")
    shop.git("add", "src")
    assert shop.session("billing").run("check-staged").returncode == 2
    assert shop.run("check-staged").returncode == 0


@pytest.fixture
def both_staged(shop):
    shop.write("src/billing/api.py")
    shop.write("src/orders/api.py")
    shop.git("add", "src")
    return shop.session("billing")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("git add src/billing && git commit -m 'Add fees'", "'Add fees'"),
        ("git commit -F - <<E\nFees\nE", "Fees"),
        ("git commit -i src/billing -m Fees", "Fees"),
        ("git commit -am Fees", "Fees"),
        ('git commit -m "$(./describe)"', "MESSAGE"),
    ],
)
def test_a_commit_that_would_sweep_is_given_the_command_that_works(both_staged, command, message):
    assert suggestion(refusal_of(both_staged, command)) == f"remit commit -m {message}"


def test_the_shim_is_trusted_only_where_it_is_reached(both_staged):
    routed = both_staged.with_env(**session_environment(both_staged.repo, both_staged.env))
    assert refusal_of(routed, "git commit -m x") is None
    for git in ("/usr/bin/git", "PATH=/usr/bin git", "export PATH=/usr/bin:$PATH; git"):
        assert "belongs to orders" in refusal_of(routed, f"{git} commit -m x")


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("git commit -m x", True),
        ("git update-ref HEAD $(git commit-tree -p @ -m x @^{tree})", True),
        ("git branch new $(git commit-tree -p @ -m x @^{tree})", True),
        ("GIT_INDEX_FILE=/tmp/mine git commit -m x", True),
        ("git commit -m x src/billing/api.py", False),
        ("git update-ref refs/heads/new HEAD", False),
    ],
)
def test_without_git_hooks_a_commit_must_name_its_paths(shop, command, refused):
    billing = shop.session("billing")
    assert refusal_of(billing, command) is None
    refusal = refusal_of(billing.with_env(GEMINI_CLI="1"), command)
    assert ("hooks do not run" in refusal) if refused else refusal is None


def test_a_lone_unnamed_session_commits_without_git_hooks(shop):
    assert refusal_of(shop.with_env(GEMINI_CLI="1", CODEX_SESSION_ID="1"), "git commit") is None


def test_an_amendment_goes_by_the_record_and_leaves_a_peers_files_staged(both_staged):
    billing, orders = both_staged, both_staged.session("orders")
    billing.git("commit", "--allow-empty", "--only", "-m", "Empty")
    authors.record(billing.repo, from_environment(billing.env), billing.git("rev-parse", "HEAD"))
    assert "billing made it" in refusal_of(orders, "git commit --amend --only")
    command = suggestion(refusal_of(billing, "git commit --amend --no-edit"))
    assert refusal_of(billing, command) is None
    assert billing.sh(command).returncode == 0
    assert billing.committed() == ["src/billing/api.py"]


def test_lint_staged_by_hand_is_refused_beside_a_peers_changes(shop):
    shop.write("src/billing/api.py")
    assert refusal_of(shop.session("billing"), "npx lint-staged") is None
    shop.write("src/orders/api.py")
    assert "belongs to orders" in refusal_of(shop.session("billing"), "npx lint-staged")
