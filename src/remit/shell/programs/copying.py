"""Programs that delete, copy, move and link, whose targets depend on what is on disk."""

import os
import re
from collections.abc import Iterator

from remit.effects import Action, Beneath, Scoped, Sweep
from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.changes import Changes, reader
from remit.shell.programs.selection import Selection
from remit.shell.values import UNKNOWN, Unknown, Value, after, join, known_start

_PLACING = "t|target-directory= T|no-target-directory S|suffix= backup=? n|no-clobber"
_REMOTE = re.compile(r"[^/]*:")
_TEE = Syntax("a|append output-error=?")


@reader("R|r|recursive f|force d|dir interactive=?")
def _rm(arguments: Arguments, changes: Changes) -> None:
    recursive = arguments.has("recursive")
    # What is suggested may be a folder only where the whole of it was to go.
    named = all(isinstance(operand, str) for operand in arguments.operands)
    instead = Scoped(("rm", "-rf" if recursive else "-f"), takes_folders=recursive and named)
    for operand in arguments.operands:
        if os.path.basename(known_start(operand)) not in (".", "..") or not named:
            changes.remove(operand, recursive=recursive, instead=instead)


@reader("p|parents")
def _rmdir(arguments: Arguments, changes: Changes) -> None:
    """Only an empty folder goes, so no one's file does."""
    for path in map(changes.call.path, arguments.operands):
        if isinstance(path, str) and not changes.reading.disk.names(path):
            changes.reading.disk.remove(path)


def _placements(
    arguments: Arguments, changes: Changes, onto_link: bool = False
) -> Iterator[tuple[Value, Value]]:
    """Each source, with the name that it gets."""
    sources, folder = arguments.operands, arguments.value("target-directory")
    if folder is None:
        if len(sources) < 2:
            return
        *sources, folder = sources
        path = changes.call.path(folder)
        exact = arguments.has("no-target-directory") or (
            onto_link and isinstance(path, str) and changes.reading.disk.is_link(path)
        )
        # A folder may be copied to a new name with a slash; a file may not.
        inside = (
            isinstance(folder, str) and folder.endswith("/") and not changes.is_folder(sources[0])
        )
        if exact or (len(sources) == 1 and not inside and not changes.is_folder(folder)):
            if not (arguments.has("no-clobber") and changes.exists(folder)):
                yield sources[0], folder
            return
    for source in sources:
        name: Value = UNKNOWN
        if isinstance(source, str):
            name = source if arguments.has("parents") else os.path.basename(source.rstrip("/"))
        target = join([folder, "/", "." if name == ".." else name])
        kept = arguments.has("no-clobber") and not changes.is_folder(target)
        if not (kept and changes.exists(target)):
            yield source, target


@reader(
    f"{_PLACING} R|r|recursive a|archive s|symbolic-link parents remove-destination"
    " preserve=? no-preserve= reflink=? sparse= update=? P|d|no-dereference H|L|dereference"
)
def _cp(arguments: Arguments, changes: Changes) -> None:
    keeps_links = arguments.has("recursive", "archive", "no-dereference")
    keeps_links &= not arguments.has("dereference")
    for source, target in _placements(arguments, changes):
        if (
            keeps_links
            and isinstance(path := changes.call.path(source), str)
            and os.path.islink(path)
        ):
            _link(os.readlink(path), target, changes)
        elif arguments.has("recursive", "archive") or not changes.is_folder(source):
            changes.copy(source, target, replaces_link=arguments.has("remove-destination"))


@reader(f"{_PLACING} update=?")
def _mv(arguments: Arguments, changes: Changes) -> None:
    destination = arguments.value("target-directory") or next(reversed(arguments.operands), "")
    instead = None
    if isinstance(path := changes.call.path(destination), str) and changes.is_folder(path):
        instead = Scoped(("mv",), (os.path.normpath(path),), takes_folders=False)
    for source, target in list(_placements(arguments, changes)):
        # Files that a listing yields land side by side, but a folder keeps its shape.
        _move(source, target, changes, None if changes.is_folder(source) else instead)


def _move(source: Value, target: Value, changes: Changes, instead: Scoped | None = None) -> None:
    path, disk, effects = changes.call.path(source), changes.reading.disk, changes.reading.effects
    start = len(effects)
    if isinstance(path, str) and disk.is_link(path):
        _link(disk.locate(os.path.realpath(path)), target, changes)
    else:
        changes.copy(source, target, replaces_link=True)
    copied = len(effects)
    changes.remove(source, recursive=True, instead=instead)
    # Whose files are taken away matters more to a refusal than where they would go.
    effects[start:] = [*effects[copied:], *effects[start:copied]]


def _link(pointee: Value, name: Value, changes: Changes) -> None:
    changes.write(name, replaces_link=True)
    if isinstance(path := changes.call.path(name), str) and isinstance(pointee, str):
        changes.reading.disk.link(path, pointee)


@reader(
    "t|target-directory= T|no-target-directory S|suffix= backup=? s|symbolic"
    " r|relative h|n|no-dereference"
)
def _ln(arguments: Arguments, changes: Changes) -> None:
    if len(arguments.operands) == 1 and not arguments.has("target-directory"):
        arguments = arguments._replace(operands=[*arguments.operands, "."])
    as_typed = arguments.has("symbolic") and not arguments.has("relative")
    for source, name in list(_placements(arguments, changes, arguments.has("no-dereference"))):
        # Writing to a hard link changes the original, just as through a symlink.
        _link(source if as_typed else changes.call.path(source), name, changes)


@reader(
    "t|target-directory= T|no-target-directory S|suffix= backup=? d|directory m|mode="
    " o|owner= g|group="
)
def _install(arguments: Arguments, changes: Changes) -> None:
    if not arguments.has("directory"):
        for source, target in _placements(arguments, changes):
            if not changes.is_folder(source):
                changes.copy(source, target, replaces_link=True)
        return
    for path in map(changes.call.path, arguments.operands):
        if isinstance(path, str):
            changes.reading.disk.make_folder(path)


@reader(
    Syntax(
        "e|rsh= f|filter= exclude= include= exclude-from= include-from= files-from= n|dry-run"
        " r|recursive a|archive R|relative T|temp-dir= B|block-size= M|remote-option= chmod= chown="
        " rsync-path= port= bwlimit= timeout= link-dest= backup-dir= suffix= log-file= max-size=",
        abbreviated=False,
    )
)
def _rsync(arguments: Arguments, changes: Changes) -> None:
    if arguments.has("dry-run", "list-only") or len(arguments.operands) < 2:
        return
    *sources, destination = arguments.operands
    for source in sources:
        remote = _REMOTE.match(known_start(source))
        if changes.is_folder(source) and not arguments.has("recursive", "archive"):
            continue
        if _REMOTE.match(known_start(destination)):
            pass
        elif isinstance(source, str) and changes.is_folder(source):
            name = "" if source.endswith("/") else os.path.basename(source)
            target = join([destination, "/", source if arguments.has("relative") else name])
            _synchronise(source, target, arguments, changes)
        else:
            origin = after(source, remote.end()) if remote else source
            whole = isinstance(origin, str) and origin.endswith("/")
            pair = Arguments([], [UNKNOWN if whole else origin, destination])
            for _, target in _placements(pair, changes):
                changes.copy(UNKNOWN if remote else source, target, replaces_link=True)
        if arguments.has("remove-source-files") and not remote:
            changes.remove(source, recursive=True)


def _synchronise(source: str, target: Value, arguments: Arguments, changes: Changes) -> None:
    origin, folder = changes.call.path(source), changes.call.path(target)
    if isinstance(origin, Unknown) or isinstance(folder, Unknown):
        changes.write(target)
        return
    spared = Selection(excluded=[known_start(it) for it in arguments.values("exclude")]).excludes

    def is_sent(path: str) -> bool:
        return os.path.lexists(f"{origin}/{path}")

    if arguments.has("exclude", "exclude-from", "files-from", "filter", "ignore-existing"):
        changes.write_inside(target)
        if not arguments.has("ignore-existing", "files-from"):
            files = Beneath(folder, True, lambda path: is_sent(path) and not spared(path))
            changes.add(Sweep(Action.REWRITE, files))
    else:
        changes.copy(source, target)
    if any(name == "del" or name.startswith("delete") for name, _ in arguments.options):
        changes.delete_beneath(target, lambda path: not is_sent(path) and not spared(path))


@reader("c= F= i= J= l= o= P= S=")
def _scp(arguments: Arguments, changes: Changes) -> None:
    if arguments.operands and not _REMOTE.match(known_start(arguments.operands[-1])):
        names = [
            _REMOTE.sub("/dev/null/", it, 1) if isinstance(it, str) and _REMOTE.match(it) else it
            for it in arguments.operands
        ]
        for source, target in _placements(Arguments([], names), changes):
            changes.copy(source, target)


@reader("n|nono|no-act|dry-run e|E=")
def _rename(arguments: Arguments, changes: Changes) -> None:
    """Perl's takes an expression; util-linux's, a text and what replaces it."""
    if arguments.has("dry-run"):
        return
    match [*arguments.values("E")[:1], *arguments.operands]:
        case [str(expression), *files] if re.match(r"(s|y|tr)[^\w.-]", expression):
            # Of a pattern, only plain text is understood. Anything more may match every name.
            plain = re.fullmatch(r"s(.)\^?((?:[\w /-]|\\\.|\.)+?)\$?\1([\w ./-]*)\1g?", expression)
            old, new = (plain[2].replace("\\", ""), plain[3]) if plain else ("", "")
        case [str(old), str(new), *files]:
            pass
        case _:
            return
    for file in files:
        if isinstance(file, Unknown) or not old:
            changes.remove(file, recursive=True)
        elif old in file:
            _move(file, file.replace(old, new, 1), changes)


def _tee(call: Invocation, reading: Reading) -> Outcome:
    arguments = _TEE.parse(call.arguments)
    by_hand = isinstance(call.stdin, str) and call.stdin != ""
    for name in [] if arguments.has("help", "version") else arguments.operands:
        Changes(call, reading).write(
            name, call.stdin, append=arguments.has("append"), by_hand=by_hand
        )
    return Outcome(None, call.stdin if call.program == "tee" or not arguments.operands else "")


@reader("")
def _dd(arguments: Arguments, changes: Changes) -> None:
    for operand in arguments.operands:
        if known_start(operand).startswith("of="):
            changes.write(after(operand, 3))


@reader(
    "a|suffix-length= b|bytes= C|line-bytes= l|lines= n|number= t|separator= p="
    " d|numeric-suffixes=? additional-suffix= filter="
)
def _split(arguments: Arguments, changes: Changes) -> None:
    if not arguments.has("filter") and "/" not in known_start(arguments.value("number") or "")[2:]:
        first = "00" if arguments.has("numeric-suffixes") else "aa"
        suffix = arguments.value("additional-suffix") or ""
        changes.write(join([*(arguments.operands[1:2] or ["x"]), first, suffix]))


@reader("f|prefix= b|suffix-format= n|digits=")
def _csplit(arguments: Arguments, changes: Changes) -> None:
    changes.write(join([arguments.value("prefix") or "xx", "00"]))


COPYING: dict[str, Reader] = {
    "rm": _rm,
    "rmdir": _rmdir,
    "cp": _cp,
    "mv": _mv,
    "ln": _ln,
    "install": _install,
    "rsync": _rsync,
    "scp": _scp,
    "rename": _rename,
    "tee": _tee,
    "sponge": _tee,
    "dd": _dd,
    "split": _split,
    "csplit": _csplit,
}
