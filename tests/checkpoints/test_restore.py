import json
import os

import pytest

from tests.checkpoints.conftest import API, NEW, Agent

ODD = ["a b", "-n", "line\nbreak", ":(top)*", "[id]", "caf\udce9", "deep/er/file"]


def test_everything_comes_back_after_reset_clean_and_gc(shop, billing):
    folder = shop.root / "src/billing"
    shop.write(".git/info/attributes", "* text\n")
    with billing.running_a_script():
        for name in ODD:
            shop.write(f"src/billing/{name}", b"\0\xff\r\n")
        shop.write("src/billing/run", "a\r\n", executable=True)
        (folder / "link").symlink_to("nowhere")
    billing.sh("rm src/billing/fees.py")
    shop.ok("bash", "-ec", "git reset --hard; git clean -fdx; git gc -q --prune=now")

    billing.scratch.ok("remit", "restore", ".", cwd="src")
    assert {(folder / name).read_bytes() for name in ODD} == {b"\0\xff\r\n"}
    assert (shop.read(API), shop.read("src/billing/run")) == ("good\n", "a\r\n")
    assert os.access(folder / "run", os.X_OK)
    assert os.readlink(folder / "link") == "nowhere"
    assert not (folder / "fees.py").exists()
    shop.ok("remit", "restore", "--undo", "src")
    assert shop.git("status", "--porcelain") == ""


def test_versions_are_listed_compared_and_chosen(shop, billing):
    billing.write(API, "better\n")
    newer, older = json.loads(shop.ok("remit", "restore", "--json", API))
    assert (newer["standing"], older["session"]) == ("good", "billing")
    assert "earlier" in shop.ok("remit", "restore", "--list")
    assert "Nothing to restore" in shop.remit("restore", API).stderr
    chosen = ["remit", "restore", API, "--version", str(older["version"])]
    assert f"+++ b/{API}\n@@ -1 +1 @@\n-better\n+good\n" in shop.ok(*chosen, "--diff")
    assert shop.read(API) == "better\n"
    shop.ok(*chosen)
    assert shop.read(API) == "good\n"


def test_what_a_session_gave_up_comes_back_only_by_name(shop, billing):
    billing.sh(f"git restore {API}; rm {NEW} ")
    shop.ok("remit", "restore", "src")
    assert shop.git("status", "--porcelain") == ""
    shop.ok("remit", "restore", API, NEW)
    assert (shop.read(API), shop.read(NEW)) == ("good\n", "fresh\n")


def test_a_session_restores_only_what_it_may_write(shop, billing):
    orders = shop.session("orders")
    Agent(orders).write("src/orders/api.py", "theirs\n")
    shop.git("reset", "--hard")
    refused = orders.remit("restore", API, "src/orders/api.py")
    assert (refused.returncode, "belongs to billing" in refused.stderr) == (1, True)
    orders.ok("remit", "restore", ".")
    assert (shop.read(API), shop.read("src/orders/api.py")) == ("old = 1\n", "theirs\n")


def test_nothing_is_written_through_a_link(shop, billing):
    shop.sh("rm -r src/billing; ln -s orders src/billing")
    assert "in the way" in shop.remit("restore", "src").stderr
    assert shop.read("src/orders/api.py") == "old = 1\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "name a file"),
        (["../x"], 2, "not in the repository"),
        (["README.md"], 1, "no checkpoint of README.md"),
        ([API, "--version", "2"], 1, "no version 2"),
    ],
)
def test_bad_arguments_are_explained(shop, billing, arguments, status, message):
    result = shop.remit("restore", *arguments)
    assert (result.returncode, message in result.stderr) == (status, True)
