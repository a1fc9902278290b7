import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit.errors import UsageError
from remit.ownership.arguments import pattern_for
from remit.ownership.partition import Partition
from tests.scratch import PROJECT, Scratch


@pytest.mark.parametrize(
    ("cwd", "argument", "pattern"),
    [
        (".", "src/core", "/src/core/"),
        (".", "./README.md", "/README.md"),
        (".", "/src/core/", "/src/core/"),
        (".", "new/", "/new/"),
        (".", ".", "*"),
        (".", "app/[id]/page.tsx", "/app/\\[id\\]/page.tsx"),
        (".", "app/[[...x]]/", "/app/\\[\\[...x\\]\\]/"),
        (".", "real*star", "/real\\*star"),
        (".", "*.css", "*.css"),
        (".", "/*.md", "/*.md"),
        (".", "!src/", "!/src/"),
        (".", "app/[id]/*.tsx", "/app/\\[id\\]/*.tsx"),
        ("src", "core", "/src/core/"),
        ("src", "../README.md", "/README.md"),
        ("src", "*.css", "/src/**/*.css"),
        ("src", "core/*.py", "/src/core/*.py"),
        ("../alias", "src/core", "/src/core/"),
    ],
)
def test_arguments_become_anchored_patterns(shop, cwd, argument, pattern):
    shop.write("real*star")
    (shop.root.parent / "alias").symlink_to(shop.root)
    assert pattern_for(argument, shop.repo, str(shop.root / cwd)) == pattern


@pytest.mark.parametrize("argument", ["..", "/etc/passwd", "../*.py", ""])
def test_a_path_must_be_in_the_repository(shop, argument):
    with pytest.raises(UsageError):
        pattern_for(argument, shop.repo, str(shop.root))


def test_assign_appends_in_the_files_own_style_and_only_once(shop):
    shop.write("ownership/billing.allow", "\ufeff# mine\r\n./src/billing/")
    shop.ok("remit", "assign", "billing", "src/billing", "docs/", "docs/")
    assert shop.read("ownership/billing.allow") == "\ufeff# mine\r\n./src/billing/\r\n/docs/\r\n"


def test_assign_refuses_an_overlap_until_it_is_carved_out(shop):
    result = shop.remit("assign", "styles", "*.css")
    assert result.returncode == 1
    assert "ownership/billing.allow:1: /src/billing/" in result.stderr
    assert "ownership/styles.allow:1: *.css" in result.stderr
    assert not (shop.root / "ownership/styles.allow").exists()
    shop.ok("remit", "assign", "styles", "*.css", "!/src/")


def test_a_real_file_is_not_taken_for_a_folder(empty):
    empty.ok("remit", "assign", "python", "*.py")
    assert empty.remit("assign", "ops", "bin/deploy").returncode == 1
    empty.write("bin/deploy")
    empty.ok("remit", "assign", "ops", "bin/deploy")
    empty.ok("remit", "check")


def test_an_overlap_can_be_mended_a_step_at_a_time(shop):
    shop.write("ownership/styles.allow", "*.css\n")
    report = json.loads(shop.remit("check", "--json").stdout)
    assert [overlap["sessions"] for overlap in report["overlaps"]] == [
        ["billing", "styles"],
        ["orders", "styles"],
    ]
    shop.ok("remit", "unassign", "styles", "src/billing")
    assert shop.remit("check").returncode == 1
    shop.ok("remit", "assign", "styles", "!src/orders")
    assert shop.ok("remit", "check") == "3 allowlists, no overlap.\n"


def test_of_racing_assignments_one_wins(shop):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda n: shop.remit("assign", f"s{n}", "docs/"), range(6)))
    assert sorted(result.returncode for result in results) == [0, 1, 1, 1, 1, 1]
    assert len(Partition.load(shop.repo).owners("docs/a")) == 1


def test_unassign_deletes_carves_or_says_that_it_cannot(shop):
    shop.write("ownership/billing.allow", "# mine\n/src/billing/\ndocs/a/\n/docs/b.md\n")
    shop.ok("remit", "unassign", "billing", "docs/", "src/billing/fees.py")
    assert shop.read("ownership/billing.allow") == "# mine\n/src/billing/\n!/src/billing/fees.py\n"
    shop.ok("remit", "assign", "orders", "src/billing/fees.py")
    assert "overlap" in shop.remit("unassign", "billing", "!src/billing/fees.py").stderr
    assert "does not have" in shop.remit("unassign", "billing", "README.md").stderr
    assert "Did you mean billing?" in shop.remit("unassign", "biling").stderr
    assert "/src/billing/" in shop.ok("remit", "unassign", "billing")
    assert os.listdir(shop.root / "ownership") == ["orders.allow"]


@pytest.mark.parametrize(
    "arguments", [("../up", "docs/"), ("a", "ownership/"), ("a", "*[z-a]"), ("a", "*\n/b")]
)
def test_bad_input_changes_nothing(shop, arguments):
    assert shop.remit("assign", *arguments).returncode == 2
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "command", ["assign billing docs/", "unassign orders", "uninstall", "run orders -- true"]
)
def test_a_session_cannot_govern(shop, command):
    result = shop.session("billing").remit(*command.split())
    assert result.returncode == 1
    assert f"another terminal: remit {command}" in result.stderr


def test_check_reports_every_broken_file(shop):
    shop.write("ownership/a.allow", "a[\n")
    shop.write("ownership/b.allow", "\n../b\n")
    result = shop.remit("check")
    assert result.returncode == 1
    assert [line.split(": ")[0] for line in result.stdout.splitlines()] == [
        "ownership/a.allow:1",
        "ownership/b.allow:2",
    ]


def test_who(shop):
    paths = ["orders/new.py", "billing", ".", "../README.md", "../ownership/x", "/etc"]
    answers = json.loads(shop.ok("remit", "who", "--json", *paths, cwd="src"))
    assert [answer["owners"] for answer in answers] == [
        *(["orders"], ["billing"], ["billing", "orders"]),
        *([], [], []),
    ]
    assert shop.ok("remit", "who", "src/orders/api.py") == (
        "src/orders/api.py  orders  ownership/orders.allow:1: /src/orders/\n"
    )


def test_status(shop):
    os.utime(shop.write("src/orders/api.py"), (0, time.time() - 7300))
    shop.write("notes.txt")
    assert shop.session("billing").ok("remit", "status").splitlines()[:6] == [
        "SESSION        STATE  REMIT          UNCOMMITTED        OLDEST EDIT",
        "billing (you)  -      /src/billing/  -                  -",
        "orders         -      /src/orders/   src/orders/api.py  2 h",
        "(nobody)       -      -              notes.txt          -",
        "",
        "Run lock: free",
    ]
    report = json.loads(shop.ok("remit", "status", "--json"))
    assert report["sessions"][1]["uncommitted"] == ["src/orders/api.py"]


def test_run_names_the_session_and_passes_the_status_on(shop):
    result = shop.remit("run", "billing", "--", "sh", "-c", 'echo "$REMIT_SESSION" "$@"; exit 7')
    assert (result.returncode, result.stdout) == (7, "billing\n")
    assert shop.remit("run", "billing", "--", "no-such-program").returncode == 127
    assert "Did you mean billing?" in shop.remit("run", "biling", "--", "true").stderr


def test_the_projects_own_allowlists_give_each_file_one_owner(empty):
    project = Scratch(PROJECT, empty.env)
    if not (PROJECT / ".git").exists():
        pytest.skip("this copy of the project is not a git checkout")
    partition = Partition.load(project.repo)
    paths = project.repo.git.records("ls-files", "-z", ":!ownership")
    assert [path for path in paths if len(partition.owners(path)) != 1] == []
