"""How an installed hook calls back into this installation of remit."""

import sys


def python_command(module: str, *arguments: str) -> list[str]:
    """A command that runs `module` from any directory, whatever the PATH."""
    # -I keeps the user's project, and its PYTHONPATH, from shadowing our imports.
    return [sys.executable, "-I", "-m", module, *arguments]
