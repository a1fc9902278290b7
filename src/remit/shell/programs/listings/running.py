"""Running a command with names put in for its markers, as `xargs -I` and `find -exec` do."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.listing import Listing
from remit.shell.values import Unknown, Value, each_line, join, known_start

_PARTS: dict[str, Callable[[str], str]] = {
    "{}": str,
    "{.}": lambda name: os.path.splitext(name)[0],
    "{/}": os.path.basename,
    "{//}": lambda name: os.path.dirname(name) or ".",
    "{/.}": lambda name: os.path.splitext(os.path.basename(name))[0],
}
_NAME = "%name%"
_SHELL_AND_FLAG = re.compile(r"\b(ba|z|da|k)?sh( -\S+)* -\w*c$")


def run_filled(
    call: Invocation, reading: Reading, command: Sequence[Value], fillings: Mapping[str, Value]
) -> Outcome:
    words: list[Value] = []
    assignments, first = dict(call.assignments), len(reading.effects)
    for word in command:
        if _SHELL_AND_FLAG.search(" ".join(map(known_start, words[-4:]))):
            # A script cannot be read with a hole in it, so a variable holds the unknown name.
            for number, (marker, name) in enumerate(fillings.items()):
                if isinstance(word, str) and isinstance(name, Unknown) and marker in word:
                    assignments[f"_name{number}"] = name
                    variable = f"${{_name{number}}}"
                    word = word.replace(f"'{marker}'", variable).replace(marker, variable)
        words.append(_filled(word, fillings))
    outcome = reading.invoke(call._replace(words=words, assignments=assignments, stdin=""))
    reading.effects[first:] = [replace(it, source=call.source) for it in reading.effects[first:]]
    return outcome


def run_listed(call: Invocation, reading: Reading, listing: Listing) -> None:
    """Follow shell text that was made by putting a command around each name of a listing."""
    for cut in reversed(range(len(listing.steps))):
        wrapping = replace(listing, steps=listing.steps[cut:])
        if commands := [
            line for line in wrapping.lines(_NAME) if line.find(_NAME) > 0 and " " in line
        ]:
            break
    else:
        return
    names = replace(listing, steps=listing.steps[:cut]).then(
        lambda name: [name] if wrapping.lines(name) else []
    )
    for command in commands:
        run_filled(call, reading, ["sh", "-c", command], {_NAME: Unknown(listings=(names,))})


def with_parts(command: Sequence[Value], name: Value) -> tuple[list[Value], dict[str, Value]]:
    """The command and fillings of `parallel` and `fd`, which add the name if nothing takes it."""
    fillings = {marker: _part(marker, name) for marker in _PARTS}
    asks = any(marker in known_start(word) for word in command for marker in fillings)
    return [*command] if asks else [*command, "{}"], fillings


def _part(marker: str, name: Value) -> Value:
    part = _PARTS[marker]
    return part(name) if isinstance(name, str) else each_line(name, lambda line: [part(line)])


def _filled(word: Value, fillings: Mapping[str, Value]) -> Value:
    pieces = re.split(f"({'|'.join(map(re.escape, fillings))})", known_start(word))
    if isinstance(word, Unknown):
        return Unknown(pieces[0]) if pieces[1:] else word
    return join(fillings[piece] if index % 2 else piece for index, piece in enumerate(pieces))
