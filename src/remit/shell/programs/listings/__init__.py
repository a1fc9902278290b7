"""Programs that list files, and the filters that their output goes through."""

from remit.shell.invocation import Reader
from remit.shell.programs.listings.filters import FILTERS
from remit.shell.programs.listings.find import read_find
from remit.shell.programs.listings.folders import read_fd, read_ls
from remit.shell.programs.listings.search import read_grep

LISTINGS: dict[str, Reader] = {
    **FILTERS,
    **dict.fromkeys(["find", "gfind"], read_find),
    **dict.fromkeys(["fd", "fdfind"], read_fd),
    **dict.fromkeys(["grep", "egrep", "fgrep", "rg"], read_grep),
    "ls": read_ls,
}
