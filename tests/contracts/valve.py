"""A shop with an approved contract and every role, driven through the command line in process."""

import json
import os
import shutil
from contextlib import chdir
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from remit.cli import main
from remit.contracts import approval

CONTRACT, PENDING = "code-contract.md", "code-contract-pending.md"
RULES = "# Code Contract\n\n## Naming\n\n- Use nouns.\n\n## Logging\n\nOne logger.\n"
ROLES = '[roles]\nreview = "evaluator"\nkeeper = "reconciler"\nqa = "test-evaluator"\n'


def with_contract(shop, text=RULES):
    shop.write("ownership/remit.toml", ROLES)
    shop.write(CONTRACT, text)
    contract, _ = approval.start(shop.repo, "code", "")
    approval.approve(shop.repo, contract, text.encode())
    shop.commit_all("Agree")
    return shop


def remit(scratch, *arguments, status=0, stdin=None, cwd="."):
    with chdir(scratch.root / cwd), patch.dict(os.environ, scratch.env, clear=True):
        result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout if "--json" in arguments and not status else result.output


def proposal(text, section="Naming"):
    return (
        "contract",
        "propose",
        "--section",
        section,
        "--why",
        "Need.",
        "--verify",
        "V",
        text,
    )


def sync(scratch, *arguments, **options):
    return remit(scratch, "contract", "sync", *arguments, **options)


def entries(scratch):
    return json.loads(sync(scratch, "--json"))["entries"]


def approved(scratch):
    return approval.find(scratch.repo, "code").approved.decode()


def sandboxed(scratch, *arguments, **options):
    """Run remit where the git directory is read-only."""
    git_dir = str(scratch.root / ".git")
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", git_dir, git_dir]
    if not shutil.which("bwrap") or scratch.run(*sandbox, "true").returncode:
        pytest.skip("needs bubblewrap")
    result = scratch.run(*sandbox, "remit", *arguments, **options)
    return result.stdout + result.stderr
