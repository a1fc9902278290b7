"""The gate: the full check, run once, on a tree that holds nobody else's unfinished work.

`checkout`, `environment`, `dependencies` and `process` know no session, and work in any repository.
"""

from remit.gate.checking import check, check_changes, set_up
from remit.gate.dependencies import lend_to_worktree
from remit.gate.greens import require_green, require_running

__all__ = [
    "check",
    "check_changes",
    "lend_to_worktree",
    "require_green",
    "require_running",
    "set_up",
]
