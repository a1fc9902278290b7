"""Numbered marks that the kernel keeps for as long as a descriptor is open in any process.

A mark is a shared lock on one byte of a file, owned by the open file and not by a process. Neither
filelock nor `flock` would do: one read-only file, all that a sandbox leaves us, must carry any
number of names and their queues.
"""

import fcntl
import os
import struct
import sys
from hashlib import blake2b

_NUMBER_BITS = 26
_TOPIC_BITS = 36

if sys.platform == "darwin":
    _GET, _SET = 92, 90  # F_OFD_GETLK and F_OFD_SETLK, which only some builds of Python name.
    _LAYOUT, _FIELDS = "qqihh", ("start", "length", "pid", "kind", "whence")
else:
    _GET, _SET = fcntl.F_OFD_GETLK, fcntl.F_OFD_SETLK
    _LAYOUT, _FIELDS = "hhqqi0q", ("kind", "whence", "start", "length", "pid")


def add(descriptor: int, topic: str, number: int = 0) -> None:
    _call(descriptor, _SET, fcntl.F_RDLCK, _origin(topic) + number, 1)


def drop_all(descriptor: int) -> None:
    _call(descriptor, _SET, fcntl.F_UNLCK, 0, 0)


def of_others(descriptor: int, topic: str) -> list[int]:
    """The numbers that other descriptors have marked under `topic`, in order."""
    origin = _origin(topic)
    numbers, spans = [], [(origin, origin + (1 << _NUMBER_BITS))]
    while spans:
        start, end = spans.pop()
        if start < end:
            # The kernel names any one lock in the span, so look on both sides of it.
            found = _call(descriptor, _GET, fcntl.F_WRLCK, start, end - start)
            if found["kind"] != fcntl.F_UNLCK:
                first = max(start, found["start"])
                numbers.append(first - origin)
                if found["length"]:
                    spans += [(start, first), (found["start"] + found["length"], end)]
    return sorted(numbers)


def _origin(topic: str) -> int:
    digest = int.from_bytes(blake2b(os.fsencode(topic), digest_size=8).digest())
    return digest % (1 << _TOPIC_BITS) << _NUMBER_BITS


def _call(descriptor: int, action: int, kind: int, start: int, length: int) -> dict[str, int]:
    values = {"kind": kind, "whence": os.SEEK_SET, "start": start, "length": length, "pid": 0}
    answer = fcntl.fcntl(descriptor, action, struct.pack(_LAYOUT, *map(values.get, _FIELDS)))
    return dict(zip(_FIELDS, struct.unpack(_LAYOUT, answer), strict=True))
