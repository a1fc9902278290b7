import pytest

from tests.rules.helpers import refusal_of, suggestion
from tests.scratch import Scratch


@pytest.fixture
def billing(shop):
    shop.write("src/billing/api.py")
    shop.write("src/orders/api.py")
    shop.write("src/orders/draft.py")
    return shop.session("billing")


def test_the_refusal_names_the_files_their_owner_and_the_command(billing):
    assert refusal_of(billing, "git add -A") == (
        "remit: `git add -A` would stage 2 files that belong to orders "
        "(src/orders/api.py, src/orders/draft.py).\n"
        "Stage your own: git add src/billing/api.py"
    )


BLANKETS = [
    "git add -A",
    "git add .",
    "git add ./",
    "git add -u",
    "git add :/",
    "git add ':(top)'",
    "git add '*'",
    "git add *",
    "git add src",
    "git add ':!README.md'",
    "git commit -am fee",
    "git -C src add .",
    "cd src/billing && git add -A",
    "cd src/billing && git add ..",
    'git add "$PWD"',
]


@pytest.mark.parametrize(
    "command",
    [
        *BLANKETS,
        "git add '*.py'",
        "git add 'src/*/api.py'",
        "git add ':(icase)SRC/ORDERS'",
        "git add src/orders",
        "git add src/orders/model.py",
        "git add src/orders/not-there-yet.py",
        "git add src/billing/api.py src/billing/../orders/api.py",
        "git commit -m fee -- src/orders/api.py",
    ],
)
def test_staging_a_peers_files_is_refused(billing, command):
    assert "to orders" in refusal_of(billing, command)


@pytest.mark.parametrize("command", BLANKETS)
def test_blanket_staging_is_refused_while_peers_are_clean(shop, command):
    shop.write("src/billing/api.py")
    assert refusal_of(shop.session("billing"), command)


@pytest.mark.parametrize(
    "command",
    [
        "git add src/billing/api.py",
        "git add src/billing/not-there-yet.py",
        "git add -A src/billing",
        "git add -u src/billing/",
        "git add 'src/billing/*.py'",
        "git add :/src/billing",
        "git add '*billing*'",
        "git add src/core",
        "cd src/billing && git add .",
        "git add src/billing/api.py && git commit -m 'never git add -A'",
        "git commit -m fee -- src/billing/api.py",
        "git add --dry-run .",
    ],
)
def test_staging_ones_own_files_passes(billing, command):
    assert refusal_of(billing, command) is None


def test_a_folder_shared_by_kind_of_file_is_judged_by_what_changed(billing):
    billing.write("ownership/billing.allow", "/src/billing/\n!*.css\n")
    billing.write("ownership/styles.allow", "*.css\n!/src/orders/\n")
    assert refusal_of(billing, "git add src/billing") is None
    billing.write("src/billing/look.css")
    assert "belongs to styles" in refusal_of(billing, "git add src/billing")


def test_a_deleted_folder_is_judged_by_the_files_it_held(billing):
    billing.ok("rm", "-r", "src/billing", "src/orders")
    assert refusal_of(billing, "git add src/billing") is None
    assert "belong to orders" in refusal_of(billing, "git add src/orders")


def test_an_unnamed_session_stages_by_name_or_folder(shop):
    unnamed = shop.with_env(CLAUDE_CODE_SESSION_ID="1")
    shop.write("docs/guide.md")
    assert refusal_of(unnamed, "git add docs") is None
    assert suggestion(refusal_of(unnamed, "git add -A")) == "git add docs/guide.md"


@pytest.mark.parametrize("cwd", [".", "src/orders"])
def test_the_suggested_command_stages_exactly_the_callers_files(shop, cwd):
    names = ["a b", "it's", "-dash", ":colon", "new\nline", "é", "[id]", "st*", "$(x)", "\udcff"]
    shop.write("ownership/billing.allow", "*\n!/src/orders/\n!/i\n!/star\n")
    shop.commit_all()
    for name in [*names, "i", "star", "src/orders/api.py"]:
        shop.write(name)
    billing = shop.session("billing")
    command = suggestion(refusal_of(billing, "git add -A", cwd))
    assert refusal_of(billing, command, cwd) is None
    assert billing.sh(command, cwd=cwd).returncode == 0
    assert sorted(shop.repo.git.staged_paths()) == sorted(names)


def test_many_files_are_suggested_by_their_folder(billing):
    for number in range(20):
        billing.write(f"src/billing/deep/{number}.py")
    assert suggestion(refusal_of(billing, "git add -A")) == "git add src/billing"


def test_other_repositories(billing):
    for folder in "../scratch", "src/billing/lib", "src/orders/lib":
        Scratch.create(billing.root / folder, billing.env)
    assert refusal_of(billing, "cd ../scratch && git add -A") is None
    assert refusal_of(billing, "git -C src/billing/lib add -A") is None
    assert "orders" in refusal_of(billing, "git -C src/orders/lib add -A")
