"""The run lock: one run at a time in the test environment."""

from remit.lock.local import blocker, holder, prepare
from remit.lock.record import Holder

__all__ = ["Holder", "blocker", "holder", "prepare"]
