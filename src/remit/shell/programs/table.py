"""Programs that an entry describes, whether in `table.toml` or in the user's remit.toml."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import msgspec

from remit.effects import Scoped
from remit.program_table import Program
from remit.shell import targets
from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.listing import linked_folders
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.changes import Changes
from remit.shell.programs.selection import Selection, split_glob
from remit.shell.values import Value, all_known, known_start

_SECTION = re.compile(r'^\[("[^"]+"|[\w-]+).*(?:\n(?!\[).*)*', re.MULTILINE)
_OPERANDS = {"none": slice(0), "all": slice(None), "first": slice(1), "second": slice(1, 2)}
_OPERANDS["last"] = slice(-1, None)
_VIRTUALENVS = ".venv,venv"  # Python's formatters skip these, even where git does not.


def read_program(program: Program, call: Invocation, reading: Reading) -> Outcome:
    reading.budget.spend(len(call.words))
    run = _Run.of(program, call, call.words[:1])
    if not run.arguments.has("help", "version"):
        run.report(Changes(run.call, reading))
    reading.disk.disturbed = True
    return Outcome()


@dataclass(frozen=True)
class _Run:
    program: Program
    call: Invocation
    command: Sequence[Value]
    """Its words up to the last subcommand."""
    arguments: Arguments
    moved: bool
    """An option took it to another folder, from which suggested paths would be wrong."""

    @classmethod
    def of(
        cls, program: Program, call: Invocation, command: Sequence[Value], moved: bool = False
    ) -> "_Run":
        rest = call.words[len(command) :]
        arguments = _parse(program, rest, in_order=bool(program.subcommands))
        inner = program.subcommands.get(known_start(next(iter(arguments.operands), "")))
        if program.subcommands and not inner:
            arguments = _parse(program, rest, in_order=False)
        for folder in _values(program, arguments, program.chdir):
            call, moved = call._replace(directory=call.path(folder)), True
        if inner:
            return cls.of(
                inner, call, call.words[: len(call.words) - len(arguments.operands) + 1], moved
            )
        return cls(program, call, command, arguments, moved)

    def values(self, names: list[str]) -> list[Value]:
        return _values(self.program, self.arguments, names)

    def report(self, changes: Changes) -> None:
        program = self.program
        if self.values(program.not_with):
            return
        if program.writes != "none" and (not program.only_with or self.values(program.only_with)):
            # An empty operand is the suffix of BSD's `sed -i ''`.
            operands = [operand for operand in self.arguments.operands if operand != ""]
            skipped = 0 if self.values(program.skip_unless) else program.skip
            paths = operands[skipped:][_OPERANDS[program.writes]]
            instead = self._instead(paths)
            present = self._present(paths or [program.default], changes)
            if program.follows_links and (links := [*_linked_folders(self.call, present)]):
                present += links
                instead = instead and replace(instead, takes_folders=False)
            for path in present:
                self._change(path, paths, instead, changes)
        for output in self.values(program.outputs):
            changes.write(output)
        for folder in self.values(program.output_folders):
            changes.write_inside(folder)

    def _present(self, paths: Sequence[Value], changes: Changes) -> list[Value]:
        """Editors make no files, so what is not there is a mistake or an option's value."""
        if self.program.how not in ("edit", "rewrite"):
            return list(paths)
        return [
            path
            for path in paths
            if not isinstance(path, str)
            or path.endswith("...")
            or ".git/hooks/" in path  # Git's hooks may be installed at any moment.
            or (self.program.globs and split_glob(path))
            or (exists := changes.exists(path))
            or (exists is None and re.search(r"[./][^/]+$", path))
        ]

    def _change(
        self, path: Value, paths: Sequence[Value], instead: Scoped | None, changes: Changes
    ) -> None:
        program, pattern = self.program, None
        excluded = [known_start(value) for value in self.values(program.exclude)]
        if "*.py" in program.kinds:
            excluded.append(_VIRTUALENVS)
        deep = program.depth == "any"
        if program.recursive_with:
            deep = bool(self.values(program.recursive_with))
        if path in ("", "-") or (program.globs and known_start(path).startswith("!")):
            return
        if isinstance(path, str) and not changes.exists(path):
            if os.path.basename(path) == "...":  # Go's name for a folder at every depth.
                path, deep = path[:-3] or ".", True
            elif program.globs and (parts := split_glob(path)):
                path, pattern = parts
        if program.globs:
            excluded += [text[1:] for text in map(known_start, paths) if text.startswith("!")]
        kinds = program.kinds if deep or program.depth == "top" else []
        selection = Selection(kinds, deep, program.hidden, known_start(path), excluded, pattern)
        if program.how == "write":
            changes.write(path, instead=instead)
        elif program.how == "delete" and pattern is None:
            changes.remove(path, recursive=bool(kinds), instead=instead)
        elif program.how == "delete":
            changes.delete_beneath(path, selection.holds, instead)
        elif kinds or not changes.is_folder(path):
            targets.rewrite(
                self.call,
                changes.reading,
                path,
                accepts=selection.takes,
                ignored=program.ignored,
                by_hand=program.how == "edit",
                replaces_link=program.replaces_links and not self.arguments.has("follow-symlinks"),
                instead=instead,
            )
            # A script that the command wrote is still that script once it is made executable.
            if changes.call.program not in ("chmod", "chown", "chgrp", "touch"):
                changes.forget(path)

    def _instead(self, paths: Sequence[Value]) -> Scoped | None:
        if self.program.scoped:
            return Scoped(tuple(self.program.scoped), takes_folders=False)
        rest = list(reversed(self.call.words[len(self.command) :]))
        for path in paths:
            if path in rest:
                rest.remove(path)
        words = all_known([*self.call.launcher, *self.command, *reversed(rest)])
        if words is None or self.moved:
            return None
        program = self.program
        deep = self.values(program.recursive_with) or not program.recursive_with
        whole = bool(program.kinds and deep and program.depth == "any" and program.how != "delete")
        return Scoped(tuple(words), takes_folders=whole)


def _linked_folders(call: Invocation, paths: Sequence[Value]) -> Iterator[str]:
    for top in (call.path(path) for path in paths if path):
        yield from linked_folders(top) if isinstance(top, str) else ()


def _parse(program: Program, words: Sequence[Value], in_order: bool) -> Arguments:
    if program.style == "single-dash":
        words = [
            f"-{word}" if isinstance(word, str) and re.match(r"-\w.", word) else word
            for word in words
        ]
    in_order = in_order or program.style == "in-order"
    syntax = Syntax(program.syntax(), in_order=in_order, abbreviated=program.style == "gnu")
    return syntax.parse(words)


def _values(program: Program, arguments: Arguments, names: list[str]) -> list[Value]:
    """What was given for these options. A name may insist on a value, as `emit=stdout` does."""
    groups = [option.partition("=")[0].split("|") for option in program.options.split()]
    last_spelling = {name: group[-1] for group in groups for name in group}
    return [
        value
        for name, _, wanted in (name.partition("=") for name in names)
        for value in arguments.values(last_spelling.get(name, name))
        if not wanted or value == wanted
    ]


@cache
def parse_entry(text: str) -> Program:
    (entry,) = tomllib.loads(text).values()
    return msgspec.convert(entry, Program)


def _read_entry(text: str, call: Invocation, reading: Reading) -> Outcome:
    return read_program(parse_entry(text), call, reading)


def arguments_of(call: Invocation) -> Arguments:
    """A built-in program's arguments, for a reader that adds to what its entry says."""
    return _Run.of(parse_entry(_ENTRIES[call.program]), call, call.words[:1]).arguments


def entries() -> dict[str, str]:
    """The TOML of each built-in program. Parsing all of it would cost every command."""
    texts: dict[str, str] = {}
    for section in _SECTION.finditer(Path(__file__).with_name("table.toml").read_text("utf-8")):
        for name in section[1].strip('"').split():
            texts[name] = f"{texts.get(name, '')}{section[0]}\n"
    return texts


_ENTRIES = entries()
TABLE: dict[str, Reader] = {name: partial(_read_entry, text) for name, text in _ENTRIES.items()}
