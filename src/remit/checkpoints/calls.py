"""The calls of a session that have begun, and may still be changing files."""

import json
import time

from remit.checkpoints import history
from remit.checkpoints.reach import Reach
from remit.identity import Caller
from remit.repo import Repo

# No runtime says when a background command ends, or that the user turned a call down.
LINGER_SECONDS = 15 * 60
_KEPT_SECONDS = 24 * 3600


def begin(repo: Repo, caller: Caller, key: str, reach: Reach) -> None:
    row = (bytes(repo.root), caller.key, key, reach.since, json.dumps(vars(reach)))
    with history.transaction(repo) as database:
        database.execute("DELETE FROM calls WHERE time < ?", (time.time() - _KEPT_SECONDS,))
        database.execute("REPLACE INTO calls VALUES (?, ?, ?, ?, ?)", row)


def running(repo: Repo, caller: Caller) -> dict[str, Reach]:
    sql = "SELECT key, reach FROM calls WHERE tree = ? AND session = ?"
    return {key: Reach(**json.loads(text)) for key, text in history.query(repo, sql, caller.key)}


def lingering(repo: Repo, caller: Caller) -> list[Reach]:
    oldest = time.time() - LINGER_SECONDS
    return [reach for reach in running(repo, caller).values() if reach.since > oldest]


def end(repo: Repo, caller: Caller, key: str) -> None:
    with history.transaction(repo) as database:
        sql = "DELETE FROM calls WHERE tree = ? AND session = ? AND key = ?"
        database.execute(sql, (bytes(repo.root), caller.key, key))
