"""A worktree has what the project's own tools need."""

from remit import githooks
from tests.gate.test_own_code import install_editable, python_project
from tests.worktrees.support import OWN, PEERS, assert_gone, configure, finish, started


def test_python_imports_the_worktree_and_its_gate_the_commit(shop):
    python_project(shop, "src/shop")
    shop.write("ownership/billing.allow", "/src/shop/own.py\n")
    shop.write(".gitignore", "/.venv/\n_version.py\n__pycache__/\n")
    shop.write("src/shop/__init__.py", "from . import _version\n")
    shop.write("src/shop/_version.py", "")
    install_editable(shop, "src/shop", f"{shop.root}/.venv")
    configure(shop, check="probe")
    shop = shop.with_env(PATH=f"{shop.root}/.venv/bin:{shop.env['PATH']}")
    tree = started(shop, "billing")
    tree.write("src/shop/own.py", "x = 'mine'\n")
    assert shop.ok("remit", "run", "billing", "--", "probe") == "mine committed\n"
    shop.write("src/shop/peer.py", "x = 'unfinished'\n")
    assert "mine committed\n" in finish(tree).stderr
    assert shop.committed() == ["src/shop/own.py"]
    assert shop.ok("probe") == "mine unfinished\n"


def test_huskys_hooks_run_there(shop):
    shop.write(".husky/_/.gitignore", "*\n")
    shop.write(".husky/_/pre-commit", "#!/bin/sh\necho husky ran; exit 1\n", executable=True)
    shop.git("config", "core.hooksPath", ".husky/_")
    githooks.install(shop.repo)
    tree = started(shop, "billing")
    tree.write(OWN)
    assert "husky ran" in tree.run("git", "commit", "-am", "Work").stderr


def test_the_command_that_takes_out_a_peers_files_lets_it_land(shop):
    tree = started(shop, "billing")
    for path in OWN, PEERS, "src/orders/-it's [new]\n.py":
        tree.write(path)
    undo = finish(tree).stderr.partition("finish again: ")[2].splitlines()[0]
    assert tree.sh(undo).returncode == 0
    assert finish(tree).returncode == 0
    assert shop.git("diff", "--name-only", "HEAD~2") == OWN
    assert_gone(shop, tree)


def test_jest_is_pointed_out_until_it_is_kept_out(shop):
    shop.write("package.json", '{"devDependencies": {"jest": "29"}}')
    assert "modulePathIgnorePatterns" in shop.remit("worktree", "start", "billing").stderr
    shop.write("jest.config.js", "module.exports = {roots: ['src']}")
    assert "Jest" not in shop.remit("worktree", "start", "orders").stderr


def test_uninstall_clears_the_empty_folder_of_a_finished_worktree(shop):
    (shop.root / ".agent-work/billing").mkdir(parents=True)
    shop.ok("remit", "uninstall")
    assert not (shop.root / ".agent-work").exists()
