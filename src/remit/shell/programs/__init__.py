"""What programs do. A reader takes an invocation, reports its effects and gives its outcome."""

from remit.shell.invocation import Reader
from remit.shell.programs.git import read_git
from remit.shell.programs.git.github import read_gh
from remit.shell.programs.launchers import LAUNCHERS
from remit.shell.programs.listings import with_listings
from remit.shell.programs.own import read_remit
from remit.shell.programs.utilities import UTILITIES
from remit.shell.programs.wrappers import WRAPPERS

READERS: dict[str, Reader] = with_listings(
    {
        **WRAPPERS,
        **LAUNCHERS,
        **UTILITIES,
        "git": read_git,
        "gh": read_gh,
        "remit": read_remit,
    }
)
