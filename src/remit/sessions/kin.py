"""An embargo follows its session, under whichever id, name or environment that turns up.

The tool hook ties the id of a conversation to each caller that has been in a room for it. That
id is the same for its subagents, in other repositories, and after a resume.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from remit import files, records
from remit.identity import SESSION_ID_VARIABLES, Caller, Kind
from remit.repo import Repo
from remit.sessions import embargoes
from remit.sessions.embargoes import Session

_TIED = "tied.v1"
_STATE_HOME = "rooms-home.v1"
"""Where the tool hook found the rooms, for a git that has been given another HOME."""


def awaited(repo: Repo | None, caller: Caller, env: Mapping[str, str], own: str = "") -> list[str]:
    """The rooms whose approval this caller waits for. `own` is its conversation's id, if known."""
    if caller.is_person:
        return []
    ids = filter(None, [own, *map(env.get, SESSION_ID_VARIABLES)])
    callers = {caller, *(Caller(Kind.UNNAMED, it) for it in ids)}
    rooms: set[str] = set()
    for view in _views(repo, env):
        for each in callers:
            rooms.update(embargoes.awaiting_approval(view, each))
            rooms.update(
                room
                for room, where, other in ties(view, each)
                if room in embargoes.awaiting_approval(where, other)
            )
    return sorted(rooms)


def has_been_in_a_room(repo: Repo, caller: Caller) -> bool:
    """One stat."""
    return os.access(_folder(repo, caller), os.F_OK)


def note(repo: Repo, caller: Caller, conversation: str) -> None:
    """For the tool hook, at each call of a caller that has been in a room."""
    _keep(repo.state_dir / _STATE_HOME, str(embargoes.rooms_folder(repo.env).parent.parent))
    if conversation:
        _tie(repo, Caller(Kind.UNNAMED, conversation), caller)


def rename(repo: Repo, old: Caller, new: Caller) -> None:
    """A watcher that was armed under the old name may deliver after the session has the new."""
    _tie(repo, new, old)


def ties(repo: Repo, caller: Caller) -> Iterator[tuple[str, Repo, Caller]]:
    """Each room that was entered for this caller, with where and by whom."""
    for room, file in Session(caller, repo, repo.env).records(_TIED):
        with records.reading(file) as stored:
            found = [(Path(root), Path(git), Caller.from_key(key)) for root, git, key in stored]
        for root, git_dir, entrant in found:
            yield room, Repo(root, git_dir, repo.env), entrant


def _tie(repo: Repo, heir: Caller, caller: Caller) -> None:
    if heir == caller or not has_been_in_a_room(repo, caller):
        return
    names = os.listdir(_folder(repo, caller))
    own = {(it.partition("@")[0], repo.main, caller) for it in names if not it.startswith(".")}
    known = set(ties(repo, heir))
    every = known | own | set(ties(repo, caller))
    for room in {room for room, _, _ in every - known}:
        rows = [[str(at.root), str(at.git_dir), who.key] for it, at, who in every if it == room]
        record = Session(heir, repo, repo.env).record(room, _TIED)
        embargoes.write_privately(record, json.dumps(sorted(rows)))


def _folder(repo: Repo, caller: Caller) -> str:
    return Session(caller, repo, repo.env).folder


def _views(repo: Repo | None, env: Mapping[str, str]) -> Iterator[Repo]:
    """The repository with each environment that may lead to the session's rooms."""
    root, git_dir = (repo.root, repo.git_dir) if repo else (Path(os.devnull), Path(os.devnull))
    yield (view := Repo(root, git_dir, env))
    if (origin := embargoes.started_in(env)) and origin.git_dir != git_dir:
        yield origin
    with suppress(FileNotFoundError, NotADirectoryError):
        noted = {**env, "XDG_STATE_HOME": os.fsdecode((view.state_dir / _STATE_HOME).read_bytes())}
        if embargoes.rooms_folder(noted) != embargoes.rooms_folder(env):
            yield Repo(root, git_dir, noted)


def _keep(file: Path, text: str) -> None:
    if not file.exists() or os.fsdecode(file.read_bytes()) != text:
        files.replace(file, os.fsencode(text))
