"""Builders get a check of each file that they edit, and leave the full check to the gate."""

import pytest

from remit.gate import file_checks
from tests.agents import Agent
from tests.gate.support import configure
from tests.rules.helpers import refusal_of

RUNS = {
    "pytest": (
        ["pytest", "uv run pytest -q", "python -m pytest . | tail", "timeout 9 bash -c pytest"],
        ["pytest src/billing/api.py", "pytest -k fee", "cd src && pytest", 'pytest "$(cat x)"'],
    ),
    "uv run ruff check .": (["ruff check", ".venv/bin/ruff check ./"], ["ruff check one.py"]),
    "npm run check": (
        ["npm run check 2>&1", "pnpm check", "cd src && npm run --silent check"],
        ["npm run check -- a.ts", "npm run check:one", "echo npm run check", "remit gate"],
    ),
    "mypy src && pytest": (
        [
            "mypy src && pytest",
            "pytest -x; mypy src/",
            "remit lock run -- sh -c 'mypy src; pytest'",
        ],
        ["mypy src/billing && pytest", "mypy src"],
    ),
    "./check.sh": (["./check.sh", "bash check.sh"], ["cat check.sh", "./check.sh --help"]),
}


@pytest.mark.parametrize("check", RUNS)
def test_the_full_check_is_refused_and_a_narrower_run_is_not(shop, check):
    billing, (full, narrower) = configure(shop, check), RUNS[check]
    for command in full:
        assert (refusal_of(billing, command) or "").endswith("remit gate"), command
    assert [command for command in narrower if refusal_of(billing, command)] == []


def builder(shop, command):
    configure(shop, more=f"[gate.file-check]\n'*.py' = '''{command} '''")
    return Agent(shop.session("billing"), "abc")


@pytest.mark.parametrize("placeholder", ["{path}", '"{path}"', "'{path}'"])
def test_findings_reach_the_agent_and_a_name_stays_text(shop, placeholder):
    agent = builder(shop, f"! grep -n bad {placeholder}")
    agent.write("src/billing/api.py", "good\n")
    agent.write("src/billing/notes.txt", "bad\n")
    agent.write("build/made.py", "bad\n")
    assert agent.told == []
    agent.write("src/billing/it's $(touch ran).py", "bad\n")
    agent.run("echo bad >> src/billing/api.py")
    assert [text.splitlines()[-1] for text in agent.told] == ["1:bad", "2:bad"]
    assert not (shop.root / "ran").exists()


def test_a_file_check_is_bounded(shop, monkeypatch):
    agent = builder(shop, "sh {path}")
    agent.write("src/billing/api.py", "seq 100000; false")
    assert len(agent.told.pop()) < 2200
    monkeypatch.setattr(file_checks, "SECONDS", 0.2)
    agent.write("src/billing/api.py", "sleep 60")
    assert "no file-check was finished for src/billing/api.py" in agent.told.pop()


@pytest.mark.parametrize(
    "line", ["fix-passes = -1", "required = true", "file-check = { '*.py' = 'ruff check' }"]
)
def test_a_mistake_in_the_settings_names_its_line(shop, line):
    shop.write("ownership/remit.toml", f"[gate]\n{line}\n")
    assert "remit.toml:2: " in shop.remit("gate").stderr
