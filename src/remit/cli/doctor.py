import sys
import time
from dataclasses import asdict

import click

from remit.cli.common import current_repo, json_option, print_json
from remit.doctor import Check, examine
from remit.text import age


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """It runs each installed hook for real, and changes nothing. Exits 1 if it finds a fault."""
    checks = examine(current_repo())
    if as_json:
        print_json([asdict(check) for check in checks])
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            _show(check, width)
    sys.exit(1 if any(check.findings for check in checks) else 0)


def _show(check: Check, width: int) -> None:
    word, colour = ("FAULT", "red") if check.findings else ("ok   ", "green")
    fired = ", ".join(
        f"{event} {f'{age(time.time() - at)} ago' if at else 'never'}"
        for event, at in check.last_fired.items()
    )
    line = f"{check.name:{width}}  {fired and f'last fired: {fired}'}"
    click.echo(f"{click.style(word, fg=colour)}  {line}".rstrip())
    for finding in check.findings:
        for text in f"{finding.problem}\nFix: {finding.fix}".splitlines():
            click.echo(f"         {text}")
