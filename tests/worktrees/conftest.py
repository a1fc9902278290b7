import pytest

from remit import githooks


@pytest.fixture
def shop(shop):
    githooks.install(shop.repo)
    return shop
