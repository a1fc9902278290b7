"""Skills and subagent definitions: each is written once, and laid out as every runtime wants it.

A file ends in a mark with a digest of the rest, which tells ours from one that was edited.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from remit import exclude, files
from remit.git import literal
from remit.repo import Repo
from remit.runtimes import RUNTIMES, Runtime
from remit.text import count, printable, some_of

VERSION = 1
_MARK = re.compile(r"(?m)^(?:<!--|#) remit definition, version \d+, digest (\w+)\b.*\n?")

Sort = Literal["skill", "subagent"]
_SORTS: tuple[Sort, ...] = ("skill", "subagent")
_PLACES = {it for each in RUNTIMES.values() for it in (*each.skill_files, *each.subagent_files)}


@dataclass(frozen=True)
class Definition:
    sort: Sort
    name: str
    description: str
    """What a model picks it by."""
    text: str


def lay_out(
    tree: Repo, runtimes: Sequence[Runtime], definitions: Sequence[Definition]
) -> Iterator[str]:
    """Make these the only ones of ours in a working tree. Whatever is the user's stays."""
    wanted: dict[Path, str] = {}
    for sort in _SORTS:
        ones = [it for it in definitions if it.sort == sort]
        for place in _places(runtimes, sort) if ones else ():
            texts = {_file(tree, place, it.name): _render(it, place) for it in ones}
            if all(path.is_relative_to(tree.root) for path in texts):
                wanted |= texts
                yield f"{count(len(ones), sort)} in {place.partition('/*')[0]}/"
            else:
                yield f"left out the {sort}s: {place.partition('/*')[0]} leads out of the tree"
    if tree.is_linked_worktree:
        wanted = dict(_as_in_shared_tree(tree, wanted))
    found = _found(tree)
    tracked = _tracked(tree, [*wanted, *found])
    kept = {path for path in {*wanted, *found} if path in tracked or not _is_replaceable(path)}
    # Before the files, so that git never sees them.
    exclude.add(tree, *(exclude.line_for(tree, path) for path in wanted if path not in kept))
    for path in (stale := found - kept - set(wanted)):
        _remove(path, tree)
    if not tree.is_linked_worktree:  # Or git would not see a file of the user's in such a place.
        exclude.discard(tree, *(exclude.line_for(tree, path) for path in stale | (kept - found)))
    for path, text in wanted.items():
        if path not in kept and _read(path) != (marked := _marked(text, path)):
            files.replace(path, marked)
    if names := sorted(tree.relative(str(path)) for path in kept):
        yield f"kept what you wrote, edited or committed: {some_of(names, limit=len(names))}"


def clear(tree: Repo) -> Iterator[str]:
    before = _found(tree)
    yield from lay_out(tree, (), ())
    if removed := before - _found(tree):
        yield f"removed {count(len(removed), 'file')} of skills and subagents"


def missing(tree: Repo, runtime: Runtime, definitions: Iterable[Definition]) -> list[str]:
    """The names of those that `runtime` could have had in this tree, and will not find."""
    absent = []
    for definition in definitions:
        paths = [_file(tree, it, definition.name) for it in _read_by(runtime, definition.sort)]
        had_room = paths and all(path.is_relative_to(tree.root) for path in paths)
        if had_room and not any(map(os.path.exists, paths)):
            absent.append(printable(definition.name))
    return absent


def _read_by(runtime: Runtime, sort: Sort) -> tuple[str, ...]:
    return runtime.skill_files if sort == "skill" else runtime.subagent_files


def _places(runtimes: Iterable[Runtime], sort: Sort) -> list[str]:
    """The fewest that serve all: a runtime that reads another's folder needs no copy."""
    places: list[str] = []
    for choices in sorted((_read_by(it, sort) for it in runtimes), key=len):
        if set(choices).isdisjoint(places):
            places.extend(choices[:1])
    return places


def _file(tree: Repo, place: str, name: str) -> Path:
    """Users link one runtime's folder to another's. A link in the file's own place is theirs."""
    path = tree.root / place.replace("*", name)
    return Path(os.path.realpath(path.parent), path.name)


def _render(definition: Definition, place: str) -> str:
    # A JSON string is one in YAML and in TOML too.
    name, description, text = (
        json.dumps(it, ensure_ascii=False)
        for it in (definition.name, definition.description, definition.text)
    )
    if place.endswith(".toml"):
        lines = re.sub(r"\\.", lambda escape: escape[0].replace("\\n", "\n"), text)
        return f'name = {name}\ndescription = {description}\ndeveloper_instructions = ""{lines}""\n'
    # Or OpenCode would also offer it as a main agent, which has no role.
    mode = "mode: subagent\n" if place.startswith(".opencode/") else ""
    return f"---\nname: {name}\ndescription: {description}\n{mode}---\n\n{definition.text}"


def _as_in_shared_tree(tree: Repo, wanted: dict[Path, str]) -> Iterator[tuple[Path, str]]:
    """A worktree gets the user's edits too. Excluding a file of their own would hide it there."""
    for path, text in wanted.items():
        shared = tree.main_root / path.relative_to(tree.root)
        if _is_replaceable(shared):
            yield path, text
        elif _MARK.search(edited := _read(shared)):
            yield path, _MARK.sub("", edited).removesuffix("\n") + "\n"


def _marked(text: str, path: Path) -> str:
    mark = f"remit definition, version {VERSION}, digest {_digest(text)}. Edits are kept."
    return text + (f"# {mark}\n" if path.suffix == ".toml" else f"<!-- {mark} -->\n")


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _read(path: Path) -> str:
    """An editor's BOM or line ends are no edit."""
    content = os.fsdecode(path.read_bytes()) if os.path.isfile(path) else ""
    return content.removeprefix("\ufeff").replace("\r\n", "\n")


def _is_replaceable(path: Path) -> bool:
    if not os.path.lexists(path):
        return os.path.isdir(next(filter(os.path.lexists, path.parents)))
    mark = None if path.is_symlink() else _MARK.search(text := _read(path))
    return mark is not None and mark[1] == _digest(_MARK.sub("", text))


def _found(tree: Repo) -> set[Path]:
    """Every file that has our mark, edited or not."""
    paths = {it.parent.resolve() / it.name for place in _PLACES for it in tree.root.glob(place)}
    inside = (it for it in paths if it.is_relative_to(tree.root) and os.access(it, os.R_OK))
    return {path for path in inside if _MARK.search(_read(path))}


def _tracked(tree: Repo, paths: Sequence[Path]) -> set[Path]:
    names = [literal(tree.relative(str(path))) for path in paths]
    listed = tree.git.records("ls-files", "-z", "--", *names) if names else []
    return {tree.root / name for name in listed}


def _remove(path: Path, tree: Repo) -> None:
    """With the folders that this leaves empty, unless a link of the user's leads to one."""
    path.unlink()
    steps = (it for place in _PLACES for it in Path(place).parents)
    linked = {(tree.root / it).resolve() for it in steps if (tree.root / it).is_symlink()}
    with suppress(OSError):
        for folder in takewhile(lambda it: it not in linked, path.parents):
            folder.rmdir()
