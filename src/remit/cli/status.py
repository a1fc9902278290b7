import click

from remit.cli.common import current_caller, current_repo, json_option, print_json, print_table
from remit.overview import Overview, survey
from remit.text import age, some_of


@click.command()
@json_option
def status(as_json: bool) -> None:
    overview = survey(current_repo(), current_caller())
    if as_json:
        print_json(overview.as_json())
    else:
        _show(overview)


def _show(overview: Overview) -> None:
    rows = [
        [
            session.name + " (you)" * session.is_caller,
            some_of(session.patterns),
            some_of(session.uncommitted) or "-",
            "-" if session.oldest_edit_seconds is None else age(session.oldest_edit_seconds),
        ]
        for session in overview.sessions
    ]
    if overview.unowned:
        rows.append(["(nobody)", "-", some_of(overview.unowned), "-"])
    if rows:
        print_table(rows, header=["SESSION", "REMIT", "UNCOMMITTED", "OLDEST EDIT"])
    if not overview.sessions:
        click.echo("No session has an allowlist yet: remit assign NAME PATH…")
    click.echo(f"\nRun lock: {f'held by {overview.run_lock}' if overview.run_lock else 'free'}")
    if not overview.installed:
        click.echo("The hooks are not installed in this clone: remit init")
    elif overview.unwired:
        click.echo(f"The hooks for {' and '.join(overview.unwired)} are gone: remit init")
