import json

import pytest

from tests.rules.helpers import refusal_of, suggestion

LISTED = [
    "uv run pytest tests/integration",
    "pytest -m e2e",
    "npm run e2e",
    "npx playwright test",
    "make e2e",
    "go test ./e2e/...",
    "scripts/smoke.sh",
]


@pytest.fixture
def billing(shop):
    shop.write("ownership/remit.toml", f"[lock]\ncommands = {json.dumps(LISTED)}\n")
    for path in "tests/integration/db/test_a.py", "tests/unit/test_b.py", "e2e/a_test.go":
        shop.write(path)
    shop.write("scripts/smoke.sh", '#!/bin/sh\necho "$WHO" && cat .agent-work/.run-lock\n', True)
    return shop.session("billing")


def test_listed_commands_are_recognised_however_they_are_dressed(billing):
    commands = [
        "pytest tests/integration",
        "pytest -x -q ./tests/integration/ -k fee",
        "pytest tests/unit tests/integration/db/test_a.py::test_one",
        "pytest tests/integration/not_yet_there.py",
        "pytest tests/*/db/test_a.py",
        "timeout 60 python3 -m pytest tests/integration 2>&1 | tail",
        "bash -lc 'DB=1 .venv/bin/pytest tests/integration'",
        "cd tests && pytest integration",
        "cd tests/integration && pytest -q",
        "pytest -m e2e",
        "pytest -me2e",
        "pytest -m 'e2e and not slow'",
        "npm --silent run e2e -- --headed",
        "yarn e2e",
        "pnpm run e2e",
        "pnpm exec playwright test login.spec.ts",
        "make -j4 lint e2e",
        "go test -v ./e2e/...",
        "go test ./e2e",
        "bash scripts/smoke.sh",
        "bash -ex scripts/smoke.sh",
        "coverage run -m pytest tests/integration",
        "remit lock run -- true; pytest tests/integration",
        "remit lock run --name other -- pytest tests/integration",
    ]
    assert [it for it in commands if "under the lock" not in (refusal_of(billing, it) or "")] == []


def test_other_commands_are_never_affected(billing):
    commands = [
        "pytest tests/unit",
        "pytest tests/integration_helpers/test_c.py",
        "pytest --ignore tests/integration",
        "pytest --ignore=tests/integration tests",
        "pytest tests/integration --collect-only",
        "pytest -m 'not e2e'",
        "pytest -m 'not (e2e or slow)'",
        "pytest -m unit -k e2e",
        "grep -rn pytest tests/integration",
        "echo npm run e2e",
        "cat scripts/smoke.sh",
        "npm run e2e:lint",
        "npm run lint -- e2e",
        "npx playwright install",
        "make lint",
        "make -n e2e",
        "yarn add e2e",
        "go test ./src/...",
        "cd /tmp && make e2e",
        "remit lock run --wait 5 -- pytest tests/integration",
        "remit lock run -- bash -c 'cd tests && uv run pytest integration'",
    ]
    assert [it for it in commands if refusal_of(billing, it)] == []


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("scripts/smoke.sh", "\n"),
        ("WHO='a b' scripts/smoke.sh | cat", "a b\n"),
        ("command scripts/smoke.sh", "\n"),
        ("exec scripts/smoke.sh", "\n"),
        ("(sleep 0.3; scripts/smoke.sh) &", "\n"),
    ],
)
def test_the_suggested_command_passes_and_runs_under_the_lock(billing, command, said):
    wrapped = suggestion(refusal_of(billing, command))
    assert refusal_of(billing, wrapped) is None
    output = billing.ok("bash", "-c", wrapped)
    assert output.startswith(said)
    assert json.loads(output[len(said) :])["who"] == "billing"


@pytest.mark.parametrize(
    ("entry", "refused", "allowed"),
    [
        ("cd e2e && npm run e2e", "cd e2e && npm run e2e", "cd e2e && npm run lint"),
        ("cd tests && pytest integration", "pytest tests/integration", "pytest tests/unit"),
        ("make e2e | tee /tmp/log", "make e2e", "echo | tee /tmp/log"),
        ("make up && make e2e && echo done", "make up", "echo done"),
        ("pytest -xq --tb=short tests/integration", "pytest tests/integration", "pytest -xq"),
        ("python manage.py test", "python -u manage.py test", "python -u manage.py check"),
    ],
)
def test_entries_are_read_as_people_write_them(shop, billing, entry, refused, allowed):
    shop.write("ownership/remit.toml", f"[lock]\ncommands = {json.dumps([entry])}\n")
    assert "under the lock" in refusal_of(billing, refused)
    assert refusal_of(billing, allowed) is None


def test_entries_that_name_no_program_refuse_nothing(shop, billing):
    entries = ["", " ", "# soon", '"', "$X", "uv run"]
    shop.write("ownership/remit.toml", f"[lock]\ncommands = {json.dumps(entries)}\n")
    assert refusal_of(billing, "bash scripts/smoke.sh; uv run pytest") is None


def test_while_it_is_held_the_refusal_names_the_holder_and_how_to_wait(shop, billing):
    ask = ["check-command", "pytest tests/integration"]
    outsider = ["env", "-u", "REMIT_LOCK_RUNS", "REMIT_SESSION=billing", *ask]
    refusal = shop.session("orders").remit("lock", "run", "--", *outsider).stderr
    assert "in use by orders" in refusal
    assert "Wait your turn: remit lock run --wait 600 -- pytest tests/integration" in refusal
    billing.ok("remit", "lock", "run", "--", *ask)


def test_init_suggests_the_commands_that_it_finds(shop):
    shop.write("tests/integration/test_a.py")
    shop.write("tests/unit/test_b.py")
    shop.write("package.json", '\ufeff{"scripts": {"test": "x", "test:e2e": "y"}}')
    shop.write("Makefile", "lint:\n\tx\nacceptance: lint\n\ty\n")
    said = shop.remit("init", "--runtime", "claude").stderr
    assert 'commands = ["pytest tests/integration", "npm run test:e2e", "make acceptance"]' in said
    shop.write("ownership/remit.toml", said[said.index("[lock]") :].partition("\n\n")[0])
    assert "[lock]" not in shop.remit("init", "--runtime", "claude").stderr
    assert refusal_of(shop.session("billing"), "make acceptance")


@pytest.mark.parametrize(
    ("entry", "needs_lock", "does_not"),
    [
        ("E2E=1 pytest", "E2E=1 uv run pytest -x", "pytest tests/unit"),
        ("DB=ci pytest tests/integration", "pytest tests/integration", "DB=ci pytest tests/unit"),
        ("make e2e", "make -C web e2e", "make -C e2e lint"),
        ("make -C e2e test", "make -j2 -C e2e test", "make -C src test"),
        ("npm test", "npm t", "npm run lint"),
        ("pytest e2e", "pytest e2e --cov src", "pytest tests/unit --cov e2e"),
        ("pytest e2e", "pytest e2e/a_test.py", "pytest e2e --fixtures"),
    ],
)
def test_only_what_selects_the_tests_counts(billing, entry, needs_lock, does_not):
    billing.write("ownership/remit.toml", f"[lock]\ncommands = {json.dumps([entry])}\n")
    assert "under the lock" in refusal_of(billing, needs_lock)
    assert refusal_of(billing, does_not) is None
