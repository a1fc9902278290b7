"""The installed names of the entry points."""

import sys
from functools import partial

from remit.warm import client


def _check(name: str) -> None:
    client.main("remit.entry_points", name, *sys.argv[1:])


check_file_ownership = partial(_check, "check-file-ownership")
check_command = partial(_check, "check-command")
check_staged = partial(_check, "check-staged")
check_run_lock = partial(_check, "check-run-lock")
