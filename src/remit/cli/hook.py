import click

from remit.hook import main
from remit.runtimes import RUNTIMES


@click.command()
@click.argument("runtime", type=click.Choice(list(RUNTIMES)))
def hook(runtime: str) -> None:
    """It refuses in the runtime's own protocol, or prints nothing. It never approves a call."""
    main(runtime)
