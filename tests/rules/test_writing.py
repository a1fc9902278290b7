import shutil

import pytest

from remit import guard
from tests.rules.helpers import refusal_of, refusal_of_write, suggestion
from tests.scratch import Scratch


@pytest.fixture
def billing(shop):
    (shop.root / "src/billing/link").symlink_to("../orders")
    (shop.root / "src/billing/dangling.py").symlink_to("../orders/new.py")
    (shop.root / "src/orders/link").symlink_to("../billing")
    (shop.root.parent / "alias").symlink_to(shop.root)
    return shop.session("billing")


@pytest.mark.parametrize(
    ("cwd", "path"),
    [
        (".", "src/billing/api.py"),
        (".", "src/billing/not/yet/there.py"),
        (".", "src/billing/line\nbreak.py"),
        (".", "src/orders/../billing/api.py"),
        (".", "src/orders/link/api.py"),
        ("src/orders", "../billing/api.py"),
        ("../alias", "src/billing/api.py"),
        (".", "build/out.txt"),
        (".", "../elsewhere.txt"),
        (".", "/dev/null"),
        (".", ".git/MY_MESSAGE"),
    ],
)
def test_allowed(billing, cwd, path):
    assert refusal_of_write(billing, path, cwd) is None


@pytest.mark.parametrize(
    ("cwd", "path", "reason"),
    [
        (".", "src/orders/api.py", "src/orders/api.py belongs to orders"),
        (".", "src/billing/../orders/new.py", "src/orders/new.py belongs to orders"),
        (".", "src/billing/link/api.py", "src/orders/api.py belongs to orders"),
        (".", "src/billing/link/../core/types.py", "src/core/types.py is outside your remit"),
        (".", "src/billing/dangling.py", "src/orders/new.py belongs to orders"),
        ("src/orders", "api.py", "src/orders/api.py belongs to orders"),
        ("../alias/src", "orders/api.py", "src/orders/api.py belongs to orders"),
        ("..", "alias/src/orders/api.py", "belongs to orders"),
        (".", "src/orders/build/out.txt", "belongs to orders"),
        (".", "src/orders/\x1b[2J.py", "src/orders/\\x1b[2J.py belongs"),
        (".", "src/billing-old/api.py", "outside your remit"),
        (".", ":colon", "outside your remit"),
    ],
)
def test_refused(billing, cwd, path, reason):
    assert reason in refusal_of_write(billing, path, cwd)


@pytest.mark.parametrize(
    "path",
    [
        "ownership/billing.allow",
        "ownership/new.allow",
        ".claude/settings.local.json",
        "src/billing/.claude/settings.json",
        ".git/hooks/pre-commit",
        ".git/config",
        ".git/remit/installed.json",
        ".agent-work/.run-lock",
        ".agent-work/.run-lock-database",
        "../home/.claude/settings.json",
        "../home/.gitconfig",
    ],
)
def test_no_allowlist_opens_the_guard(billing, path):
    billing.write("ownership/billing.allow", "*\n!/src/orders/\n")
    assert refusal_of_write(billing, "anything/else.txt") is None
    assert "o session may change it" in refusal_of_write(billing, path)


def test_the_suggested_assignment_lets_the_write_through(shop, billing):
    path = "docs/it's [new]/$(a).md"
    command = suggestion(refusal_of_write(billing, path))
    assert shop.sh(command, cwd="src").returncode == 0
    assert refusal_of_write(billing, path) is None


def test_a_tracked_file_is_not_ignored(shop, billing):
    shop.write("build/keep.txt")
    shop.git("add", "-f", "build/keep.txt")
    assert "outside your remit" in refusal_of_write(billing, "build/keep.txt")


def test_neither_side_writes_in_an_overlap(shop):
    shop.write("ownership/styles.allow", "*.css\n")
    for name in "billing", "styles":
        refusal = refusal_of_write(shop.session(name), "src/billing/a.css")
        assert "claimed by both billing and styles" in refusal
    assert refusal_of_write(shop.session("billing"), "src/billing/a.py") is None
    assert refusal_of_write(shop.session("styles"), "a.css") is None


def test_an_unnamed_session_writes_what_nobody_owns(shop):
    unnamed = shop.with_env(CLAUDE_CODE_SESSION_ID="billing")
    assert refusal_of_write(unnamed, "README.md") is None
    assert "belongs to billing" in refusal_of_write(unnamed, "src/billing/api.py")


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({"REMIT_SESSION": "ghost"}, "no ownership/ghost.allow"),
        ({"CLAUDECODE": "1"}, "No session can be identified"),
        ({}, "No session can be identified"),
    ],
)
def test_without_a_remit_nothing_is_written(shop, env, reason):
    for path in "README.md", "build/out.txt":
        assert reason in refusal_of_write(shop.with_env(**env), path)


def test_deleting_every_allowlist_does_not_open_the_tree(billing):
    billing.ok("remit", "init")
    shutil.rmtree(billing.root / "ownership")
    assert "no ownership/billing.allow" in refusal_of_write(billing, "src/orders/api.py")


def test_another_repository_applies_its_own_allowlists(billing):
    other = Scratch.create(billing.root.parent / "other", billing.env)
    assert refusal_of_write(billing, other.root / "lib/a.py") is None
    assert refusal_of_write(billing, "lib/a.py", cwd="../other") is None
    other.write("ownership/tools.allow", "/lib/\n")
    refusal = refusal_of_write(billing, other.root / "lib/a.py")
    assert f"{other.root}/lib/a.py belongs to tools" in refusal


def test_a_nested_repository_belongs_to_the_owner_of_its_folder(billing):
    for folder in "src/orders/lib", "src/billing/lib", "build/lib", "vendor/lib":
        Scratch.create(billing.root / folder, billing.env).write(".gitignore", "out/\n")
    assert "belongs to orders" in refusal_of_write(billing, "src/orders/lib/a.py")
    assert "outside your remit" in refusal_of_write(billing, "vendor/lib/a.py")
    for path in "src/billing/lib/a.py", "build/lib/a.py", "vendor/lib/out/a":
        assert refusal_of_write(billing, path) is None


def test_letter_case_counts_only_where_the_file_system_says_so(shop):
    unnamed = shop.with_env(CLAUDE_CODE_SESSION_ID="1")
    shop.write("ownership/menu.allow", "/Café/\n")
    if not shop.repo.folds_case:
        assert refusal_of_write(unnamed, "SRC/Orders/api.py") is None
        # Remit tells such a file system by finding `.git` under another spelling.
        (shop.root / ".GIT").symlink_to(".git")
    assert "belongs to orders" in refusal_of_write(unnamed, "SRC/Orders/api.py")
    assert "belongs to menu" in refusal_of_write(unnamed, "cafe\u0301/new.txt")
    assert "part of the guard" in refusal_of_write(unnamed, "Ownership/menu.allow")
    assert refusal_of_write(shop.session("billing"), "src/BILLING/api.py") is None


def test_a_broken_allowlist_stops_writes_but_not_reading(billing):
    billing.write("ownership/orders.allow", "# orders\n/app/[[...x]]/\n")
    assert "ownership/orders.allow:2" in refusal_of_write(billing, "src/billing/api.py")
    assert "ownership/orders.allow:2" in refusal_of(billing, "echo x > src/billing/api.py")
    for command in "cat README.md | head", "cd src", "remit check", "ls > /dev/null":
        assert refusal_of(billing, command) is None


def test_a_fault_in_the_reader_stops_all_but_plain_reading(billing, monkeypatch):
    monkeypatch.setattr(guard, "effects_of", lambda *_: 1 / 0)
    for command in "touch a", "cat a > b", "ls; rm a", "ls\nrm a", "ls $(rm a)", "ls && rm a":
        assert "ZeroDivisionError" in refusal_of(billing, command)
    assert refusal_of(billing, "cd src && grep -rn 'old' . | head -5") is None
