"""Archivers, compressors and downloaders."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from remit.shell import targets
from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.changes import Changes, reader
from remit.shell.programs.selection import Selection
from remit.shell.values import Unknown, Value, each_line, join, known_start

_MOST_MEMBERS = 5000
_MOST_BYTES = 32_000_000
_TAR_VALUED = "fCTXbIgHKLNV"


def _members(archive: Value, changes: Changes, is_zip: bool) -> list[str] | None:
    """An archive's files, if it is there now and quick to list."""
    path = changes.call.path(archive)
    if isinstance(path, Unknown) or changes.reading.disk.content(path) != Unknown(file=path):
        return None
    if not os.path.isfile(path) or not 0 < os.path.getsize(path) <= _MOST_BYTES:
        return None
    import tarfile
    import zipfile

    names = []
    try:
        if is_zip:
            with zipfile.ZipFile(path) as zipped:
                names = [name for name in zipped.namelist() if not name.endswith("/")]
            return names if len(names) <= _MOST_MEMBERS else None
        with tarfile.open(path) as tar:
            for count, member in enumerate(tar):
                if count > _MOST_MEMBERS or member.offset_data + member.size > _MOST_BYTES:
                    return None
                names += [member.name] * (not member.isdir())
    except Exception:  # Each compression has errors of its own, and all mean the same here.
        return None
    return names


def _chosen(names: list[str], wanted: Sequence[Value], excluded: Sequence[Value]) -> list[str]:
    spared = Selection(excluded=[known_start(it) for it in excluded]).excludes
    patterns = [os.path.normpath(it) if isinstance(it, str) else "*" for it in wanted] or ["*"]
    return [
        name
        for name in names
        if any(it == "." or fnmatchcase(f"{os.path.normpath(name)}/", f"{it}/*") for it in patterns)
        and not spared(name)
    ]


def _tar(call: Invocation, reading: Reading) -> Outcome:
    """In the old style, `tar xfC a b`, the letters come first and their values after."""
    words = list(call.arguments)
    if words and isinstance(letters := words[0], str) and letters.isalpha():
        rest, words = iter(words[1:]), []
        for letter in letters:
            words += [f"-{letter}", next(rest, "")] if letter in _TAR_VALUED else [f"-{letter}"]
        words += rest
    return _tar_options(call._replace(words=[call.words[0], *words]), reading)


@reader(
    "x|get|extract c|create r|append u|update A|concatenate delete f|file= C|directory= O|to-stdout"
    " T|files-from= X|exclude-from= b= I|use-compress-program= g= H|format= K= L= N= V= exclude="
    " strip-components= xform|transform= to-command= owner= group= mode= mtime= k|keep-old-files"
)
def _tar_options(arguments: Arguments, changes: Changes) -> None:
    archive, inside = arguments.value("file") or "-", changes
    for folder in arguments.values("directory"):
        inside = inside.within(folder)
    if arguments.has("create", "append", "update", "concatenate", "delete"):
        changes.write(archive)
        for name in arguments.operands if arguments.has("remove-files") else []:
            inside.remove(name, recursive=True)
    if not arguments.has("extract") or arguments.has("to-stdout", "to-command"):
        return
    strip = known_start(arguments.value("strip-components") or "0")
    if arguments.has("transform") or not re.fullmatch("[0-9]{1,4}", strip):
        inside.write_inside(".")
        return

    def extracted(names: list[str]) -> list[str]:
        names = _chosen(names, arguments.operands, arguments.values("exclude"))
        names = ["/".join(name.lstrip("/").split("/")[int(strip) :]) for name in names]
        keeps = arguments.has("keep-old-files", "skip-old-files")
        return [name for name in names if name and not (keeps and inside.exists(name))]

    piped = changes.call.stdin if archive == "-" else ""
    if isinstance(piped, Unknown):
        archive = piped.file or archive
    if (members := _members(archive, changes, is_zip=False)) is not None:
        inside.write_all(extracted(members))
        return
    inside.write_inside(".")
    if isinstance(piped, Unknown):
        inside.write(each_line(Unknown(listings=piped.patched), lambda name: extracted([name])))


@reader("d= P= x=")
def _unzip(arguments: Arguments, changes: Changes) -> None:
    if not arguments.operands or arguments.has(*"lptvczZh"):
        return
    inside = changes.within(arguments.value("d"))
    archive, *wanted = arguments.operands
    if (names := _members(archive, changes, is_zip=True)) is None:
        inside.write_inside(".")
        return
    names = _chosen(names, wanted, arguments.values("x"))
    names = [os.path.basename(name) if arguments.has("j") else name.lstrip("/") for name in names]
    inside.write_all(name for name in names if not (arguments.has("n") and inside.exists(name)))


@reader("b= n= t= P= x|exclude= i|include= O|out= m|move r|recurse-paths")
def _zip(arguments: Arguments, changes: Changes) -> None:
    for archive in arguments.values("out") or arguments.operands[:1]:
        bare = isinstance(archive, str) and archive != "-" and "." not in os.path.basename(archive)
        changes.write(join([archive, ".zip" * bare]))
    for name in arguments.operands[1:] if arguments.has("move") else []:
        changes.remove(name, recursive=arguments.has("recurse-paths"))


def _compressor(suffix: str, expands: bool) -> Reader:
    @reader(
        "c|to-stdout|stdout d|uncompress|decompress k|keep t|test l|list r|recursive"
        " S|suffix= T|threads= o= p="
    )
    def read(arguments: Arguments, changes: Changes) -> None:
        if arguments.has("stdout", "test", "list"):
            return
        ending = known_start(arguments.value("suffix") or suffix)
        keeps = not arguments.has("rm") if suffix == ".zst" else arguments.has("keep")
        for name in arguments.operands:
            if changes.is_folder(name):
                if arguments.has("recursive"):
                    targets.rewrite(changes.call, changes.reading, name)
                continue
            if name == "-":
                continue
            if not keeps:
                changes.remove(name)
            if (output := arguments.value("o")) is not None:
                changes.write(output)
            elif not expands and not arguments.has("decompress"):
                changes.write(join([name, ending]))
            elif isinstance(name, str):
                changes.write(re.sub(r"\.t[gbx]z$", ".tar", name).removesuffix(ending))

    return read


def _remote_name(url: Value) -> str:
    return (
        re.sub("[?#].*", "", url).split("://")[-1].partition("/")[2].rpartition("/")[2]
        if isinstance(url, str)
        else ""
    )


@reader(
    Syntax(
        "o|output= O|remote-name output-dir= D|dump-header= c|cookie-jar= trace= trace-ascii= url="
        " H|header= d|data= data-raw= data-binary= data-urlencode= json= X|request= u|user= F|form="
        " A|user-agent= e|referer= b|cookie= w|write-out= m|max-time= x|proxy="
        " T|upload-file= r|range="
        " K|config= C|continue-at= E|cert= U= Y= y= z= connect-timeout= retry= cacert="
        " key= resolve=",
        abbreviated=False,
    )
)
def _curl(arguments: Arguments, changes: Changes) -> None:
    inside = changes.within(arguments.value("output-dir"))
    for name in arguments.values("output"):
        inside.write(name)
    for name in arguments.values("dump-header", "cookie-jar", "trace", "trace-ascii"):
        changes.write(name)
    if arguments.has("remote-name", "remote-name-all"):
        _download([*arguments.operands, *arguments.values("url")], inside)


@reader(
    "O|output-document= P|directory-prefix= o|output-file= a|append-output= i|input-file= t|tries="
    " T|timeout= w|wait= U|user-agent= e|execute= l|level= A|accept= R|reject= D= n= header= user="
    " password= post-data= post-file= r|recursive m|mirror spider"
)
def _wget(arguments: Arguments, changes: Changes) -> None:
    for name in arguments.values("output-document", "output-file", "append-output"):
        changes.write(name)
    if not arguments.has("output-document", "spider"):
        inside = changes.within(arguments.value("directory-prefix"))
        many = arguments.has("recursive", "mirror", "input-file")
        _download([""] if many else arguments.operands, inside)


def _download(urls: Sequence[Value], changes: Changes) -> None:
    for name in map(_remote_name, urls):
        if name:
            changes.write(name)
        else:
            changes.write_inside(".")


_COMPRESSORS = {
    ".gz": "gzip gunzip",
    ".bz2": "bzip2 bunzip2",
    ".xz": "xz unxz",
    ".zst": "zstd unzstd",
}

ARCHIVES: dict[str, Reader] = {
    **dict.fromkeys(["tar", "gtar", "bsdtar"], _tar),
    **{
        name: _compressor(suffix, expands="un" in name)
        for suffix, names in _COMPRESSORS.items()
        for name in names.split()
    },
    "zip": _zip,
    "unzip": _unzip,
    "curl": _curl,
    "wget": _wget,
}
