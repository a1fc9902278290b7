import os
import shutil
import signal
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import click

from remit.demo import Heading, Note, Scene, Step, replay

_COLOURS = {"billing": "cyan", "CI": "blue", "you": "magenta"}
_MOODS = {True: "green", False: "red", None: None}
_NAME_WIDTH = 9
_MARGIN = " " * (_NAME_WIDTH + len(" $ "))
_PAUSE_SECONDS = 0.5
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@click.command()
def demo() -> None:
    """Every command really runs, through the hooks that `remit init` installs. Your own
    repositories and settings are not touched, and nothing is left behind.
    """
    for interrupt in _INTERRUPTS:
        signal.signal(interrupt, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="remit-demo-") as folder:
        try:
            for scene in replay(Path(folder).resolve(), os.environ.get("PATH", os.defpath)):
                _show(scene)
                if sys.stdout.isatty():
                    time.sleep(_PAUSE_SECONDS)
        finally:
            # Let nothing cut the cleaning short.
            for interrupt in _INTERRUPTS:
                signal.signal(interrupt, signal.SIG_IGN)


def _show(scene: Scene) -> None:
    match scene:
        case Heading(text):
            click.secho(f"\n{text}", bold=True)
        case Note(text, happy):
            click.secho(text, fg=_MOODS[happy])
        case Step():
            _show_step(scene)


def _show_step(step: Step) -> None:
    prompt = click.style(f"{step.actor:>{_NAME_WIDTH}} $", fg=_COLOURS[step.actor])
    remark = click.style(f"  # {step.remark}", dim=True) if step.remark else ""
    click.echo(f"{prompt} {step.command}{remark}")
    width = max(shutil.get_terminal_size(fallback=(100, 24)).columns - len(_MARGIN), 20)
    for line in step.output.splitlines():
        for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False):
            click.secho(_MARGIN + part, fg="yellow" if step.output.startswith("remit:") else None)
