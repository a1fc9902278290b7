"""The isolation that the tests of real clients rely on."""

import pytest

from tests.clients.namespace import require_namespaces, run_isolated
from tests.node_tools import unavailable


@pytest.fixture
def isolated(empty):
    require_namespaces()

    def run(script):
        return run_isolated(["sh", "-c", script], cwd=empty.root, env=empty.env, answer=None)

    return run


def test_a_client_has_no_route_and_is_not_root(isolated):
    assert isolated("tail -n +2 /proc/net/route; id -u; exit 3") == (3, "1000\n")


def test_what_a_client_leaves_running_ends_with_it(isolated, empty):
    assert isolated("exec 9>held; flock 9; sleep 60 >/dev/null 2>&1 &") == (0, "")
    assert empty.run("flock", "--nonblock", "held", "true").returncode == 0


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_tool_skips_a_test_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no node") as raised:
        unavailable("no node")
    assert raised.type is outcome.Exception
