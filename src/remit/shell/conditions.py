"""The answers of `test`, `[` and `[[`, where they can be known beforehand."""

import os
from collections.abc import Sequence

from remit.shell.disk import Disk
from remit.shell.patterns import MAGIC
from remit.shell.values import Value, absolute


def holds(words: Sequence[Value], directory: Value, disk: Disk) -> bool | None:
    negated = len(words) > 1 and words[0] == "!"
    answer = _answer(words[negated:], directory, disk)
    return None if answer is None else answer != negated


def _answer(words: Sequence[Value], directory: Value, disk: Disk) -> bool | None:
    match words:
        case [str(text)] | ["-n", str(text)]:
            return text != ""
        case ["-z", str(text)]:
            return text == ""
        case [str(left), "=" | "==" | "!=" as operator, str(right)] if not MAGIC.search(right):
            return (left == right) != (operator == "!=")
        case ["-d", str(name)] if isinstance(path := absolute(directory, name), str):
            return bool(name) and disk.is_folder(path)
        case ["-e" | "-f" as flag, str(name)] if isinstance(path := absolute(directory, name), str):
            if not disk.disturbed:
                return bool(name) and (os.path.isfile if flag == "-f" else os.path.exists)(path)
    return None
