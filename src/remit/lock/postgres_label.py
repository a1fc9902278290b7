"""A holder in the 63 ASCII characters of `application_name`, which every role may read.

    remit1 RUN SINCE name|host|who|command

The first three have a fixed width and no spaces between them. RUN is the start of the run's id.
"""

import re
import string
from collections.abc import Mapping
from urllib.parse import quote, unquote

from remit.lock.record import DEFAULT, RUNS_VARIABLE, Holder

PREFIX = "remit1"
_LIMIT = 63
_CUT = "..."
_PLAIN = re.sub(r"[%|]", "", string.punctuation)
_LABEL = re.compile(PREFIX + r"([0-9a-f]{8})([0-9a-f]{8})([^|]*)\|([^|]*)\|([^|]*)\|([^|]*)")


def encode(holder: Holder) -> str:
    """The longest of name, host and who is cut first. The command gets the room that is left."""
    head = f"{PREFIX}{holder.run[:8]:0<8}{int(holder.since):08x}"
    fields = ["" if holder.name == DEFAULT else holder.name, holder.host, holder.who]
    for width in range(_LIMIT, len(_CUT), -1):
        label = head + "".join(f"{_fit(field, width)}|" for field in fields)
        if len(label) <= _LIMIT:
            break
    room = _LIMIT - len(label)
    words = [_escape(word) for word in holder.command[:_LIMIT]]
    if len(" ".join(words)) > room:
        while words and len(" ".join([*words, _CUT])) > room:
            words.pop()
        words = words and [*words, _CUT]
    return label + " ".join(words)


def decode(label: str, env: Mapping[str, str], clock_lead: float) -> Holder | None:
    """`clock_lead` is how far our clock is ahead of the server's, by which SINCE is told."""
    if not (match := _LABEL.fullmatch(label)):
        return None
    run, since, name, host, who = map(unquote, match.groups()[:5])
    run = next((own for own in env.get(RUNS_VARIABLE, "").split() if own.startswith(run)), run)
    command = tuple(map(unquote, match[6].split()))
    return Holder(who, command, int(since, 16) + clock_lead, run, name=name or DEFAULT, host=host)


def _fit(text: str, width: int) -> str:
    if len(_escape(text)) <= width:
        return _escape(text)
    text = text[:width]
    while len(_escape(text + _CUT)) > width:
        text = text[:-1]
    return _escape(text + _CUT)


def _escape(text: str) -> str:
    return quote(text, safe=_PLAIN, errors="replace")
