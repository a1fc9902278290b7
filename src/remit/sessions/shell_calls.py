"""Whose shell command a process is part of, where its environment cannot say.

A subagent's shell may have its parent's variables, and some clients put no id there at all. The
pre-tool hook does know, and leaves a ticket. A git hook or `remit` then finds the ticket whose
text is on the command line of one of its ancestors. Rewriting the command would be simpler, but
would cost the user their pre-approved commands.
"""

import hashlib
import re
import time
from contextlib import suppress
from typing import NamedTuple

from remit import processes, state
from remit.errors import StateError
from remit.identity import Caller
from remit.repo import Repo

_KEPT_SECONDS = 3600
_HEAD = 6
# Clients quote a command in their own ways, which leave its letters and digits as they were.
_NOT_COMPARED = re.compile(r"[^A-Za-z0-9]+")


class _Ticket(NamedTuple):
    id: int
    head: str
    length: int
    digest: str
    shell: str
    running: bool
    sender: tuple[str, str, str]
    """The key of its caller, and that one's descent."""

    def is_in(self, text: str) -> bool:
        starts = (found.start() for found in re.finditer(f"(?={self.head})", text))
        return any(_digest(text[at : at + self.length]) == self.digest for at in starts)


def begin(repo: Repo, family: str, caller: Caller, command: str) -> None:
    """`family` is what the shell's environment will show: a session's id, or its launch name."""
    text, now = _NOT_COMPARED.sub("", command), time.time()
    row = (family, caller.key, text[:_HEAD], len(text), _digest(text), now, *caller.descent)
    with state.transaction(repo) as database:
        database.execute("DELETE FROM shell_calls WHERE since < ?", (now - _KEPT_SECONDS,))
        sql = "INSERT INTO shell_calls VALUES (NULL, ?, ?, ?, ?, ?, ?, '', 1, ?, ?)"
        database.execute(sql, row)


def finish(repo: Repo, family: str, caller: Caller, command: str) -> None:
    """The ticket stays, for a command that goes on in the background."""
    sql = "UPDATE shell_calls SET running = 0 WHERE family = ? AND session = ? AND digest = ?"
    state.execute(repo, sql, family, caller.key, _digest(_NOT_COMPARED.sub("", command)))


def finish_all(repo: Repo, caller: Caller) -> None:
    """A call that the user declined is never reported as finished."""
    if state.query(repo, "SELECT 1 FROM shell_calls WHERE session = ? AND running", caller.key):
        state.execute(repo, "UPDATE shell_calls SET running = 0 WHERE session = ?", caller.key)


def exist(repo: Repo, family: str) -> bool:
    return bool(state.query(repo, "SELECT 1 FROM shell_calls WHERE family = ? LIMIT 1", family))


def caller_above(repo: Repo, family: str) -> Caller | None:
    """The caller whose command one of this process's ancestors is running."""
    tickets = [ticket for ticket in _tickets(repo, family) if ticket.length]
    found: tuple[list[_Ticket], str] | None = None
    # The outermost match is the client's own shell; an inner one may be a mere part of its command.
    for ancestor in processes.ancestors() if tickets else ():
        if any(re.fullmatch(r"-\w*c\w*", word) for word in ancestor.arguments):
            text = _NOT_COMPARED.sub("", "".join(ancestor.arguments))
            if matches := [ticket for ticket in tickets if ticket.is_in(text)]:
                found = matches, f"{processes.address(ancestor.pid)}@{ancestor.started}"
    return Caller.from_key(*_claim(repo, *found).sender) if found else None


def only_caller(repo: Repo, family: str) -> Caller | None:
    """The caller of every command that is running now, if there is just one."""
    senders = {ticket.sender for ticket in _tickets(repo, family) if ticket.running}
    return Caller.from_key(*senders.pop()) if len(senders) == 1 else None


def _claim(repo: Repo, matches: list[_Ticket], shell: str) -> _Ticket:
    """Of callers that sent the very same text, each gets one shell. Which is of no consequence."""
    longest = max(ticket.length for ticket in matches)
    twins = [ticket for ticket in matches if ticket.length == longest]
    running = [ticket for ticket in twins if ticket.running] or twins[:1]
    if claimed := [ticket for ticket in twins if ticket.shell == shell]:
        return claimed[0]
    if len({ticket.sender for ticket in running}) > 1:
        with suppress(StateError), state.transaction(repo) as database:
            for ticket in running:
                sql = "UPDATE shell_calls SET shell = ?1 WHERE id = ?2 AND shell IN ('', ?1)"
                if database.execute(sql, (shell, ticket.id)).rowcount:
                    return ticket
    return running[0]


def _tickets(repo: Repo, family: str) -> list[_Ticket]:
    columns = "id, head, length, digest, shell, running, session, agent_type, parent"
    sql = f"SELECT {columns} FROM shell_calls WHERE family = ? ORDER BY id DESC LIMIT 200"
    return [_Ticket._make([*row[:-3], row[-3:]]) for row in state.query(repo, sql, family)]


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
