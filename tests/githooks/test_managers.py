"""The real husky and lefthook, installed before remit and again after it."""

import json
import os

import pytest

from remit import githooks
from tests.githooks.support import SLOW, assert_guarded, assert_safe_commit, configure_framework
from tests.node_tools import node_tool


def with_tool(shop, name):
    return shop.with_env(PATH=f"{node_tool(name).parent}{os.pathsep}{shop.env['PATH']}")


@pytest.mark.parametrize("husky_first", [True, False])
def test_husky(shop, husky_first):
    shop = with_tool(shop, "husky")
    shop.write(".husky/pre-commit", "echo pre-commit >>../ran\n")
    shop.write(".husky/commit-msg", 'cat "$1" >>../ran\n')
    shop.commit_all()
    if husky_first:
        shop.ok("husky")
    githooks.install(shop.repo)
    shop.ok("husky")
    assert_guarded(shop)
    assert shop.read("../ran").split() == ["pre-commit", "Change"]
    assert shop.git("status", "--short") == ""
    githooks.uninstall(shop.repo)
    assert shop.git("config", "--get-all", "core.hooksPath") == ".husky/_"


def test_husky_adopted_later_is_followed_by_the_next_install(shop):
    shop = with_tool(shop, "husky")
    configure_framework(shop, SLOW)
    githooks.install(shop.repo)
    shop.write(".husky/pre-commit", "pre-commit run\n")
    shop.ok("husky")
    assert not githooks.is_installed(shop.repo)
    githooks.install(shop.repo)
    assert_safe_commit(shop.session("billing"))


@pytest.mark.parametrize("lefthook_first", [True, False])
def test_lefthook(shop, lefthook_first):
    shop = with_tool(shop, "lefthook")
    job = {"run": f"{SLOW}; echo lefthook >>../ran", "stage_fixed": True}
    shop.write("lefthook.yml", json.dumps({"pre-commit": {"commands": {"mine": job}}}))
    shop.commit_all()
    if lefthook_first:
        shop.ok("lefthook", "install")
    githooks.install(shop.repo)
    shop.ok("lefthook", "install")
    assert_safe_commit(shop.session("billing"))
    shop.ok("lefthook", "install")
    assert_guarded(shop)
    shop.ok("lefthook", "uninstall")
    assert_guarded(shop)
    assert shop.read("../ran").split() == ["lefthook"] * 2
