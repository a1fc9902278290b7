import pytest

TESTS = """
import json, os, subprocess, pytest

def holder():
    return json.loads(subprocess.check_output(["remit", "lock", "status", "--json"]))["holder"]

@pytest.mark.integration
@pytest.mark.parametrize("number", range(2))
def test_with_the_environment(number):
    assert holder()["command"][0] == "pytest"
    subprocess.check_call(["remit", "lock", "run", "--", "true"])

def test_unit():
    print("held" if holder() else "free")
"""


@pytest.fixture
def project(empty):
    empty.write("test_it.py", TESTS)
    return empty


def configure(project, *lines):
    project.write("pytest.ini", "\n".join(["[pytest]", "markers = integration", *lines]))


@pytest.mark.parametrize(
    ("setting", "state"),
    [("", "free"), ("remit_lock_markers = integration", "free"), ("remit_lock = true", "held")],
)
def test_unit_tests_take_the_lock_only_if_every_run_does(project, setting, state):
    configure(project, setting)
    assert state in project.ok("pytest", "-qs", "-m", "not integration")
    assert not (project.root / ".agent-work/.run-lock").exists()


@pytest.mark.parametrize(
    ("setting", "workers"),
    [
        ("remit_lock_markers = integration", "0"),
        ("remit_lock_markers = integration", "2"),
        ("remit_lock = true", "2"),
    ],
)
def test_one_lock_covers_the_run_and_its_workers(project, setting, workers):
    configure(project, setting, "remit_lock_wait = 0")
    assert "3 passed" in project.ok("pytest", "-n", workers)
    assert "free" in project.ok("remit", "lock", "status")


@pytest.mark.parametrize("workers", ["0", "1"])
def test_nothing_runs_while_another_holds_it(project, workers):
    configure(project, "remit_lock_markers = integration", "remit_lock_wait = 0")
    project.write(".agent-work/.run-lock", "")
    result = project.run("pytest", "-n", workers)
    assert result.returncode == 75
    assert "Nothing ran" in result.stdout + result.stderr
    assert "passed" not in result.stdout
    project.ok("pytest", "--collect-only")
