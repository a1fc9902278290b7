import pytest

from tests.cases import fixture
from tests.cases.verifier import Verifier


@pytest.fixture(scope="session")
def busy_shop(tmp_path_factory):
    """The fixture to judge in. No command is ever run here."""
    return fixture.build(tmp_path_factory.mktemp("judged"))


@pytest.fixture(scope="session")
def verifier(tmp_path_factory):
    return Verifier(fixture.build(tmp_path_factory.mktemp("verified")))
