"""The full soak: python -m tests.soak [ACTIONS [SEED]]"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.scratch import Scratch, clean_environment
from tests.soak.run import soak


def main(actions=10_000, seed=1):
    folder = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"The repository, and a diary of every call, are in {folder}", file=sys.stderr)
    result = soak(
        Scratch.create(folder / "repo", clean_environment(folder / "home")), actions, seed
    )
    print(result)
    if result.faults:
        sys.exit(1)
    shutil.rmtree(folder)


main(*map(int, sys.argv[1:]))
