"""A refusal leads with what matters most, and asks for nothing that would not help."""

import pytest

from tests.rules.helpers import refusal_of


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("mv src lib", "to orders"),
        ("mv ownership old", "No session may change it"),
        ("rm -rf .git", "No session may change it"),
    ],
)
def test_an_unowned_file_does_not_hide_a_firmer_obstacle(shop, command, wanted):
    refusal = refusal_of(shop.session("billing"), command)
    assert wanted in refusal
    assert "remit assign" not in refusal
