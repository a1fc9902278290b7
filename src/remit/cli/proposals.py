"""Changing a contract by proposal, and bringing older code into line with it."""

import click


@click.command()
def propose() -> None:
    """Add an entry to the pending file: --section S --why W --verify V TEXT."""
    raise NotImplementedError


@click.command()
def sync() -> None:
    """List entries, decide them (--adopt N, --modify N TEXT, --defer N, --reject N), --approve."""
    raise NotImplementedError


@click.command()
def align() -> None:
    """Show the findings of `remit review add --older` by owner. A person then runs --approve."""
    raise NotImplementedError
