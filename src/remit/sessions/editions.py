"""Which approved text of each contract a conversation has been told of."""

import time
from collections.abc import Iterable

from remit import state
from remit.ownership.contracts import Contract
from remit.repo import Repo

_KEPT_SECONDS = 90 * 24 * 3600


def catch_up(repo: Repo, reader: str, contracts: Iterable[Contract]) -> dict[Contract, str | None]:
    """Those that are news, each with the edition that was known. Each is given out once."""
    sql = "SELECT kind, edition FROM editions WHERE reader = ?"
    known = dict(state.query(repo, sql, reader))
    if not (unheard := [it for it in contracts if known.get(it.kind) != it.edition]):
        return {}
    with state.transaction(repo) as database:
        known, now = dict(database.execute(sql, (reader,)).fetchall()), time.time()
        database.execute("DELETE FROM editions WHERE since < ?", (now - _KEPT_SECONDS,))
        rows = [(reader, it.kind, it.edition, now) for it in unheard]
        database.executemany("REPLACE INTO editions VALUES (?, ?, ?, ?)", rows)
    return {it: known.get(it.kind) for it in unheard if known.get(it.kind) != it.edition}
