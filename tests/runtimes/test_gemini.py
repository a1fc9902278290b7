import json
import os
import sys

import pytest

from remit.runtimes import RUNTIMES
from tests.runtimes.wired import call, read

GEMINI = RUNTIMES["gemini"]
SETTINGS = ".gemini/settings.json"
FOREIGN = {"tool_name": "write_file", "tool_input": {"file_path": "src/orders/api.py"}}


@pytest.fixture
def wired(shop):
    shop.ok("remit", "init", "--runtime", "gemini")
    return shop


def test_a_path_is_read_as_gemini_will_mend_it(shop):
    shop.write("@types/a.ts")
    shop.write("build/model.py")
    meant = {
        ("write_file", "model.py", None): ["model.py"],
        ("write_file", "@src/orders/a", None): ["src/orders/a"],
        ("write_file", "@/types/a", None): ["types/a"],
        ("write_file", "@types/b.ts", None): ["@types/b.ts"],
        ("write_file", "src/%6Frders/a", None): ["src/orders/a"],
        ("write_file", "src/billing/../orders/a", None): ["src/orders/a"],
        ("replace", "model.py", "old"): ["src/orders/model.py"],
        ("replace", "@ers/api.py", "old"): ["src/orders/api.py"],
        ("replace", "api.py", "old"): ["src/billing/api.py", "src/orders/api.py"],
        ("replace", "del.py", "old"): ["del.py"],
        ("replace", "model.py", ""): ["model.py"],
        ("replace", f"{shop.root}/model.py", "old"): ["model.py"],
    }

    def written(tool, path, old):
        use = {"tool_name": tool, "tool_input": {"file_path": path, "old_string": old}}
        writes = read("gemini", shop.env, cwd=str(shop.root), **use).writes
        return [os.path.relpath(file, shop.root) for file in writes]

    assert {case: written(*case) for case in meant} == meant


def test_a_command_has_its_own_directory_and_no_id():
    tool_input = {"command": "make", "dir_path": "sub", "is_background": True}
    shell = read("gemini", cwd="/repo", tool_name="run_shell_command", tool_input=tool_input)
    assert (shell.directory, shell.background, shell.origin.id_in_shell) == ("/repo/sub", True, "")


def test_a_name_outlasts_clear(wired):
    join = {"tool_name": "run_shell_command", "tool_input": {"command": "remit join orders"}}
    call(wired, "gemini", "SessionStart", source="startup")
    call(wired, "gemini", "BeforeTool", **join)
    call(wired, "gemini", "SessionEnd", reason="clear")
    call(wired, "gemini", "SessionStart", source="clear", session_id="s2")

    assert call(wired, "gemini", "BeforeTool", session_id="s2", **FOREIGN) == {}
    assert call(wired, "gemini", "BeforeTool", session_id="s3", **FOREIGN)["decision"] == "block"


def test_a_hook_that_cannot_run_stops_only_tool_calls(wired):
    def status(event):
        command = GEMINI.settings(wired.repo).installed_command(event)
        return wired.sh(command.replace(sys.executable, "false")).returncode

    assert (status("BeforeTool"), status("AfterAgent")) == (2, 0)


def test_a_launch_where_gemini_would_find_no_hooks_is_refused(wired):
    client = wired.write("build/gemini", '#!/bin/sh\necho "$REMIT_SESSION $1"', executable=True)
    launch = ("run", "billing", "--", client, "a b")

    assert wired.remit(*launch).stdout == "billing a b\n"
    refused = wired.remit(*launch, cwd="src")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "root of the repository" in refused.stderr


def test_settings_with_comments_are_kept_and_hold_up_nothing_else(shop):
    shop.write(SETTINGS, "// Mine.\n{}\n")

    assert "not guarded" in shop.ok("remit", "init", "--runtime", "gemini")
    shop.ok("remit", "run", "billing", "--", "true")
    shop.ok("remit", "uninstall")
    assert shop.read(SETTINGS) == "// Mine.\n{}\n"


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({}, False),
        ({"repo": "TRUST_FOLDER"}, True),
        ({"sibling": "TRUST_PARENT"}, True),
        ({"": "TRUST_FOLDER", "repo": "DO_NOT_TRUST"}, False),
    ],
)
def test_an_untrusted_folder_is_found(empty, rules, trusted):
    text = json.dumps({str(empty.root.parent / name): rule for name, rule in rules.items()})
    empty.write(f"{empty.env['HOME']}/.gemini/trustedFolders.json", text)
    assert (GEMINI.findings(empty.repo) == []) is trusted


def test_hooks_that_are_switched_off_are_found(empty):
    empty.write(SETTINGS, '{"hooksConfig": {"disabled": ["remit"]}}')
    [finding] = GEMINI.findings(empty.with_env(GEMINI_CLI_TRUST_WORKSPACE="true").repo)
    assert "hooksConfig" in finding.fix
