"""`grep` and `rg`: as filters of a listing, and as sources of one."""

import os
from pathlib import Path

from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.listings.entries import Entry, walk
from remit.shell.programs.listings.filters import filtered, input_of
from remit.shell.programs.listings.find_tests import matches
from remit.shell.programs.listings.regexes import Dialect, translated
from remit.shell.values import UNKNOWN, Value, all_known, known_start, listings_of

SEARCH_OPTIONS = (
    "e|regexp= f|file= i|ignore-case v|invert-match w|word-regexp x|line-regexp F|fixed-strings"
    " l|name-only|files-with-matches c|count q|quiet o|only-matching n|line-number m|max-count="
    " A|after-context= B|before-context= C|context= P|pcre2|perl-regexp max-depth="
)
GREP_OPTIONS = f"{SEARCH_OPTIONS} E|extended-regexp L|files-without-match h|no-filename"
_GREP = Syntax(
    f"{GREP_OPTIONS} r|recursive R|dereference-recursive"
    " include= exclude= exclude-dir= d= D= color=?"
)
_RG = Syntax(
    f"{SEARCH_OPTIONS} g|glob= iglob= t|type= T|type-not= r|replace= j|threads= M= E= d= color="
    " sort= L|follow S|smart-case .|hidden u|no-ignore files files-without-match I|no-filename",
    abbreviated=False,
)
_ENDINGS_OF_TYPE = {
    "py": ".py .pyi",
    "js": ".js .jsx .mjs .cjs .vue",
    "ts": ".ts .tsx .mts .cts",
    "md": ".md .markdown .mdown .mdwn .mdx .mkd .mkdn",
    "go": ".go",
    "rust": ".rs",
}
_LARGEST_SEARCHED = 2_000_000


class Search:
    """The patterns of one search. Its answers are None where they cannot be worked out."""

    def __init__(self, arguments: Arguments, dialect: Dialect) -> None:
        self._arguments, self._dialect = arguments, dialect
        count = 0 if arguments.has("regexp", "file", "files") else 1
        self._patterns = [*arguments.values("regexp"), *arguments.operands[:count]]
        self.operands = arguments.operands[count:]

    def selects(self, line: str) -> bool | None:
        found = self._finds(line)
        return None if found is None else found != self._arguments.has("invert-match")

    def lines_for(self, path: str, shown: str) -> list[str]:
        """What may be printed for a file."""
        has = self._arguments.has
        if has("files"):
            return [shown]
        found = None if has("invert-match", "count") else self._is_in(path)
        if found is has("files-without-match"):
            return []
        return [shown if has("files-with-matches", "files-without-match") else f"{shown}:1:"]

    def _is_in(self, path: str) -> bool | None:
        try:
            if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_SEARCHED:
                return None
            return self._finds(os.fsdecode(Path(path).read_bytes()))
        except OSError:
            return None

    def _finds(self, text: str) -> bool | None:
        has, patterns = self._arguments.has, all_known(self._patterns)
        if not patterns or has("file", "and", "not", "U", "multiline"):
            return None
        chosen: dict[Dialect, bool] = {
            "fixed": has("fixed-strings"),
            "perl": has("perl-regexp"),
            "extended": has("extended-regexp"),
        }
        dialect = next(filter(chosen.get, chosen), self._dialect)
        for pattern in "\n".join(patterns).split("\n"):
            folds = has("ignore-case") or (has("smart-case") and pattern.islower())
            regex = translated(pattern, dialect, folds)
            if regex and has("line-regexp", "word-regexp"):
                edges = "^(?:{})$" if has("line-regexp") else r"(?<!\w)(?:{})(?!\w)"
                regex = translated(edges.format(regex.pattern), "perl", folds)
            if regex is None:
                return None
            if regex.search(text):
                return True
        return False


def read_grep(call: Invocation, reading: Reading) -> Outcome:
    is_rg = call.program == "rg"
    arguments = (_RG if is_rg else _GREP).parse(call.arguments)
    dialects: dict[str, Dialect] = {"rg": "perl", "egrep": "extended", "fgrep": "fixed"}
    search = Search(arguments, dialects.get(call.program, "basic"))
    if arguments.has("quiet"):
        return Outcome(None, "")
    names_files = arguments.has("files-with-matches", "files-without-match", "files")
    text = input_of(call, reading, search.operands)
    if not names_files and not arguments.has("recursive", "dereference-recursive"):
        if isinstance(text, str) or listings_of(text):
            return Outcome(None, _kept(text, search, arguments, reading))
        if not is_rg:
            return Outcome()
    recursive = is_rg or arguments.has("recursive", "dereference-recursive")

    def show(entry: Entry) -> list[str]:
        if (entry.within and not recursive) or os.path.isdir(entry.path):
            return []
        if not (_rg_opens if is_rg else _grep_opens)(entry, arguments):
            return []
        return search.lines_for(entry.path, entry.shown if search.operands else entry.within)

    starts = search.operands or ["."] * recursive
    ignored = not is_rg or arguments.has("no-ignore")
    follows = arguments.has("dereference-recursive", "follow")
    return Outcome(None, walk(call, starts, show, ignored, follows=follows))


def _kept(text: Value, search: Search, arguments: Arguments, reading: Reading) -> Value:
    if arguments.has("count"):
        return UNKNOWN
    if arguments.has("only-matching", "line-number", "after-context", "before-context", "context"):
        return filtered(text, lambda line: None, reading)

    def edit(line: str) -> list[str] | None:
        selected = search.selects(line)
        return None if selected is None else [line] * selected

    return filtered(text, edit, reading)


def _grep_opens(entry: Entry, arguments: Arguments) -> bool:
    def named(option: str, names: list[str]) -> bool:
        patterns = (known_start(it).rstrip("/") for it in arguments.values(option))
        return any(matches(name, pattern) for pattern in patterns for name in names)

    if named("exclude", [entry.name]) or named("exclude-dir", entry.within.split("/")[:-1]):
        return False
    return not all_known(arguments.values("include")) or named("include", [entry.name])


def _rg_opens(entry: Entry, arguments: Arguments) -> bool:
    if not entry.within:
        return True
    globs = all_known(arguments.values("glob")) or []
    paths = [f"/{entry.within}/", f"/{entry.shown}/"]
    for glob in reversed(globs):
        pattern = glob.lstrip("!").strip("/").replace("**/", "*")
        if "{" in glob or any(matches(path, f"*/{pattern}/*") for path in paths):
            return "{" in glob or not glob.startswith("!")
    if any(not glob.startswith("!") for glob in globs):
        return False
    endings = [_ENDINGS_OF_TYPE.get(known_start(it), "") for it in arguments.values("type")]
    if endings and all(endings):
        return entry.name.endswith(tuple(" ".join(endings).split()))
    return arguments.has("hidden", "no-ignore") or not entry.is_hidden
