"""Programs that list files, and the filters that their output goes through."""

from collections.abc import Mapping

from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.programs.listings.filters import FILTERS
from remit.shell.programs.listings.find import read_find
from remit.shell.programs.listings.folders import read_fd, read_ls
from remit.shell.programs.listings.search import read_grep

_LISTINGS: dict[str, Reader] = {
    **FILTERS,
    **dict.fromkeys(["find", "gfind"], read_find),
    **dict.fromkeys(["fd", "fdfind"], read_fd),
    **dict.fromkeys(["grep", "egrep", "fgrep", "rg"], read_grep),
    "ls": read_ls,
}


def with_listings(readers: Mapping[str, Reader]) -> dict[str, Reader]:
    """Some filters also write, as `sed -i` does, so they keep the reader that they have."""
    both = {name: _both(readers[name], it) for name, it in _LISTINGS.items() if name in readers}
    return {**readers, **_LISTINGS, **both}


def _both(writes: Reader, prints: Reader) -> Reader:
    def read(call: Invocation, reading: Reading) -> Outcome:
        output = prints(call, reading).output
        return Outcome(writes(call, reading).ok, output)

    return read
