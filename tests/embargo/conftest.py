import pytest

from tests.agents import Agent
from tests.embargo.support import speak
from tests.scratch import Scratch


@pytest.fixture
def tool(shop, tmp_path):
    """The terminal of `parser`, in another repository. It has opened the room `talk`."""
    other = Scratch.create(tmp_path / "tool", shop.env)
    other.write("ownership/parser.allow", "/src/\n")
    other.write("src/parse.py")
    other.commit_all()
    parser = other.session("parser")
    parser.ok("remit", "room", "open", "talk", "--charter", "Dates", "--as", "parser")
    return parser


@pytest.fixture
def billing(shop):
    return Agent(shop.session("billing"), "one")


@pytest.fixture
def heard(billing, tool):
    """Billing, once it has heard the parser."""
    billing.run("remit room join talk --as shop")
    speak(tool, billing)
    return billing
