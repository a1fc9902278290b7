"""Which sessions have heard another agent in a room, and wait for a person's approval.

A room's messages are numbered. A session is under embargo while the last peer's message that it
was shown is later than the last that a person approved. Both numbers live in the rooms' folder,
since a command in a runtime's sandbox may not be able to write the git directory.
"""

import os
import re
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from remit import files
from remit.errors import DamagedError
from remit.identity import ORIGIN_VARIABLE, SESSION_VARIABLE, Caller, Kind, from_environment
from remit.repo import Repo

RECORDS = ".records.v1"
"""What remit keeps beside the messages. It outlives a room's own folder."""
HEARD = "heard"
_ANYWHERE = "anywhere"
_PLAIN = re.compile(r"[A-Za-z0-9_.-]{0,100}")


def rooms_folder(env: Mapping[str, str]) -> Path:
    return Path(_rooms_folder(env))


def started_in(env: Mapping[str, str]) -> Repo | None:
    """The repository of a session that `remit run` started, wherever it has gone since."""
    if not (env.get(SESSION_VARIABLE) and env.get(ORIGIN_VARIABLE)):
        return None
    return next(Repo.around(env[ORIGIN_VARIABLE], env), None)


def awaiting_approval(repo: Repo, caller: Caller) -> list[str]:
    """The rooms in which this session has received what no person has approved since."""
    if not os.path.exists(f"{_rooms_folder(repo.env)}/{RECORDS}/sessions"):
        return []
    selves = (Session(each, repo, repo.env) for each in (caller, *_without_name(repo, caller)))
    heard = (record for session in selves for record in session.records(HEARD))
    return sorted({room for room, file in heard if _number(file) > approved(repo.env, room)})


def _without_name(repo: Repo, caller: Caller) -> list[Caller]:
    """Who a session was before it joined under a name, and still is outside its repository."""
    from remit import state  # SQLite is slow to import, and sending a message needs none.

    if caller.kind is not Kind.NAMED:
        return []
    rows = state.query(repo, "SELECT id FROM names WHERE session = ?", caller.key)
    return [Caller(Kind.UNNAMED, runtime_id) for (runtime_id,) in rows]


class Session(NamedTuple):
    """A caller in one repository, with all of its worktrees, or in none."""

    caller: Caller
    repo: Repo | None
    env: Mapping[str, str]

    @property
    def key(self) -> str:
        return _digest(f"{self.caller.key} {self._place}")

    def __str__(self) -> str:
        if self.repo is None or self.caller.is_person:
            return str(self.caller)
        return f"{self.caller} in {self.repo.main_root}"

    def record(self, room: str, kind: str) -> Path:
        return Path(f"{self.folder}/{room}@{self._place}@{kind}")

    def records(self, kind: str) -> list[tuple[str, Path]]:
        """By room. One made outside any repository counts in all, or `cd` would shed it."""
        try:
            names = os.listdir(folder := self.folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        endings = (f"@{self._place}@{kind}", f"@{_ANYWHERE}@{kind}")
        mine = sorted(name for name in names if name.endswith(endings))
        return [(name.partition("@")[0], Path(folder, name)) for name in mine]

    def hear(self, room: str, number: int) -> None:
        """Call this before showing a peer's message."""
        file = self.record(room, HEARD)
        if not self.caller.is_person and number > max(_number(file), approved(self.env, room)):
            # Git's hooks know a session only by what its environment says of it.
            seeming = self._replace(caller=from_environment(self.env))
            make_private_folder(Path(seeming.folder))
            write_privately(file, f"{number}\n{self}")

    @property
    def folder(self) -> str:
        """githooks/hook.sh looks for this too, to spare every other session a call to remit."""
        kind, name = self.caller.kind.name, self.caller.name
        folder = f"{kind}.{name}" if _PLAIN.fullmatch(name) else _digest(self.caller.key)
        return f"{_rooms_folder(self.env)}/{RECORDS}/sessions/{folder}"

    @property
    def _place(self) -> str:
        # A name means another session in each repository. A runtime's id means one everywhere.
        if self.repo is None or self.caller.kind in (Kind.PERSON, Kind.UNNAMED):
            return _ANYWHERE
        return _digest(str(self.repo.common_dir))


def approved(env: Mapping[str, str], room: str) -> int:
    """The last message that a person has approved."""
    return _number(records_of(env, room) / "approved")


def approve(env: Mapping[str, str], room: str, number: int) -> None:
    write_privately(records_of(env, room) / "approved", f"{max(number, approved(env, room))}\n")


def waiting_in(env: Mapping[str, str], room: str) -> list[str]:
    """The sessions that an approval of this room would free, in words."""
    heard = rooms_folder(env).glob(f"{RECORDS}/sessions/*/{room}@*@{HEARD}")
    limit = approved(env, room)
    waiting = (os.fsdecode(file.read_bytes()) for file in heard if _number(file) > limit)
    return sorted(record.partition("\n")[2] for record in waiting)


def records_of(env: Mapping[str, str], room: str) -> Path:
    return Path(f"{_rooms_folder(env)}/{RECORDS}/rooms/{room}")


def write_privately(file: Path, content: str) -> None:
    make_private_folder(file.parent)
    files.replace(file, content.encode(errors="backslashreplace"), 0o600)


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        folder.chmod(0o700)


def _rooms_folder(env: Mapping[str, str]) -> str:
    base = env.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = f"{env.get('HOME') or os.path.expanduser('~')}/.local/state"
    return f"{base}/remit/rooms"


def _number(file: Path) -> int:
    try:
        return int(file.read_bytes().partition(b"\n")[0])
    except FileNotFoundError:
        return 0
    except ValueError:
        raise DamagedError(file, "it does not start with a number") from None


def _digest(text: str) -> str:
    return blake2b(os.fsencode(text), digest_size=8).hexdigest()
