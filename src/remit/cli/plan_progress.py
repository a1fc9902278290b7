"""The `remit plan` commands that advance a plan, and show how far it is."""

import click

COMMANDS: list[click.Command] = []
