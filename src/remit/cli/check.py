import sys
import unicodedata

import click

from remit.cli.common import current_repo, hint, json_option, print_json, require_person
from remit.ownership.allowlist import Line
from remit.ownership.check import Findings, check_partition
from remit.ownership.mend import mend
from remit.ownership.partition import Partition, session_names, sources
from remit.ownership.stale import Survey, survey
from remit.text import count


@click.command()
@click.option("--fix", is_flag=True, help="Make stale lines follow their files. For a person.")
@json_option
def check(fix: bool, as_json: bool) -> None:
    """The proof is on the patterns, so it holds for files that do not exist yet too.
    A line whose files were moved or deleted is stale, and fails the check.
    """
    repo = current_repo()
    edits = []
    if fix:
        from remit.fence import restart  # It brings in all the rules.

        require_person()
        with restart.watching(repo, hint):
            edits = mend(repo)
    findings = check_partition(sources(repo), repo)
    found = Survey() if findings.errors else survey(repo, Partition.load(repo).pattern_lists)
    problems = [*findings.messages, *map(str, found.stale)]
    if as_json:
        fixed = [{**e.line.as_json(), "now": e.texts, "left_to": e.ceded} for e in edits]
        print_json({"ok": not problems, **_check_json(findings, found), "fixed": fixed})
    else:
        all_well = f"{count(len(session_names(repo)), 'allowlist')}, no overlap."
        click.echo("\n".join([*map(str, edits), *(problems or [all_well])]))
        if found.unmatched:
            hint(
                "\n".join(
                    f"note: {line} matches no file{_accents(line)}" for line in found.unmatched
                )
            )
        if found.stale:
            hint("To make these lines follow their files, a person runs: remit check --fix")
    sys.exit(1 if problems else 0)


def _check_json(findings: Findings, found: Survey) -> dict[str, object]:
    return {
        "errors": [
            {"file": str(error.file), "line": error.line, "problem": error.problem}
            for error in findings.errors
        ],
        "overlaps": [
            {
                "sessions": overlap.sessions,
                "lines": [line.as_json() for line in overlap.lines],
                "example": overlap.example,
            }
            for overlap in findings.overlaps
        ],
        "stale": [
            {**stale.line.as_json(), "moved": stale.moved, "deleted": stale.deleted}
            for stale in found.stale
        ],
        "unmatched": [line.as_json() for line in found.unmatched],
    }


def _accents(line: Line) -> str:
    whole = unicodedata.is_normalized("NFC", line.text)
    return "" if whole else "; its accents are separate characters, so try typing them again"
