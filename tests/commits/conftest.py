import pytest

from remit import githooks
from tests.commits.support import PEERS, routed


@pytest.fixture
def billing(shop):
    """Billing's shell, in a tree where orders has staged a change."""
    githooks.install(shop.repo)
    shop.write(PEERS, "staged\n")
    shop.git("add", PEERS)
    return routed(shop, "billing")
