"""The commands that a project's own tools give an agent to type."""

import json

import pytest

from tests.conftest import stock_shop
from tests.rules.helpers import lines, refusal_of, refusal_of_write, suggestion
from tests.scratch import Scratch, clean_environment

SCRIPTS = {
    "fmt:check": 'prettier "{**/*,*}.{js,md}" -l',
    "fmt": "npm run fmt:check -- --write",
    "lint:js": "cross-env CI=1 eslint --cache .",
    "fix:js": "npm run lint:js -- --fix",
    "fix": "run-s fix:*",
    "lint": "npm run lint --workspaces",
    "fixtures": "rm -r src",
    "build": "prettier --write src",
}


@pytest.fixture(scope="module")
def billing(tmp_path_factory):
    base = tmp_path_factory.mktemp("projects")
    shop = Scratch.create(base / "repo", clean_environment(base / "home"))
    shop.write("package.json", "\ufeff" + json.dumps({"scripts": SCRIPTS}))
    shop.write("pyproject.toml", "[tool.ruff]\nfix = true\n")
    for path in "src/billing/a.js", "src/orders/b.js", "src/billing/web/package.json":
        shop.write(path, "{}\n")
    stock_shop(shop).write(".venv/lib/tool.py")
    return shop.session("billing")


@pytest.mark.parametrize(
    ("command", "instead"),
    [
        ("npm run fmt", "npx prettier -l --write src/billing"),
        ("pnpm fmt", "npx prettier -l --write src/billing"),
        ("yarn lint:js --fix", "yarn eslint --cache --fix src/billing"),
        ("npm run -s fix", "npx eslint --cache --fix src/billing"),
        ("cd src && npm run fix:js", "npx eslint --cache --fix src/billing"),
        ("ruff check .", "ruff check --fix src/billing"),
    ],
)
def test_a_formatter_is_seen_behind_a_script_or_a_setting(billing, command, instead):
    refusal = refusal_of(billing, command)
    assert f"`{command.removeprefix('cd src && ')}` would rewrite" in refusal
    assert ".venv" not in refusal
    assert suggestion(refusal) == instead


@pytest.mark.parametrize(
    ("command", "manifest"),
    [
        ("npm i -D vitest", "package.json"),
        ("cd src/billing && pnpm remove left-pad", "package.json"),
        ("uv add rich", "pyproject.toml"),
    ],
)
def test_a_new_dependency_needs_the_manifest(billing, command, manifest):
    assert suggestion(refusal_of(billing, command)) == f"remit assign billing /{manifest}"


def test_installing_checking_and_building_pass(billing):
    harmless = """
        npm install && npm ci && uv sync && yarn
        npm install --omit dev
        npm i -g prettier; npm i --no-save x; npm i -w web x; uv add --script x.py rich
        npm --prefix src/billing/web i x
        cd src/billing/web && npm i x
        mkdir src/billing/new && cd src/billing/new && npm init -y && npm i x
        cd src/billing && npm init -y && npm i x && uv init && uv add y
        npm run fmt:check; npm run lint:js; npm run lint; npm run lint:js --fix
        npm run build; npm run fixtures; npm run
        ruff check --no-fix .; ruff check --diff; ruff check src/billing
    """
    assert [it for it in lines(harmless) if refusal_of(billing, it)] == []


def test_advice_on_what_nobody_owns_fits_the_case(billing):
    assert "Scratch files" in refusal_of_write(billing, "out.txt")
    assert "Scratch files" not in refusal_of_write(billing, "README.md")
    assert suggestion(refusal_of(billing, "rm -r .venv")) == "remit assign billing /.venv/"


def test_a_clean_that_would_only_harm_the_guard_is_told_to_name_its_folders(shop):
    shop.write(".git/info/exclude", ".claude/\n")
    shop.write(".claude/settings.local.json", "{}")
    refusal = refusal_of(shop.session("billing"), "git clean -fdX")
    assert suggestion(refusal) == "git clean -fdX -- PATH…"
