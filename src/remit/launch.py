"""How an installed hook calls back into this installation of remit."""

import sys


def python_command(module: str, *arguments: str) -> list[str]:
    """A command that runs `module` from any directory, whatever the PATH."""
    # Neither PYTHONPATH nor the user's project may shadow our imports. -I would also hide a
    # remit that was installed with `pip install --user`.
    return [sys.executable, "-EP", "-m", module, *arguments]
