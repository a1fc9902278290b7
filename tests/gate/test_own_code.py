"""The gate tests the tree that it was given, whatever leads back to the one that it came from."""

import shutil
import sys
from dataclasses import replace

import pytest

from remit import gate as gates
from remit.identity import Caller, Kind
from tests.gate.support import configure, gate

PROBE = "import shop.own, shop.peer; print(shop.own.x, shop.peer.x)"


def python_project(scratch, package):
    scratch.write(".gitignore", ".venv/\n*.egg-info/\n__pycache__/\nbuild/\n")
    scratch.write("ownership/billing.allow", "own.*\n")
    for name in "__init__", "own", "peer":
        scratch.write(f"{package}/{name}.py", "x = 'committed'\n")


def edit(scratch, package):
    scratch.write(f"{package}/own.py", "x = 'mine'\n")
    scratch.write(f"{package}/peer.py", "x = 'unfinished'\n")


def install_editable(scratch, package, venv):
    """What pip leaves: a .pth file for a src layout, and setuptools' import hook for a flat one."""
    scratch.ok(sys.executable, "-m", "venv", "--without-pip", venv)
    [packages] = scratch.root.glob(".venv/lib/*/site-packages")
    line, finder = f"{scratch.root}/src", "__editable___shop_finder"
    if package == "shop":
        template = pytest.importorskip("setuptools.command.editable_wheel")._finder_template
        mapping = {"shop": f"{scratch.root}/shop"}
        scratch.write(packages / f"{finder}.py", template(finder, mapping, {}))
        line = f"import {finder}; {finder}.install()"
    scratch.write(packages / "__editable__.shop.pth", f"{line}\n")
    scratch.write(f"{venv}/bin/probe", f"#!{venv}/bin/python\n{PROBE}\n", executable=True)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("package", ["src/shop", "shop"])
def test_an_editable_install_leads_to_the_checkout(empty, package):
    python_project(empty, package)
    venv = f"{empty.root}/.venv"
    install_editable(empty, package, venv)
    ways = [
        "probe",
        ".venv/bin/probe",
        f"{venv}/bin/probe",
        f'python -I -c "{PROBE}"',
        "PYTHONPATH=elsewhere probe",
        "(. .venv/bin/activate; PYTHONPATH= probe)",
    ]
    billing = configure(empty, " && ".join(ways))
    edit(empty, package)
    assert empty.ok(f"{venv}/bin/probe") == "mine unfinished\n"
    active = billing.with_env(VIRTUAL_ENV=venv, PATH=f"{venv}/bin:{empty.env['PATH']}")
    assert gate(active).startswith("mine committed\n" * len(ways))
    empty.write(f"{package}/own.py", "x = 'again'\n")
    assert gate(billing).startswith("again committed\n" * len(ways))


def test_an_install_that_points_at_the_callers_worktree_leads_to_the_checkout(empty):
    python_project(empty, "src/shop")
    configure(empty, "probe")
    empty.git("worktree", "add", "-q", ".agent-work/side")
    side = replace(empty, root=empty.root / ".agent-work/side")
    install_editable(side, "src/shop", f"{side.root}/.venv")
    edit(side, "src/shop")
    said = []
    gates.check(side.repo, Caller(Kind.PERSON), "HEAD", said.append)
    assert said[-1] == "committed committed"


def test_a_path_that_the_check_spells_out_leads_to_the_checkout(shop):
    billing = configure(shop, f"cd {shop.root} && cat src/orders/api.py {shop.root}/build/key")
    shop.write("src/orders/api.py", "unfinished\n")
    shop.write("build/key", "ignored\n")
    assert gate(billing).startswith("old = 1\nignored\n")


def test_a_module_that_only_a_peer_has_is_not_found(empty):
    python_project(empty, "shop")
    empty.write("check.py", f"import sys; sys.path.append('{empty.root}'); import draft")
    billing = configure(empty, "python check.py")
    empty.write("draft.py", "")
    assert "not in the tree being checked" in gate(billing, status=1)


def test_search_paths_and_gits_variables_lead_to_the_checkout(empty):
    python_project(empty, "src/shop")
    empty.write("bin/tool", "echo committed\n", executable=True)
    check = f'python -c "{PROBE}"; tool; git status -s; git rev-parse --git-dir; type -t git'
    billing = configure(empty, check)
    edit(empty, "src/shop")
    empty.write("bin/tool", "echo unfinished\n")
    misled = billing.with_env(
        PYTHONPATH=f"{empty.root}/src",
        PATH=f"{empty.root}/bin:{empty.env['PATH']}",
        GIT_DIR=f"{empty.root}/.git",
        GIT_WORK_TREE=str(empty.root),
        GIT_INDEX_FILE=f"{empty.root}/.git/index",
    )
    output = misled.ok("remit", "run", "billing", "--", "remit", "gate")
    assert output.startswith("mine committed\ncommitted\n.git\nfile\n")


def test_an_edit_of_the_same_size_is_not_hidden_by_bytecode(empty):
    python_project(empty, "shop")
    billing = configure(empty, 'touch -t 202001010000 shop/own.py; python -c "' + PROBE + '"')
    for word in "one", "two":
        empty.write("shop/own.py", f"x = '{word}'\n")
        assert gate(billing).startswith(word)


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_workspace_links_and_node_path_lead_to_the_checkout(shop):
    shop.write(".gitignore", "node_modules/\n")
    shop.write("package.json", "{}")
    shop.write("src/orders/index.js", "module.exports = 'committed'")
    shop.write("src/core/index.js", "module.exports = 'committed'")
    script = "#!/usr/bin/env node\nconsole.log(require('@shop/orders'), require('core'))"
    shop.write("node_modules/tool/cli.js", script, executable=True)
    for link, target in ("@shop/orders", "../../src/orders"), (".bin/tool", "../tool/cli.js"):
        file = shop.root / "node_modules" / link
        file.parent.mkdir()
        file.symlink_to(target)
    billing = configure(shop, "node_modules/.bin/tool").with_env(NODE_PATH=f"{shop.root}/src")
    for folder in "orders", "core":
        shop.write(f"src/{folder}/index.js", "module.exports = 'unfinished'")
    assert billing.ok("node_modules/.bin/tool") == "unfinished unfinished\n"
    assert gate(billing).startswith("committed committed\n")
