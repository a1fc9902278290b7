"""The fence: a view of the file system in which what is not a session's is read-only."""
