"""Paths that one session has in place of their owner, until it has committed."""

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from remit import state
from remit.repo import Repo


@dataclass(frozen=True)
class Loan:
    path: str
    """A file or a folder, from the root."""
    lender: str
    """The owner whose files at `path` are lent. Empty for those that nobody owns."""
    borrower: str
    committed: bool = False
    """Whether the borrower has made a commit since."""


def current(repo: Repo) -> list[Loan]:
    rows = state.query(repo, "SELECT path, lender, borrower, committed FROM loans ORDER BY path")
    return [Loan(os.fsdecode(path), lender, to, bool(done)) for path, lender, to, done in rows]


def add(database: sqlite3.Connection, loans: Iterable[Loan]) -> None:
    database.executemany("REPLACE INTO loans VALUES (?, ?, ?, 0)", map(_row, loans))


def note_commit(database: sqlite3.Connection, borrower: str) -> None:
    database.execute("UPDATE loans SET committed = 1 WHERE borrower = ?", (borrower,))


def end(repo: Repo, loans: Iterable[Loan]) -> None:
    if rows := [(*_row(loan), loan.committed) for loan in loans]:
        with state.transaction(repo) as database:
            sql = "DELETE FROM loans WHERE (path, lender, borrower, committed) = (?, ?, ?, ?)"
            database.executemany(sql, rows)


def _row(loan: Loan) -> tuple[bytes, str, str]:
    return os.fsencode(loan.path), loan.lender, loan.borrower
