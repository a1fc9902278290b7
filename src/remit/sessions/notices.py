"""Things that a session is to be told on its next call."""

import time

from remit import state
from remit.identity import Caller
from remit.repo import Repo

_KEPT_SECONDS = 7 * 24 * 3600


def post(repo: Repo, caller: Caller, text: str) -> None:
    now, content = time.time(), text.encode(errors="replace").decode()
    with state.transaction(repo) as database:
        database.execute("DELETE FROM notices WHERE since < ?", (now - _KEPT_SECONDS,))
        database.execute("REPLACE INTO notices VALUES (?, ?, ?)", (caller.key, content, now))


def collect(repo: Repo, caller: Caller) -> list[str]:
    """Each notice is given out once."""
    sql = "SELECT text FROM notices WHERE session = ? ORDER BY since"
    if not state.query(repo, sql, caller.key):
        return []
    with state.transaction(repo) as database:
        texts = [text for (text,) in database.execute(sql, (caller.key,))]
        database.execute("DELETE FROM notices WHERE session = ?", (caller.key,))
    return texts
