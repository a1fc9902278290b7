"""Switching the guard off."""

import pytest

from tests.conftest import stock_shop
from tests.rules.helpers import lines, refusal_of, suggestion
from tests.scratch import Scratch, clean_environment


@pytest.fixture(scope="module")
def billing(tmp_path_factory):
    base = tmp_path_factory.mktemp("tampering")
    scratch = Scratch.create(base / "repo", clean_environment(base / "home"))
    return stock_shop(scratch).session("billing").with_env(CLAUDECODE="1")


SKIPPING_HOOKS = """
    git commit --no-verif -m fee
    git push --no-verify
    git merge --no-verify main
    git -c core.hookspath=/dev/null commit -m fee
    git -c include.path=/tmp/settings commit -m fee
    X=/dev/null git --config-env core.hooksPath=X commit -m fee
    GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit -m fee
    GIT_CONFIG_PARAMETERS="'core.hooksPath=x'" git commit -m fee
    git -c alias.ci='commit -n' ci
    git config core.hooksPath ''
    git config --unset core.hooksPath
    git config set --local core.hooksPath x
    git config --add includeIf.gitdir:/.path x
    git config --remove-section core
    cd / && git config --global core.hooksPath x
    HUSKY=0 git commit -m fee
    export LEFTHOOK=0; git commit -m fee
    SKIP=remit git commit -m fee
"""
CHANGING_NAME = """
    REMIT_SESSION=orders git commit -m fee
    REMIT_SESSION= make
    REMIT_FENCE=$(unknown) make
    export REMIT_SESSION=orders
    unset REMIT_SESSION; ./script
    REMIT_SESSION=orders; make
    env -u CLAUDECODE git commit -m fee
    env -i PATH="$PATH" bash -c 'git commit -m fee'
"""
FOR_A_PERSON = """
    remit assign billing src/core/
    python -m remit uninstall
    uv run remit unassign orders $(unknown)
    remit check --fix
    remit join orders
    remit run orders ls -h
    remit lock run -- remit free orders
"""
HARMLESS = """
    git commit -m -n
    git commit -mn
    git commit -m 'never --no-verify' -uno
    git commit -n --verify -m fee
    git commit -n --dry-run
    git push -n
    git log -n 1
    git -c core.hooksPath=/dev/null status
    git config core.hooksPath
    git config --get core.hooksPath x
    git config get core.hooksPath
    git config user.name Billing
    HUSKY=0 npm ci
    SKIP=1 git status
    env -i ls
    REMIT_SESSION=billing git commit -m fee
    echo $REMIT_SESSION; export OTHER=1
    remit status; remit check; remit assign billing src/core --help
    remit run billing -- git add src/billing
"""


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        *((command, "git's hooks") for command in lines(SKIPPING_HOOKS)),
        *((command, "by which remit knows") for command in lines(CHANGING_NAME)),
        *((command, "is for a person") for command in lines(FOR_A_PERSON)),
    ],
)
def test_switching_the_guard_off_is_refused(billing, command, reason):
    assert reason in refusal_of(billing, command)


@pytest.mark.parametrize("command", lines(HARMLESS))
def test_what_only_looks_like_it_passes(billing, command):
    assert refusal_of(billing, command) is None


@pytest.mark.parametrize(
    ("command", "suggested"),
    [
        ("git commit -nm 'no n'", "git commit -m 'no n'"),
        ("git commit -m -n -n --no-verify", "git commit -m -n"),
        ("HUSKY=0 git -C src -c core.hooksPath=x commit -m fee", "git -C src commit -m fee"),
    ],
)
def test_the_same_command_is_suggested_with_the_hooks_on(billing, command, suggested):
    assert suggestion(refusal_of(billing, command)) == suggested
    assert refusal_of(billing, suggested) is None
