import click

from remit.runtimes import RUNTIMES
from remit.warm import client


@click.command()
@click.argument("runtime", type=click.Choice(list(RUNTIMES)))
def hook(runtime: str) -> None:
    """It refuses in the runtime's own protocol, or prints nothing. It never approves a call."""
    client.main(client.HOOK, runtime)
