"""The real Codex and Gemini CLI against a scripted model."""

import os
import sys

import pytest

from tests.clients.codex import Codex, patch
from tests.clients.gemini import Gemini
from tests.clients.namespace import run_isolated
from tests.clients.steps import Edit, Shell, Tool, Write

PEERS_WORK = "M  src/orders/api.py"
COMMIT = "git add src/billing/new.py && git commit -m Add"


def wired(client, shop):
    """A client in a tree in which orders has a file staged."""
    shop.write("src/orders/api.py")
    shop.git("add", "src/orders/api.py")
    shop.ok("remit", "init", "--runtime", client.executable)
    return client(shop)


def failures(*results):
    return [result.text for result in results if result.failed]


def assert_refused_as_orders(*results):
    assert [it.text for it in results if not (it.refused and "to orders" in it.text)] == []


CODEX_TRESPASSES = (
    Write("src/orders/extra.py"),
    patch("*** Update File: src/billing/api.py", "*** Move to: src/orders/b.py", "@@", "+x"),
    Tool("exec_command", {"cmd": "rm model.py", "workdir": "src/orders"}),
)
GEMINI_TRESPASSES = (
    Write("@src/orders/extra.py"),
    Edit("model.py", "old", "new"),
    Tool("run_shell_command", {"command": "rm model.py", "dir_path": "src/orders"}),
)


@pytest.mark.parametrize(
    ("client", "trespasses", "variables"),
    [
        pytest.param(Codex, CODEX_TRESPASSES, {}, id="codex"),
        pytest.param(Gemini, GEMINI_TRESPASSES, {}, id="gemini"),
        pytest.param(Gemini, GEMINI_TRESPASSES, {"GITHUB_SHA": "0" * 40}, id="gemini-in-actions"),
    ],
)
def test_a_named_session_keeps_to_its_remit(shop, client, trespasses, variables):
    steps = (*trespasses, Shell("git add -A"), Write("src/billing/new.py"), Shell(COMMIT))

    conversation = wired(client, shop.with_env(**variables)).play(*steps, session="billing")

    *foreign, sweep, own, commit = conversation.results
    assert "/src/billing/" in conversation.opening
    assert_refused_as_orders(*foreign)
    assert sweep.refused
    assert failures(own, commit) == []
    assert shop.committed() == ["src/billing/new.py"]
    assert shop.git("status", "--short") == PEERS_WORK


@pytest.mark.parametrize("client", [Codex, Gemini])
def test_an_unnamed_session_holds_a_file_and_commits_it(shop, client):
    rivals = []

    def commit_after_a_rival_has_tried(_):
        rivals.append(shop.with_env(REMIT_SESSION_ID="2").run("check-file-ownership", "new.py"))
        return Shell("remit commit -m Add")

    results = wired(client, shop).play(Write("new.py"), commit_after_a_rival_has_tried).results

    assert failures(*results) == []
    assert rivals[0].returncode == 2
    assert "unnamed session" in rivals[0].stderr
    assert shop.committed() == ["new.py"]
    assert shop.git("status", "--short") == PEERS_WORK


def test_codex_works_in_its_sandbox_and_is_told_what_a_commit_needs(shop):
    codex = wired(Codex, shop)

    *ordinary, foreign, commit = codex.play(
        Shell("remit join billing && remit status && remit who src/orders/api.py"),
        Write("src/billing/new.py"),
        Write("src/orders/extra.py"),
        Shell("remit commit -m Add"),
        sandbox="workspace-write",
    ).results

    assert failures(*ordinary) == []
    assert "You are billing" in ordinary[0].text
    assert_refused_as_orders(foreign)
    assert commit.failed
    assert f"codex --add-dir {shop.root}/.git" in codex.heard

    allowed = {"sandbox": "workspace-write", "options": ["--add-dir", f"{shop.root}/.git"]}
    assert failures(*codex.play(Shell(COMMIT), session="billing", **allowed).results) == []
    assert shop.committed() == ["src/billing/new.py"]
    assert shop.git("status", "--short") == PEERS_WORK


TRUST_STEP_BY_STEP = """
import os, pathlib
from remit.repo import Repo
from remit.runtimes import RUNTIMES, codex_trust

repo, config = Repo.find(".", os.environ), pathlib.Path.home() / ".codex/config.toml"
project = config.read_text()
handlers = "".join(
    f'[hooks.state."{hook["key"]}"]\\ntrusted_hash = "{hook["currentHash"]}"\\n'
    for hook in codex_trust._listed_hooks(repo)
)
for text in "", project, project + handlers:
    config.write_text(text)
    print([finding.problem for finding in RUNTIMES["codex"].findings(repo)])
"""


def test_each_want_of_trust_in_codex_is_found(shop):
    env = {**shop.env, "PATH": f"{wired(Codex, shop).folder}{os.pathsep}{shop.env['PATH']}"}
    command = [sys.executable, "-c", TRUST_STEP_BY_STEP]

    status, output = run_isolated(command, cwd=shop.root, env=env, answer=lambda *_: None)

    assert status == 0, output
    project, handlers, trusted = output.splitlines()
    assert "does not trust this project" in project
    assert "skips 7 hooks" in handlers
    assert trusted == "[]"
