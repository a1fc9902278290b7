"""Commit early: a session that stops with uncommitted work is told so, once."""

import os

from remit import state
from remit.rules.access import Access
from remit.rules.refusal import worktree_command
from remit.sessions import kin
from remit.text import count, some_of


def reminder(access: Access) -> str | None:
    """It is due again only when every file that it named has been committed or reverted."""
    if access.barrier and access.workplace:
        access = Access(access.workplace.repo, access.caller)
    repo, session, paths = access.repo, access.caller.key, access.own_changes()
    if paths and kin.awaited(repo, access.caller, repo.env):
        return None
    told = state.query(repo, "SELECT path FROM reminders WHERE session = ?", session)
    if {os.fsdecode(path) for (path,) in told} & set(paths) or not (told or paths):
        return None
    with state.transaction(repo) as database:
        database.execute("DELETE FROM reminders WHERE session = ?", (session,))
        rows = [(session, os.fsencode(path)) for path in paths]
        database.executemany("INSERT INTO reminders VALUES (?, ?)", rows)
    if not paths:
        return None
    if access.is_private:
        finish = worktree_command("finish", access.caller, "-m", "MESSAGE")
        step = f"land it: {finish}" if access.started_worktree else "commit it on its branch."
        return (
            f"remit: you have {count(len(paths), 'uncommitted file')} ({some_of(paths)}) in your "
            "worktree. If the work is unfinished, or the user has not asked for commits, say so "
            f"and stop.\nOtherwise {step}"
        )
    return (
        f"remit: you have {count(len(paths), 'uncommitted file')} ({some_of(paths)}), in a tree "
        "that others share. If the work is unfinished, or the user has not asked for commits, "
        "say so and stop.\nOtherwise commit it: remit commit -m MESSAGE"
    )
