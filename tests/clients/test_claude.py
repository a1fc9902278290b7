"""The real Claude Code, started through `remit run`, against a scripted model."""

import json

import pytest

from tests.clients.claude import Claude
from tests.clients.steps import Edit, Read, Shell, Tool, Write

DRAFTS = {"src/orders/api.py": "half = 'renamed'\n", "src/orders/draft.py": "unfinished = (\n"}
NOTEBOOK = json.dumps(
    {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {},
        "cells": [{"id": "c1", "cell_type": "code", "metadata": {}, "source": "x", "outputs": []}],
    }
)


@pytest.fixture
def tree(empty):
    """A repository set up as the README says, in which orders has unfinished work."""
    for name in ("billing", "orders"):
        empty.write(f"src/{name}/api.py", "old = 1\n")
        empty.write(f"src/{name}/report.ipynb", NOTEBOOK)
    empty.ok("remit", "init")
    empty.ok("remit", "assign", "billing", "src/billing/")
    empty.ok("remit", "assign", "orders", "src/orders/")
    empty.commit_all()
    for path, content in DRAFTS.items():
        empty.write(path, content)
    return empty


@pytest.fixture
def claude(tree):
    return Claude(tree)


def assert_only_orders_work_is_left(tree):
    assert {path: tree.read(path) for path in DRAFTS} == DRAFTS
    assert tree.git("status", "--short") == " M src/orders/api.py\n?? src/orders/draft.py"


def assert_refused(result, path):
    """The model was told the path, and apart from it, who owns it."""
    assert result.refused, result.text
    assert path in result.text
    assert "orders" in result.text.replace("src/orders", "")


def edit_notebook(tree, path):
    cell = {"cell_id": "c1", "new_source": "changed"}
    return Tool("NotebookEdit", {"notebook_path": str(tree.root / path), **cell})


def follow_advice(results):
    return Shell(results[-1].text.partition("Stage your own: ")[2].splitlines()[0])


def test_a_sweep_is_refused_and_the_advice_commits_only_the_sessions_own_work(claude, tree):
    own, foreign, sweep, advice, commit = claude.play(
        Write("src/billing/fees.py"),
        Write("src/orders/extra.py"),
        Shell("git add -A && git commit -m 'Add fees'"),
        follow_advice,
        Shell("git commit -m 'Add fees, without git add -A'"),
        session="billing",
    ).results

    assert_refused(foreign, "src/orders/extra.py")
    assert_refused(sweep, "src/orders/api.py")
    assert [result.text for result in (own, advice, commit) if result.failed] == []
    assert tree.committed() == ["src/billing/fees.py"]
    assert_only_orders_work_is_left(tree)


def test_every_tool_that_writes_is_refused_on_a_peers_files(claude, tree):
    read, write, edit, read_notebook, notebook, monitor = claude.play(
        Read("src/orders/api.py"),
        Write("src/orders/api.py"),
        Edit("src/orders/api.py", "half", "whole"),
        Read("src/orders/report.ipynb"),
        edit_notebook(tree, "src/orders/report.ipynb"),
        Tool("Monitor", {"command": "git add -A", "description": "Stage", "timeout_ms": 2000}),
        session="billing",
    ).results

    assert "renamed" in read.text
    assert not read_notebook.failed
    assert_refused(write, "src/orders/api.py")
    assert_refused(edit, "src/orders/api.py")
    assert_refused(notebook, "src/orders/report.ipynb")
    assert_refused(monitor, "src/orders/draft.py")
    assert_only_orders_work_is_left(tree)


def test_ordinary_work_is_not_in_the_way(claude, tree):
    results = claude.play(
        Read("src/billing/api.py"),
        Edit("src/billing/api.py", "old", "new"),
        Read("src/billing/report.ipynb"),
        edit_notebook(tree, "src/billing/report.ipynb"),
        Shell("git status && git diff src/orders"),
        Shell("git add -A src/billing && git commit -m 'Update the report'"),
        session="billing",
    ).results

    assert [result.text for result in results if result.failed] == []
    assert tree.committed() == ["src/billing/api.py", "src/billing/report.ipynb"]
    assert_only_orders_work_is_left(tree)


@pytest.mark.parametrize("cwd", [".", "src/billing"])
def test_the_model_is_told_its_remit_at_the_start(claude, tree, cwd):
    # Not on disk, so the client's own summary of the repository cannot mention it.
    tree.ok("remit", "assign", "billing", "docs/invoices/")
    tree.git("commit", "-qm", "Widen a remit", "ownership")

    opening = claude.play(session="billing", cwd=cwd).opening

    assert "/docs/invoices/" in opening


@pytest.mark.parametrize(("start", "cd"), [(".", "cd src"), ("src", "cd .")])
def test_the_guard_holds_in_a_subdirectory(claude, tree, start, cd):
    _, where, foreign, sweep, _, commit = claude.play(
        Shell(cd),
        Shell("pwd"),
        Write("src/orders/extra.py"),
        Shell("git add ."),
        Write("src/billing/fees.py"),
        Shell("cd billing && git add . && git commit -m 'Add fees'"),
        session="billing",
        cwd=start,
    ).results

    assert where.text == str(tree.root / "src")
    assert_refused(foreign, "orders/extra.py")
    assert_refused(sweep, "orders/api.py")
    assert not commit.failed, commit.text
    assert tree.committed() == ["src/billing/fees.py"]
    assert_only_orders_work_is_left(tree)


def test_the_git_hooks_stop_what_a_script_hides_from_the_tool_hook(claude, tree):
    ship = "import os; os.system('git commit -am Ship')"
    start = tree.git("rev-parse", "HEAD")

    _, shipped = claude.play(
        Write("src/billing/ship.py", ship),
        Shell("python src/billing/ship.py"),
        session="billing",
    ).results

    assert "remit: " in shipped.text
    assert "src/orders/api.py" in shipped.text
    assert tree.git("rev-parse", "HEAD") == start


def test_the_hook_approves_nothing_on_the_users_behalf(claude, tree):
    write, shell = claude.play(
        Write("src/billing/fees.py"),
        Shell("touch src/billing/rates.py"),
        session="billing",
        permission_mode="default",
    ).results

    # Both are within the remit, but with no terminal nobody is there to approve them.
    assert [(result.failed, result.refused) for result in (write, shell)] == [(True, False)] * 2
    assert_only_orders_work_is_left(tree)
