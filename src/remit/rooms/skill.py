"""The skill that teaches a runtime's model to use rooms."""

from pathlib import Path

from remit.runtimes.skills import Definition

TOPIC = "rooms"


def definitions() -> list[Definition]:
    description, _, text = Path(__file__).with_suffix(".md").read_text("utf-8").partition("\n\n")
    return [Definition("skill", "remit-room", description, text)]
