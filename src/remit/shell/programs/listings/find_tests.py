"""The tests of `find`, put to a real file. None means that the answer may go either way."""

import math
import os
import re
import stat
import time
from fnmatch import fnmatchcase

from remit.shell.patterns import pattern_of
from remit.shell.programs.listings.entries import Entry
from remit.shell.programs.listings.regexes import Dialect, translated

PATH_TESTS = ("-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex")
_TYPES = {"f": stat.S_IFREG, "d": stat.S_IFDIR, "l": stat.S_IFLNK, "p": stat.S_IFIFO}
_TYPES |= {"s": stat.S_IFSOCK, "b": stat.S_IFBLK, "c": stat.S_IFCHR}
_BYTES = {"": 512, "b": 512, "c": 1, "w": 2, "k": 2**10, "M": 2**20, "G": 2**30}
_AMOUNT = re.compile(r"([-+]?)([0-9]{1,18})([bcwkMG]?)")


def passes(test: str, operand: str, entry: Entry, dialect: Dialect, directory: str) -> bool | None:
    folds = test.startswith("-i")
    if test in ("-regex", "-iregex"):
        regex = translated(operand, dialect, folds)
        return None if regex is None else bool(regex.fullmatch(entry.shown))
    if test in ("-name", "-iname", *PATH_TESTS):
        text = entry.shown if test in PATH_TESTS else entry.name
        return matches(text.lower(), operand.lower()) if folds else matches(text, operand)
    try:
        return _by_status(test, operand, entry.path, directory)
    except OSError:
        return None


def matches(text: str, pattern: str) -> bool:
    pieces = enumerate(re.split(r"\\(.)", pattern))
    return fnmatchcase(text, pattern_of((piece, index % 2 == 1) for index, piece in pieces))


def _by_status(test: str, operand: str, path: str, directory: str) -> bool | None:
    status = os.lstat(path)
    kind, amount = stat.S_IFMT(status.st_mode), _AMOUNT.fullmatch(operand)
    match test:
        case "-type":
            return kind in map(_TYPES.get, operand.split(","))
        case "-xtype" if kind != stat.S_IFLNK:
            return kind in map(_TYPES.get, operand.split(","))
        case "-xtype" if operand == "l":
            return not os.path.exists(path)
        case "-lname" | "-ilname" if kind != stat.S_IFLNK:
            return False
        case "-empty" if kind == stat.S_IFDIR:
            return not os.listdir(path)
        case "-empty":
            return kind == stat.S_IFREG and status.st_size == 0
        case "-executable":
            return os.access(path, os.X_OK)
        case "-newer":
            return status.st_mtime_ns > os.stat(os.path.join(directory, operand)).st_mtime_ns
        case "-perm" if bits := re.fullmatch("([-/]?)([0-7]{1,4})", operand):
            mode, wanted = stat.S_IMODE(status.st_mode), int(bits[2], 8)
            if bits[1] == "/":
                return bool(mode & wanted or not wanted)
            return (mode & wanted if bits[1] else mode) == wanted
        case "-inum" | "-links" if amount:
            return _compared(status.st_ino if test == "-inum" else status.st_nlink, amount)
        case "-size" if amount:
            return _compared(math.ceil(status.st_size / _BYTES[amount[3]]), amount)
        case "-mtime" | "-atime" | "-ctime" | "-mmin" | "-amin" | "-cmin" if amount:
            unit = 60 if test.endswith("min") else 86_400
            age = (time.time() - getattr(status, f"st_{test[1]}time")) / unit
            return _compared(
                math.ceil(age) if unit == 60 and amount[1] != "-" else int(age), amount
            )
    return None


def _compared(number: int, amount: re.Match[str]) -> bool:
    limit = int(amount[2])
    return {"+": number > limit, "-": number < limit, "": number == limit}[amount[1]]
