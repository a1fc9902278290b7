import pytest
from hypothesis import settings

from tests.scratch import Scratch, clean_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SLOW = ("tests/clients/", "tests/test_install.py", "tests/lock/test_postgres.py")
ALWAYS = "tests/clients/test_claude.py"


def pytest_itemcollected(item):
    if item.nodeid.startswith(SLOW) and not item.nodeid.startswith(ALWAYS):
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def empty(tmp_path):
    """A new repository with no commit."""
    return Scratch.create(tmp_path / "repo", clean_environment(tmp_path / "home"))


@pytest.fixture
def shop(empty):
    """A clean repository in which billing and orders each own a folder. No hook is installed."""
    return stock_shop(empty)


def stock_shop(empty):
    for path in ("billing/api", "billing/fees", "orders/api", "orders/model", "core/types"):
        empty.write(f"src/{path}.py", "old = 1\n")
    empty.write("README.md", "old\n")
    empty.write(".gitignore", "build/\n__pycache__/\n")
    empty.write("ownership/billing.allow", "/src/billing/\n")
    empty.write("ownership/orders.allow", "/src/orders/\n")
    empty.commit_all()
    return empty
