"""What a shell offers for an argument. Where that cannot be read, it offers nothing."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

import click

from remit.errors import RemitError
from remit.repo import Repo

_Completer = Callable[[click.Context, click.Parameter, str], list[str]]

files = click.Path().shell_complete


def _offering(names: Callable[[], Iterable[str]]) -> _Completer:
    def complete(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
        with suppress(RemitError, OSError):
            return [name for name in names() if name.startswith(start) and name.isprintable()]
        return []

    return complete


@_offering
def sessions() -> list[str]:
    from remit.ownership.partition import session_names

    return session_names(Repo.governing(os.getcwd(), os.environ))


@_offering
def rooms() -> list[str]:
    from remit.rooms.store import Room

    return [room.name for room in Room.all(os.environ)]
