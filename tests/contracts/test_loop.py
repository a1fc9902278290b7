"""The loop's skills and subagents: who gets them, and that they name only what exists."""

import re

import click
import pytest

from remit.cli import main
from remit.contracts import approval, loop
from remit.ownership.roles import ROLES
from tests.scratch import PROJECT, Scratch

STEPS = [
    "epic",
    "architecture",
    "features",
    "evaluate-ticket",
    "run-feature",
    "create-defect",
    "sync",
    "align",
]


def names(scratch, pattern):
    return {path.name.removesuffix(".md") for path in scratch.root.glob(pattern)}


@pytest.fixture
def definitions(shop):
    shop.write("ownership/remit.toml", '[contract]\ntickets = "./work items/"\n')
    approval.start(shop.repo, "code", "docs")
    approval.start(shop.repo, "test", None)
    return {it.name: it for it in loop.definitions(shop.repo)}


def commands_in(text):
    spans = re.findall(r"`(remit [^`]+)`|^(remit [^#\n]+)", text, re.MULTILINE)
    return ["".join(span).split()[1:] for span in spans]


def assert_exists(words):
    command, context, rest = main, click.Context(main), list(words)
    while isinstance(command, click.Group):
        command = command.get_command(context, rest.pop(0))
    assert command, words
    own = rest[: rest.index("--")] if "--" in rest else rest
    options = {name for parameter in command.params for name in parameter.opts}
    assert {word for word in own if word.startswith("-")} <= options, words


def test_every_command_option_and_skill_that_is_named_exists(definitions):
    page = (PROJECT / "docs/contracts.md").read_text()
    text = "\n".join([page, *(it.text for it in definitions.values())])
    commands = commands_in(text)
    assert len(commands) > 50
    for words in commands:
        assert_exists(words)
    assert set(re.findall(r"`/?(remit-[a-z-]*[a-z])`", text)) <= set(definitions)


def test_each_step_and_role_has_a_twin_that_keeps_to_the_test_contract(definitions):
    skills = {f"remit-{prefix}{step}" for prefix in ("", "test-") for step in STEPS}
    assert set(definitions) == skills | set(ROLES) - {"coordinator"}
    for name, it in definitions.items():
        for_tests = "test-" in name
        assert ("code-contract" if for_tests else "test-contract") not in it.description + it.text
        for words in commands_in(it.text):
            if words[0] == "contract" or words[:2] == ["review", "add"]:
                assert ("--kind" in words) == for_tests, (name, words)


def test_they_name_this_repositorys_paths(definitions):
    assert "`docs/code-contract.md`" in definitions["architect"].text
    assert "`work items/`" in definitions["planner"].text


def test_only_a_contract_brings_its_files_and_init_follows_it(shop, tmp_path):
    shop.ok("remit", "init", "--runtime", "claude")
    assert names(shop, ".claude/*/*") == {"remit-room"}

    assert "5 subagents in .claude/agents/" in shop.ok("remit", "contract", "init")
    assert names(shop, ".claude/skills/*") == {f"remit-{step}" for step in (*STEPS, "room")}
    shop.ok("remit", "init", "--runtime", "codex")
    assert "architect.toml" in names(shop, ".codex/agents/*")

    shop.commit_all()
    shop.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Scratch((tmp_path / "clone").resolve(), shop.env)
    assert names(clone, ".*") == {".git", ".gitignore"}
    clone.ok("remit", "init", "--runtime", "claude")
    assert len(names(clone, ".claude/agents/*")) == 5

    clone.write("ownership/remit.toml", "broken")
    clone.ok("remit", "init", "--runtime", "claude")
    assert len(names(clone, ".claude/agents/*")) == 5
    clone.sh("rm ownership/remit.toml ownership/code-contract.approved")
    clone.ok("remit", "init", "--runtime", "claude")
    assert names(clone, ".claude/*/*") == {"remit-room"}


def test_a_contract_starts_where_the_skills_cannot_be_written(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    (shop.root / ".git/remit/definitions.v1.json").unlink()
    (shop.root / ".git/remit/definitions.v1.json").mkdir()
    assert "A person can run: remit init" in shop.ok("remit", "contract", "init")
    assert (shop.root / "code-contract.md").exists()
