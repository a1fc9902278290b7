"""Programs that pass lines on. One that is not understood keeps the whole of a listing."""

import re
from collections.abc import Callable, Sequence

from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.listing import with_words
from remit.shell.options import Syntax
from remit.shell.programs.listings.regexes import translated
from remit.shell.syntax.escapes import unescape
from remit.shell.values import UNKNOWN, Unknown, Value, all_known, each_line, known_start, printed

Edit = Callable[[str], list[str] | None]
"""What is printed for one line. None if that cannot be told."""

_SORT = Syntax("k|key= t|field-separator= o|output= S= T=")
_SOME = Syntax("n|lines= c|bytes= f= s= w=")
_CUT = Syntax("d|delimiter= f|fields= b|bytes|c|characters=")
_AWK = Syntax("F= v= f= i=", in_order=True)
_SED = Syntax("e|expression= f|file= n|quiet r|E|regexp-extended i|in-place=?")
_SPAN = re.compile(r"([0-9]{0,6})(-?)([0-9]{0,6})")
_AWK_RULE = re.compile(
    r"""(?:(?:\$(?P<tested>\d|NF)\ ?)?(?P<operator>!~?|~|[!=]=)?\ ?
        (?:/(?P<regex>(?:\\.|[^/\\])*)/|"(?P<text>[^"\\]*)"))?\ ?
        (?:\{\ ?print\ ?(?:"(?P<before>[^"\\]*)"\ ?(?P<comma>,?)\ ?(?=[$s]))?
        (?:\$(?P<field>\d|NF)|substr\(\$0,\ ?(?P<start>[1-9])\))?[ ;]*\})?""",
    re.VERBOSE,
)
_SED_ADDRESSED = re.compile(r"/((?:\\.|[^/\\])+)/(!?)([dp])")
_SED_SUBSTITUTION = re.compile(
    r"s([^\\\w\s])((?:\\.|(?!\1)[^\\])+)\1((?:\\.|(?!\1)[^\\])*)\1([gp]*)"
)


def input_of(call: Invocation, reading: Reading, files: Sequence[Value]) -> Value:
    contents = (call.stdin if it == "-" else reading.disk.content(call.path(it)) for it in files)
    return printed(contents) if files else call.stdin


def filtered(text: Value, edit: Edit, reading: Reading) -> Value:
    if isinstance(text, Unknown):
        return each_line(text, lambda it: with_words(it) if (new := edit(it)) is None else new)
    lines: list[str] = []
    for line in text.splitlines():
        reading.budget.spend()
        if len(line) > 1000 or len(lines) > 1000 or "\0" in line or (new := edit(line)) is None:
            return UNKNOWN
        lines += new
    return "".join(f"{line}\n" for line in lines)


def _reordered(call: Invocation, reading: Reading) -> Outcome:
    arguments = _SORT.parse(call.arguments)
    if isinstance(text := input_of(call, reading, arguments.operands), str):
        lines = sorted(text.splitlines(), reverse=arguments.has("r"))
        text = "".join(f"{line}\n" for line in lines)
    return Outcome(None, text)


def _some(call: Invocation, reading: Reading) -> Outcome:
    files = [it for it in _SOME.parse(call.arguments).operands if known_start(it)[:1] != "+"]
    text = input_of(call, reading, files)
    return Outcome(None, UNKNOWN if isinstance(text, str) else Unknown(listings=text.listings))


def _unread(call: Invocation, reading: Reading) -> Outcome:
    return Outcome(None, filtered(call.stdin, lambda line: None, reading) or UNKNOWN)


def _tr(call: Invocation, reading: Reading) -> Outcome:
    match all_known(call.arguments), call.stdin:
        case [old, new], str(text) if len(unescape(old)) == len(unescape(new)) == 1:
            return Outcome(True, text.replace(unescape(old), unescape(new)))
    return _unread(call, reading)


def _cut(call: Invocation, reading: Reading) -> Outcome:
    arguments = _CUT.parse(call.arguments)
    span = _SPAN.fullmatch(known_start(arguments.value("fields", "characters") or ","))
    delimiter = arguments.value("delimiter") or "\t"

    def edit(line: str) -> list[str] | None:
        if not span or not span[0] or isinstance(delimiter, Unknown) or arguments.has("complement"):
            return None
        chosen = slice(int(span[1] or 1) - 1, int(span[3] or 10**6) if span[2] else int(span[1]))
        if not arguments.has("fields"):
            return [line[chosen]]
        return [delimiter.join(line.split(delimiter)[chosen]) if delimiter in line else line]

    return Outcome(None, filtered(input_of(call, reading, arguments.operands), edit, reading))


def _awk(call: Invocation, reading: Reading) -> Outcome:
    arguments = _AWK.parse(call.arguments)
    program, *files = arguments.operands or [UNKNOWN]
    separator = known_start(arguments.value("F") or " ")

    def edit(line: str) -> list[str] | None:
        rule = _AWK_RULE.fullmatch(" ".join(program.split())) if isinstance(program, str) else None
        if not rule or len(separator) != 1 or arguments.has("f", "v"):
            return None
        fields = [line, *line.split(separator.strip() or None)]

        def field(name: str | None) -> str:
            return fields[-1] if name == "NF" else "".join(fields[int(name or 0) :][:1])

        holds = rule["text"] in (None, field(rule["tested"]))
        if rule["regex"] is not None:
            if not (regex := translated(rule["regex"], "extended")):
                return None
            holds = bool(regex.search(field(rule["tested"])))
        if holds == (rule["operator"] or "").startswith("!"):
            return []
        before = (rule["before"] or "") + " " * bool(rule["comma"])
        return [before + field(rule["field"])[int(rule["start"] or 1) - 1 :]]

    return Outcome(None, filtered(input_of(call, reading, files), edit, reading))


def _sed(call: Invocation, reading: Reading) -> Outcome:
    arguments = _SED.parse(call.arguments)
    if arguments.has("in-place"):
        return Outcome()
    count = 0 if arguments.has("expression", "file") else 1
    scripts = all_known([*arguments.values("expression"), *arguments.operands[:count]])

    def edit(line: str) -> list[str] | None:
        if not scripts:
            return None
        lines: list[str] = []
        for command in filter(None, map(str.strip, ";".join(scripts).split(";"))):
            addressed = _SED_ADDRESSED.fullmatch(command)
            swap = _SED_SUBSTITUTION.fullmatch(command)
            pattern = addressed[1] if addressed else swap and swap[2]
            extended = arguments.has("regexp-extended")
            regex = pattern and translated(pattern, "extended" if extended else "basic")
            if not regex or len(line) > 4096:
                return None
            if addressed and bool(regex.search(line)) != bool(addressed[2]):
                if addressed[3] == "d":
                    return lines
                lines.append(line)
            elif swap:
                template = re.sub(r"\\(\W)|&", lambda it: it[1] or r"\g<0>", swap[3])
                try:
                    line, changes = regex.subn(template, line, count=int("g" not in swap[4]))
                except (re.error, IndexError):
                    return None
                lines += [line] * bool(changes and "p" in swap[4])
        return lines if arguments.has("quiet") else [*lines, line]

    text = input_of(call, reading, arguments.operands[count:])
    return Outcome(None, filtered(text, edit, reading))


FILTERS: dict[str, Reader] = {
    "sort": _reordered,
    **dict.fromkeys(["head", "tail", "uniq", "tac", "shuf"], _some),
    **dict.fromkeys(["awk", "gawk", "mawk"], _awk),
    **dict.fromkeys(["sed", "gsed"], _sed),
    **dict.fromkeys(["perl", "paste", "column"], _unread),
    "tee": lambda call, reading: Outcome(None, call.stdin),
    "tr": _tr,
    "cut": _cut,
}
