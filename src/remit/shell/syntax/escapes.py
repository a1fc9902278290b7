"""Backslash escapes, as `$'…'`, `printf` and `echo -e` read them."""

import re
import sys

_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|.)", re.S)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unescape(text: str) -> str:
    decoded = _ESCAPE.sub(_character, text)
    # Several escaped bytes may spell one character.
    return decoded.encode(errors="surrogateescape").decode(errors="surrogateescape")


def _character(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return bytes([int(code, 8) & 0xFF]).decode(errors="surrogateescape")
    if len(code) == 1:
        return _LETTERS.get(code, match[0])
    number = int(code[1:], 16)
    if code[0] == "x":
        return bytes([number]).decode(errors="surrogateescape")
    return chr(number) if number <= sys.maxunicode and not 0xD800 <= number < 0xE000 else match[0]
