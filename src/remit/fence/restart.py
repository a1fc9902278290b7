"""A fence stays as it was put up. This tells who must restart for a change of ownership."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from remit.effects import Effect, Remove, Write
from remit.errors import RemitError
from remit.fence.layout import Layout
from remit.identity import Kind
from remit.ownership.partition import Partition
from remit.repo import Repo, resolve
from remit.rules import Context, Refusal
from remit.sessions import presence
from remit.text import Say, printable


def note_launch(repo: Repo, session: str, *, fenced: bool) -> None:
    marker = _marker(repo, session)
    if fenced:
        marker.touch()
    else:
        marker.unlink(missing_ok=True)


def is_fenced(repo: Repo, session: str) -> bool:
    """Whether the session was last launched behind a fence."""
    return _marker(repo, session).exists()


@contextmanager
def watching(repo: Repo, tell: Say) -> Iterator[None]:
    """Around an edit of the allowlists: name each running session whose fence it outdates."""
    named = (caller.name for caller in presence.active(repo) if caller.kind is Kind.NAMED)
    sessions = [name for name in named if is_fenced(repo, name)]
    if not sessions:
        yield
        return
    layout = Layout(repo)
    before = _fences(layout, sessions)
    yield
    after = _fences(layout, sessions)
    for name in sessions:
        if before is None or after is None or before[name] != after[name]:
            tell(f"{name} is running behind a fence that shows the old ownership. Restart it.")


def outdated(effects: Iterable[Effect], context: Context) -> Refusal | None:
    """For a write, from inside a fence, to a path that has become the caller's since."""
    for effect in effects:
        if not isinstance(effect, Write | Remove):
            continue
        path = resolve(effect.path, follow=isinstance(effect, Write))
        place = context.place(path)
        own = place and place.access.allowlist and place.access.allowlist.matches(place.path)
        if place and own and _is_read_only(Path(path)):
            return Refusal(
                f"{printable(place.path)} is yours now, but your fence was put up before that, "
                "and keeps it read-only.",
                f"Ask the user to restart {context.caller}. Until then, work on your other files.",
            )
    return None


def _fences(layout: Layout, sessions: list[str]) -> dict[str, set[str]] | None:
    try:
        partition = Partition.load(layout.repo)
    except RemitError:
        return None
    return {name: layout.of_peers(name, partition) for name in sessions}


def _is_read_only(path: Path) -> bool:
    existing = next(each for each in (path, *path.parents) if os.path.exists(each))
    return bool(os.statvfs(existing).f_flag & os.ST_RDONLY)


def _marker(repo: Repo, session: str) -> Path:
    return repo.state_dir / "sessions" / f"{session}.fenced"
