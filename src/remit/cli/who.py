import os

import click

from remit.cli.common import current_repo, json_option, print_json, print_table
from remit.sessions.lookup import look_up


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@json_option
def who(paths: tuple[str, ...], as_json: bool) -> None:
    """Each owner comes with the allowlist line that decides. A path need not exist."""
    repo = current_repo()
    answers = [look_up(os.path.join(os.getcwd(), path), repo) for path in paths]
    if as_json:
        print_json(
            [
                {
                    "path": answer.path,
                    "owners": list(answer.claims),
                    "lines": [line.as_json() for line in answer.claims.values()],
                    "note": answer.note,
                }
                for answer in answers
            ]
        )
        return
    print_table(
        [
            answer.path,
            ", ".join(answer.claims) or "nobody",
            "; ".join(filter(None, [answer.note, *map(str, answer.claims.values())])),
        ]
        for answer in answers
    )
