"""What a program does to files: each change is reported, and remembered for what follows."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from remit.effects import Action, Beneath, CopyFolder, Effect, Listed, Scoped, Sweep
from remit.shell import targets
from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.options import Arguments, Syntax
from remit.shell.values import UNKNOWN, Unknown, Value, join, known_start


@dataclass(frozen=True)
class Changes:
    """Paths are taken as the program was given them."""

    call: Invocation
    reading: Reading

    def within(self, folder: Value | None) -> "Changes":
        if not folder:
            return self
        return replace(self, call=self.call._replace(directory=self.call.path(folder)))

    def is_folder(self, name: Value) -> bool:
        path = self.call.path(name)
        return isinstance(path, str) and bool(self.reading.disk.is_folder(path))

    def exists(self, name: Value) -> bool | None:
        path = self.call.path(name)
        return self.reading.disk.exists(path) if isinstance(path, str) else None

    def text_of(self, name: Value | None) -> Value:
        """A file's content, or with no name the program's input."""
        disk = self.reading.disk
        if name is None or name in ("-", "/dev/stdin"):
            return disk.resolve(self.call.stdin)
        return disk.resolve(disk.content(self.call.path(name)))

    def write(
        self,
        name: Value,
        content: Value = UNKNOWN,
        *,
        append: bool = False,
        by_hand: bool = False,
        replaces_link: bool = False,
        instead: Scoped | None = None,
    ) -> None:
        is_device = known_start(name).startswith("/dev/") and "/shm/" not in known_start(name)
        if name in ("", "-") or is_device or (not replaces_link and self.is_folder(name)):
            return
        targets.write(
            self.call,
            self.reading,
            name,
            by_hand=by_hand,
            replaces_link=replaces_link,
            instead=instead,
        )
        if isinstance(path := self.call.path(name), str):
            if replaces_link:
                self.reading.disk.remove(path)
            self.reading.disk.write(path, content, append)

    def write_inside(self, folder: Value) -> None:
        """Write files of unknown names."""
        targets.write(self.call, self.reading, join([self.call.path(folder), "/", UNKNOWN]))

    def write_all(self, names: Iterable[str]) -> None:
        """Write many files, which are judged together."""
        paths = [path for path in map(self.call.path, names) if isinstance(path, str)]
        self.add(Sweep(Action.REWRITE, Listed(tuple(map(self.reading.disk.locate, paths)))))

    def forget(self, name: Value) -> None:
        """This file no longer holds what it did."""
        if isinstance(path := self.call.path(name), str) and not self.is_folder(name):
            self.reading.disk.write(path, UNKNOWN)

    def remove(
        self, name: Value, *, recursive: bool = False, instead: Scoped | None = None
    ) -> None:
        targets.remove(self.call, self.reading, name, recursive=recursive, instead=instead)
        path = self.call.path(name)
        if (
            name
            and isinstance(path, str)
            and (recursive or os.path.islink(path) or not self.is_folder(name))
        ):
            self.reading.disk.remove(path)

    def delete_beneath(
        self, folder: Value, accepts: targets.Accepts, instead: Scoped | None = None
    ) -> None:
        if isinstance(path := self.call.path(folder), str):
            self.add(Sweep(Action.DELETE, Beneath(path, True, accepts), instead=instead))

    def copy(self, origin: Value, destination: Value, *, replaces_link: bool = False) -> None:
        """Make `destination` a copy of a file, or of all that is in a folder."""
        source, target, disk = (
            self.call.path(origin),
            self.call.path(destination),
            self.reading.disk,
        )
        if isinstance(source, Unknown) or not self.is_folder(origin):
            if self.is_folder(destination) and not replaces_link:
                self.write_inside(destination)
            else:
                self.write(destination, disk.content(source), replaces_link=replaces_link)
        elif isinstance(target, Unknown):
            self.write(destination)
        else:
            original = disk.original(disk.locate(source))
            self.add(CopyFolder(original, disk.locate(target)))
            if not os.path.isdir(source):
                self.write_inside(destination)
            disk.copy_folder(original, target)
            for name in disk.written_beneath(source):
                self.write(f"{target}/{name}", disk.content(f"{source}/{name}"))

    def add(self, effect: Effect) -> None:
        self.reading.effects.append(replace(effect, source=self.call.source))


def reader(options: str | Syntax) -> Callable[[Callable[[Arguments, Changes], None]], Reader]:
    """Make a reader of a function that says what a program changes."""
    syntax = Syntax(options) if isinstance(options, str) else options

    def decorate(function: Callable[[Arguments, Changes], None]) -> Reader:
        def read(call: Invocation, reading: Reading) -> Outcome:
            arguments = syntax.parse(call.arguments)
            if not arguments.has("help", "version"):
                function(arguments, Changes(call, reading))
            reading.disk.disturbed = True
            return Outcome()

        return read

    return decorate
