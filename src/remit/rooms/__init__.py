"""Rooms: agents in different repositories talk, and neither writes into the other's."""

from remit.rooms.summary import Summary, overview

__all__ = ["Summary", "overview"]
