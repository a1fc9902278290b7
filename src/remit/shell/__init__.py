"""Shell text becomes effects. Nothing here knows an owner, or runs any part of the text.

`syntax` parses; `flow` and `walker` follow the tree, with `expansion` for its words; and each
program that is reached goes, as an `Invocation`, to its reader in `programs`.
"""

from collections.abc import Mapping, Sequence

from remit.effects import Effect, Unreadable
from remit.program_table import Program
from remit.shell.full_check import FullCheckWalker
from remit.shell.invocation import Invocation
from remit.shell.limits import LimitError
from remit.shell.locked_runs import with_whole_command
from remit.shell.programs import readers_with
from remit.shell.values import UNKNOWN


def read_command(
    text: str,
    directory: str,
    env: Mapping[str, str],
    programs: Mapping[str, Program] | None = None,
    wrappers: Sequence[str] = (),
    lock_commands: Sequence[str] = (),
    full_check: str = "",
) -> list[Effect]:
    """What `text` may do if a shell runs it in `directory`: each effect once, in order."""
    walker = FullCheckWalker(env, readers_with(programs or {}, wrappers), lock_commands, full_check)
    # A shell drops NULs, and no path can hold half of a surrogate pair.
    text = text.replace("\0", "").encode(errors="replace").decode()
    try:
        walker.script(text, Invocation((), directory, {}, UNKNOWN, ""), ["bash"])
    except LimitError as error:
        return [Unreadable(str(error))]
    must_wait = walker.leaves_a_run_behind
    # The check is first, so that nobody is told to take the run lock for what is refused anyway.
    effects = dict.fromkeys([*walker.full_checks, *walker.effects])
    return [with_whole_command(effect, text, must_wait) for effect in effects]
