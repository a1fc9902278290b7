"""What programs do. A reader takes an invocation, reports its effects and gives its outcome."""

from collections.abc import Mapping, Sequence
from functools import partial

from remit.program_table import Program
from remit.shell.invocation import Invocation, Outcome, Reader, Reading, program_name
from remit.shell.programs.archives import ARCHIVES
from remit.shell.programs.cargo import read_cargo
from remit.shell.programs.copying import COPYING
from remit.shell.programs.editors import EDITORS
from remit.shell.programs.git import read_git
from remit.shell.programs.git.github import read_gh
from remit.shell.programs.hook_runners import HOOK_RUNNERS
from remit.shell.programs.inline_node import NODE
from remit.shell.programs.launchers import LAUNCHERS
from remit.shell.programs.listings import LISTINGS
from remit.shell.programs.own import read_remit
from remit.shell.programs.packages import PACKAGES
from remit.shell.programs.ruff import read_ruff
from remit.shell.programs.table import TABLE, read_program
from remit.shell.programs.utilities import UTILITIES
from remit.shell.programs.wrappers import WRAPPERS, named_wrapper

_FOLLOWERS: dict[str, Reader] = {
    **WRAPPERS,
    **LAUNCHERS,
    **UTILITIES,
    **LISTINGS,
    "git": read_git,
    "gh": read_gh,
    "remit": read_remit,
}
_WRITERS = TABLE | COPYING | EDITORS | ARCHIVES | HOOK_RUNNERS | NODE | PACKAGES
_WRITERS |= {"cargo": read_cargo, "ruff": read_ruff}


def _both(writer: Reader, follower: Reader, call: Invocation, reading: Reading) -> Outcome:
    """Some programs, such as `sed` and `sort`, write files and also pass a listing on."""
    outcome = follower(call, reading)
    writer(call, reading)
    return outcome


def _with_writers(
    readers: Mapping[str, Reader], writers: Mapping[str, Reader]
) -> dict[str, Reader]:
    both = {
        name: partial(_both, writers[name], readers[name]) for name in writers if name in readers
    }
    return {**readers, **writers, **both}


READERS = _with_writers(_FOLLOWERS, _WRITERS)


def readers_with(programs: Mapping[str, Program], wrappers: Sequence[str]) -> dict[str, Reader]:
    """The built-in readers and the user's, whose entries replace those of the same name."""
    own = {program_name(name): partial(read_program, entry) for name, entry in programs.items()}
    readers = _with_writers(_FOLLOWERS, {**_WRITERS, **own}) if own else dict(READERS)
    for text in filter(str.strip, wrappers):
        name = program_name(text.split()[0])
        readers[name] = named_wrapper(text, readers.get(name))
    return readers
