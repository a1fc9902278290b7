"""Remit as users get it: installed outside the checkout, with only its declared dependencies."""

import os
import shutil
import sys
import venv

import pytest

from tests.scratch import PROJECT, TOOLS, Scratch


@pytest.fixture
def source(empty, tmp_path):
    """A repository that holds what the package is built from, as it is on disk now."""
    copy = Scratch.create(tmp_path / "source", empty.env)
    shutil.copytree(PROJECT / "src", copy.root / "src")
    for name in (".gitignore", "README.md", "pyproject.toml"):
        shutil.copy(PROJECT / name, copy.root)
    copy.commit_all()
    return copy


def wheel(source):
    source.ok(sys.executable, "-m", "build", "--no-isolation")  # By way of the sdist.
    return str(next(source.root.glob("dist/*.whl")))


def git_url(source):
    return f"git+{source.root.as_uri()}"


def install(requirement, folder):
    venv.create(folder, symlinks=True)
    # Pip alone keeps the developer's settings: they say how to reach the package index.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    pip = [sys.executable, "-I", "-m", "pip", "--python", folder / "bin" / "python"]
    Scratch(folder, env).ok(*pip, "install", "--no-compile", requirement, timeout=600)
    return folder / "bin"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_remit_works_without_being_on_path(package, source, shop, tmp_path):
    installed = install(package(source), tmp_path / "my tools")
    shutil.rmtree(source.root)
    path = [folder for folder in shop.env["PATH"].split(os.pathsep) if folder != str(TOOLS)]
    shop = shop.with_env(PATH=os.pathsep.join(path))

    assert "Stage your own: git add" in shop.ok(installed / "remit", "demo")

    shop.write("src/orders/api.py")
    shop.git("add", "src/orders/api.py")
    shop.write(".agent-work/.run-lock", "")
    for script, *arguments, cause in [
        ("check-file-ownership", "src/orders/api.py", "src/orders/api.py"),
        ("check-command", "git add -A", "git add -A"),
        ("check-staged", "src/orders/api.py"),
        ("check-run-lock", "remit: "),
    ]:
        result = shop.session("billing").run(installed / script, *arguments)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
