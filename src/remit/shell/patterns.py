"""Braces and globs: the expansions that turn one word into many."""

import glob
import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from remit.shell.disk import Disk
from remit.shell.limits import Budget
from remit.shell.listing import Listing
from remit.shell.syntax.nodes import Arithmetic, Part, Text, Word

MAGIC = re.compile(r"[*?\[]")
_OPEN, _COMMA, _CLOSE = Text("{"), Text(","), Text("}")
_RANGE = re.compile(
    r"(?:(-?\d{1,18})\.\.(-?\d{1,18})|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.-?(\d{1,9}))?"
)
_LONGEST_RANGE = 1000
_MOST_ENTRIES = 20_000
_MOST_MATCHES = 1000
_CLASSES = {
    "[:alpha:]": "a-zA-Z",
    "[:alnum:]": "a-zA-Z0-9",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:space:]": " \t\n\r",
    "[:blank:]": " \t",
    "[^": "[!",
}


def expand_braces(word: Word, budget: Budget) -> list[Word]:
    if not any(isinstance(part, Text) and not part.quoted and "{" in part.text for part in word):
        return [word]
    atoms: list[Part] = []
    for part in word:
        if isinstance(part, Text) and not part.quoted:
            atoms += [Text(piece) for piece in re.split("([{,}])", part.text) if piece]
        else:
            atoms.append(part)
    return [_rejoined(variant) for variant in _expand(atoms, budget)]


def _rejoined(atoms: Word) -> Word:
    parts: list[Part] = []
    for atom in atoms:
        match parts[-1:], atom:
            case [Text(before, False)], Text(text, False):
                parts[-1] = Text(before + text)
            case _:
                parts.append(atom)
    return parts


def _expand(atoms: list[Part], budget: Budget) -> list[Word]:
    budget.spend(len(atoms))
    for start, atom in enumerate(atoms):
        if atom == _OPEN and (group := _group(atoms, start, budget)):
            choices, end = group
            with budget:
                middles = [word for choice in choices for word in _expand(choice, budget)]
                tails = _expand(atoms[end + 1 :], budget)
            budget.spend(len(middles) * len(tails))
            return [[*atoms[:start], *middle, *tail] for middle in middles for tail in tails]
    return [atoms]


def _group(atoms: list[Part], start: int, budget: Budget) -> tuple[list[list[Part]], int] | None:
    """The alternatives of the brace at `start`, and where it closes."""
    choices: list[list[Part]] = [[]]
    depth = 0
    for index in range(start + 1, len(atoms)):
        budget.spend()
        atom = atoms[index]
        if depth == 0 and atom == _CLOSE:
            choices = choices if len(choices) > 1 else _range(choices[0])
            return (choices, index) if choices else None
        if depth == 0 and atom == _COMMA:
            choices.append([])
        else:
            depth += (atom == _OPEN) - (atom == _CLOSE)
            choices[-1].append(atom)
    return None


def _range(atoms: list[Part]) -> list[list[Part]]:
    match atoms:
        case [Text(text, False)] if found := _RANGE.fullmatch(text):
            low, high, low_letter, high_letter, stride = found.groups()
        case _:
            return []
    first, last = (int(low), int(high)) if low else (ord(low_letter), ord(high_letter))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (int(stride or 1) or 1))
    if len(numbers) > _LONGEST_RANGE:
        return [[Arithmetic(())]]  # Some number: counting far is no reason to refuse.
    if not low:
        return [[Text(chr(number))] for number in numbers]
    padded = any(re.match(r"-?0\d", end) for end in (low, high))
    width = max(len(low), len(high)) if padded else 0
    return [[Text(str(number).zfill(width))] for number in numbers]


def pattern_of(pieces: Iterable[tuple[str, bool]]) -> str:
    """An `fnmatch` pattern from a word's pieces, each with whether it was quoted."""
    return "".join(glob.escape(text) if quoted else _portable(text) for text, quoted in pieces)


def _portable(pattern: str) -> str:
    for name, members in _CLASSES.items():
        pattern = pattern.replace(name, members)
    return pattern


def matching_paths(
    pattern: str, directory: str, options: Collection[str], disk: Disk
) -> list[str] | None:
    """The paths that a glob matches, as the shell would give them. None if they are too many."""
    seen = 0
    *folders, last = pattern.split("/")
    dotted = "dotglob" in options

    def entries(parent: str, component: str) -> list[str]:
        nonlocal seen
        names = disk.names(os.path.join(directory, parent)) if seen <= _MOST_ENTRIES else []
        seen += 1 + len(names)
        return [
            parent + name
            for name in names
            if (dotted or component[0] == "." or name[0] != ".") and fnmatchcase(name, component)
        ]

    def with_descendants(parents: list[str]) -> list[str]:
        for parent in parents:  # The list grows as it is read.
            paths = {path: os.path.join(directory, path) for path in entries(parent, "*")}
            parents += [
                f"{path}/"
                for path, full in paths.items()
                if os.path.isdir(full) and not os.path.islink(full)
            ]
        return parents

    found = [""]
    for component in folders:
        if component == "**" and "globstar" in options:
            found = with_descendants(found)
        elif MAGIC.search(component):
            found = [f"{path}/" for parent in found for path in entries(parent, component)]
        else:
            found = [f"{parent}{component}/" for parent in found]
    if last == "**" and "globstar" in options:
        found = with_descendants(found)
    if MAGIC.search(last):
        paths = [path for parent in found for path in entries(parent, last)]
    else:
        paths = [it + last for it in found if os.path.lexists(os.path.join(directory, it + last))]
    return None if seen > _MOST_ENTRIES or len(paths) > _MOST_MATCHES else sorted(paths)


def glob_listing(pattern: str, directory: str, options: Collection[str]) -> Listing:
    """What a glob matches, without looking."""
    start = pattern[: MAGIC.split(pattern)[0].rfind("/") + 1]
    folder, rest = os.path.join(directory, start), pattern[len(start) :]

    def fits(names: list[str], components: list[str]) -> bool:
        if not names or not components:
            return not names and not components
        component, name = components[0], names[0]
        visible = "dotglob" in options or component[:1] == "." or name[0] != "."
        if component == "**" and "globstar" in options:
            deeper = visible and (fits(names[1:], components) or not (names[1:] or components[1:]))
            return deeper or fits(names, components[1:])
        return visible and fnmatchcase(name, component) and fits(names[1:], components[1:])

    def show(entry: str) -> list[str]:
        if not entry or not fits(entry.split("/"), rest.rstrip("/").split("/")):
            return []
        if rest.endswith("/"):
            return [f"{start}{entry}/"] * os.path.isdir(os.path.join(folder, entry))
        return [start + entry]

    return Listing(folder, (show,))
