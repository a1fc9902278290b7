"""The lock server's URL, whose password must reach nothing but the server."""

import re
from urllib.parse import unquote

from psycopg import Error
from psycopg.conninfo import conninfo_to_dict

from remit.errors import UsageError

_SECRET = re.compile(r"://[^:@]*:([^@]+)@|[?&](?:ssl)?password=([^&]+)")
# With an @ anywhere else, libpq would take part of a password for a host, and say so in errors.
_UNAMBIGUOUS = re.compile(r"postgres(ql)?://([^@/?]*@)?[^@]*")


def checked(url: str) -> str:
    """`url`, if libpq will read it as it was meant. The error repeats none of it."""
    url = url.strip()
    try:
        ports = str(conninfo_to_dict(url).get("port", ""))
        valid = _UNAMBIGUOUS.fullmatch(url) and re.fullmatch(r"[0-9,]*", ports)
    except (Error, UnicodeError):
        valid = None
    if not valid:
        raise UsageError(
            "REMIT_LOCK_URL is not a valid postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
            "In a user name or password, write @ / ? & % as %40 %2F %3F %26 %25."
        )
    return url


def without_password(text: str, url: str) -> str:
    written = {"".join(groups) for groups in _SECRET.findall(url.strip())}
    for secret in sorted(written | set(map(unquote, written)), key=len, reverse=True):
        # Never within a word: `py***` would give away that the password is `test`.
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", text)
    return text
