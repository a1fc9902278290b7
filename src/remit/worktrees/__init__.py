"""Worktrees: starting one for a session, and landing or dropping its work."""
