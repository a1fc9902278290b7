import os
import sys

import click

from remit.cli.common import current_repo, json_option, print_json, print_table
from remit.ownership.allowlist import Line
from remit.ownership.check import check_partition
from remit.ownership.partition import session_names, sources
from remit.sessions.lookup import look_up
from remit.text import count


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
                    "lines": [_line_json(line) for line in answer.claims.values()],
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


@click.command()
@json_option
def check(as_json: bool) -> None:
    """The proof is on the patterns, so it holds for files that do not exist yet too."""
    repo = current_repo()
    findings = check_partition(sources(repo), repo)
    if as_json:
        print_json(
            {
                "ok": not findings.messages,
                "errors": [
                    {"file": str(error.file), "line": error.line, "problem": error.problem}
                    for error in findings.errors
                ],
                "overlaps": [
                    {
                        "sessions": overlap.sessions,
                        "lines": [_line_json(line) for line in overlap.lines],
                        "example": overlap.example,
                    }
                    for overlap in findings.overlaps
                ],
            }
        )
    else:
        all_well = f"{count(len(session_names(repo)), 'allowlist')}, no overlap."
        click.echo("\n".join(findings.messages) or all_well)
    sys.exit(1 if findings.messages else 0)


def _line_json(line: Line) -> dict[str, object]:
    return {"file": line.file, "line": line.number, "pattern": line.text}
