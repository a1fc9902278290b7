"""Write the manual's generated files: the command reference, and the picture of `remit demo`.

Run it with the Python that remit is installed in, after a change to a help text or to the demo.
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path

import click
from click.testing import CliRunner

from remit.cli import COMMANDS, main

DOCS = Path(__file__).parent
COLUMNS = 100

PREFACE = """\
# Commands

<!-- Generated from the help texts by `python docs/generate.py`. Edit those, not this page. -->

This is what `--help` prints for each command. Results go to stdout, and hints and progress to
stderr. Without a terminal, nothing prompts. A *session* is one agent at work, and a *person* is
you, in a terminal that is no agent's.

| Exit status | Meaning |
| --- | --- |
| 0 | Done |
| 1 | A refusal, or a check that failed |
| 2 | The command line is wrong |
| 69 | The lock server cannot be reached |
| 75 | Busy or timed out: nothing ran, so try again |

`remit run` and `remit lock run` pass their command's status on.
"""

# By ANSI code.
STYLES = {
    "1": 'font-weight="bold"',
    "2": 'fill="#8b949e"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#56d364"',
    "33": 'fill="#e3b341"',
    "34": 'fill="#79c0ff"',
    "35": 'fill="#d2a8ff"',
    "36": 'fill="#56d4dd"',
}
CELL_WIDTH, LINE_HEIGHT, PADDING = 7.3, 16, 14


def reference() -> str:
    root = main.make_context("remit", [], resilient_parsing=True, terminal_width=COLUMNS)
    index = ["| Job | Commands |", "| --- | --- |"]
    sections: list[str] = []
    for job, names in COMMANDS.items():
        links = ", ".join(f"[`{name}`](#remit-{name})" for name in names)
        index.append(f"| {job} | {links} |")
        for name in names:
            sections += _sections(root, name, "##")
    return "\n".join([PREFACE, *index, "", *sections])


def _sections(parent: click.Context, name: str, level: str) -> Iterator[str]:
    command = parent.command.get_command(parent, name)
    context = command.context_class(command, parent, name, **command.context_settings)
    # Every command has --help, and a group's commands follow it in full.
    text = re.sub(r"\n  (-h, )?--help .*", "", context.get_help()).partition("\nCommands:")[0]
    text = re.sub(r"\n\s*\n", "\n\n", text).rstrip().removesuffix("Options:").rstrip()
    yield f"{level} {context.command_path}\n\n```text\n{text}\n```\n"
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            yield from _sections(context, inner, f"{level}#")


def picture(output: str) -> str:
    """A terminal that shows `output`, with its colours."""
    lines = output.splitlines()
    width = round(max(len(click.unstyle(line)) for line in lines) * CELL_WIDTH) + 2 * PADDING
    height = len(lines) * LINE_HEIGHT + 2 * PADDING
    rows, style = [], ""
    for number, line in enumerate(lines, 1):
        spans = ""
        for code, text in re.findall(r"(?:\x1b\[(\d+)m|^)([^\x1b]*)", line):
            style = STYLES.get(code, "") if code else style
            text = html.escape(text, quote=False)
            spans += f"<tspan {style}>{text}</tspan>" if style and text else text
        baseline = PADDING + number * LINE_HEIGHT - 4
        rows.append(f'<text x="{PADDING}" y="{baseline}" xml:space="preserve">{spans}</text>\n')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" fill="#e6edf3" font-size="12"'
        ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">\n'
        f'<rect width="{width}" height="{height}" rx="8" fill="#161b22"/>\n{"".join(rows)}</svg>\n'
    )


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(reference())
    demo = CliRunner().invoke(main, ["demo"], color=True, env={"COLUMNS": str(COLUMNS)})
    if demo.exit_code:
        raise SystemExit(f"remit demo failed:\n{demo.output}")
    (DOCS / "demo.svg").write_text(picture(demo.stdout))
