"""What rooms and seats may be called. Names go into paths, commands and the frames of messages."""

import re

from remit.errors import UsageError
from remit.text import printable

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_LOOK_ALIKES = str.maketrans("013457l", "oieasti")
_NOWHERE_IN_A_SEAT = {"person", "human", "remit", "charter"}
_NOT_A_WHOLE_SEAT = {"user", "operator", "admin", "system", "rules", "you", "me"}
_FILLER = {"", "a", "the", "my", "our", "your", "real"}


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def check(name: str, noun: str) -> None:
    if not is_name(name):
        raise UsageError(
            f"'{printable(name[:60])}' cannot name a {noun}. Use up to 40 letters,"
            " digits, dots, dashes and underscores, and start with a letter or digit."
        )


def check_seat(name: str) -> None:
    check(name, "seat")
    words = [word for word in re.split(r"[._-]", name.rstrip("0123456789")) if word not in _FILLER]
    whole = {"".join(words), re.sub(r"^(the|your)|[._-]", "", name)}
    in_part = _shapes({*words, *whole}) & _shapes(_NOWHERE_IN_A_SEAT)
    if in_part or _shapes(whole) & _shapes(_NOT_A_WHOLE_SEAT):
        raise UsageError(
            f"a seat called {name} could pass for the person or for remit."
            " Name it after your repository or your work."
        )


def _shapes(words: set[str]) -> set[str]:
    return {word.translate(_LOOK_ALIKES).replace("rn", "m") for word in words}
