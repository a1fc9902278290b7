"""`ls` and `fd`."""

import os
from collections.abc import Sequence

from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.listings.entries import Entry, walk
from remit.shell.programs.listings.find_tests import matches, passes
from remit.shell.programs.listings.regexes import translated
from remit.shell.programs.listings.running import run_filled, with_parts
from remit.shell.values import Unknown, Value, all_known, known_start

_LS = Syntax("a|A|almost-all|all d|directory R|recursive I|hide|ignore= w|width= T= sort= color=?")
_FD = Syntax(
    "H|hidden I|no-ignore u|unrestricted g|glob F|fixed-strings p|full-path a|absolute-path"
    " s|case-sensitive i|ignore-case e|extension= t|type= d|maxdepth|max-depth= min-depth="
    " E|exclude= S|size= changed-within= changed-before= j|threads= c|color= o|owner= search-path="
    " max-results=",
    abbreviated=False,
)
_FD_RUNS = ("-x", "--exec", "-X", "--exec-batch")
_LONG_COLUMNS = "- 1 user group 0 Jan 1 00:00 "


def read_ls(call: Invocation, reading: Reading) -> Outcome:
    arguments = _LS.parse(call.arguments)

    def show(entry: Entry) -> list[str]:
        if not entry.within:
            shown = arguments.has("directory") or not os.path.isdir(entry.path)
        else:
            shown = not arguments.has("directory") and (arguments.has("all") or not entry.is_hidden)
            shown &= entry.depth == 1 or arguments.has("recursive")
            shown &= not any(
                matches(entry.name, known_start(it)) for it in arguments.values("ignore")
            )
        name = entry.name if entry.within else entry.start
        name += "/" * (arguments.has("p", "F") and os.path.isdir(entry.path))
        return [_LONG_COLUMNS * arguments.has("l") + name] * shown

    return Outcome(None, walk(call, arguments.operands or ["."], show))


def read_fd(call: Invocation, reading: Reading) -> Outcome:
    words, command = _split_command(call.arguments)
    arguments = _FD.parse(words)
    if arguments.has("h", "help", "V", "version"):
        return Outcome()
    pattern, *starts = arguments.operands or [""]
    starts += arguments.values("search-path")

    def show(entry: Entry) -> list[str]:
        if not _is_candidate(entry, arguments) or not _has_name(entry, pattern, arguments):
            return []
        shown = entry.shown if starts else entry.within
        return [entry.path if arguments.has("absolute-path") else shown]

    found = walk(call, starts or ["."], show, arguments.has("no-ignore", "unrestricted"))
    return (
        run_filled(call, reading, *with_parts(command, found)) if command else Outcome(None, found)
    )


def _split_command(words: Sequence[Value]) -> tuple[list[Value], list[Value]]:
    start = next((index for index, word in enumerate(words) if word in _FD_RUNS), len(words))
    end = words.index(";", start) if ";" in words[start:] else len(words)
    return [*words[:start], *words[end + 1 :]], [*words[start + 1 : end]]


def _is_candidate(entry: Entry, arguments: Arguments) -> bool:
    if not entry.within or (entry.is_hidden and not arguments.has("hidden", "unrestricted")):
        return False
    deepest = known_start(arguments.value("max-depth") or "")[:9]
    if deepest.isdecimal() and entry.depth > int(deepest):
        return False
    for excluded in all_known(arguments.values("exclude")) or []:
        if matches(f"/{entry.within}/", f"*/{excluded.strip('/')}/*"):
            return False
    endings = tuple(
        f".{it.lstrip('.').lower()}" for it in all_known(arguments.values("extension")) or []
    )
    if endings and not entry.name.lower().endswith(endings):
        return False
    kinds = [it[:1] for it in all_known(arguments.values("type")) or []]
    known = kinds and set(kinds) <= set("fdl")
    return not known or passes("-type", ",".join(kinds), entry, "fixed", "") is not False


def _has_name(entry: Entry, pattern: Value, arguments: Arguments) -> bool:
    if isinstance(pattern, Unknown):
        return True
    text = os.path.normpath(entry.path) if arguments.has("full-path") else entry.name
    folds = arguments.has("ignore-case") or pattern == pattern.lower()
    if arguments.has("glob"):
        pattern = pattern.replace("**/", "*")
        return (
            "{" in pattern or matches(text, pattern) or (folds and matches(text.lower(), pattern))
        )
    regex = translated(pattern, "fixed" if arguments.has("fixed-strings") else "perl", folds)
    return regex is None or bool(regex.search(text))
