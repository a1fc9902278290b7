""".pre-commit-hooks.yaml, as the real pre-commit installs it from a git URL."""

import json
import os
import shutil

from remit import githooks
from tests.githooks.support import PEERS, commit
from tests.scratch import PROJECT, Scratch

NETWORK_SETTINGS = ("PIP_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def publish(folder, env):
    project = Scratch.create(folder, env)
    shutil.copytree(PROJECT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, folder)
    project.commit_all()
    return {"repo": project.root.as_uri(), "rev": project.git("rev-parse", "HEAD")}


def test_the_hooks_before_and_after_init(shop, tmp_path):
    hooks = [{"id": f"remit-{name}"} for name in ("staged", "partition", "run-lock")]
    source = publish(tmp_path / "remit", shop.env)
    shop.write(".pre-commit-config.yaml", json.dumps({"repos": [{**source, "hooks": hooks}]}))
    shop.commit_all()
    network = {
        key: os.environ[key] for key in os.environ if key.upper().startswith(NETWORK_SETTINGS)
    }
    builder = shop.with_env(**network, PIP_NO_COMPILE="0")
    builder.ok("pre-commit", "install", "--install-hooks", timeout=600)

    stopped = commit(shop)
    assert stopped.returncode == 1
    assert "Run: remit init" in stopped.stderr
    warned = commit(shop, session=None)
    assert warned.returncode == 0
    assert "Run: remit init" in warned.stderr

    githooks.install(shop.repo)
    landed = commit(shop)
    assert landed.returncode == 0, landed.stderr
    assert "remit init" not in landed.stderr

    shop.git("rm", "-q", PEERS)
    shop.write("ownership/extra.allow", "/src/billing/\n")
    shop.write(".agent-work/.run-lock", "")
    failed = shop.session("billing").run("pre-commit", "run", "--all-files").stdout
    assert failed.count("Failed") == 3
    for cause in (PEERS, "extra.allow", "test environment is in use"):
        assert cause in failed
