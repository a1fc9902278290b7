"""Programs that are told what to write by a patch or by a script in their own language."""

import os
import re

from remit.patch_format import changes_in
from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.options import Arguments, Syntax
from remit.shell.patches import paths_in_diff
from remit.shell.programs.changes import Changes, reader
from remit.shell.programs.inline_perl import read_perl_or_ruby
from remit.shell.programs.table import TABLE, arguments_of
from remit.shell.values import Unknown, known_start

_SAVE = (
    r"(?m)(?:^|\|)[: \t%,$\d]*(?:w|wq|wa|wqa|write|x|xa|xit|update|W)!?"
    r"(?: +(?:>> *)?([^\s|!]+))? *(?=$|\|)"
)
_ADDRESS = r"(?:\d+|\$|/(?:[^/\\\n]|\\.)*/)"
_SED_WRITE = (
    rf"(?m)^[ \t]*(?:{_ADDRESS}(?:,{_ADDRESS})?!?\s*)?"
    r"(?:s([/|#,:])(?:(?:(?!\1)[^\\\n]|\\.)*\1){2}[gpiI\d]*)?w +(.+)"
)
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_AWK_WRITE = rf'\b(printf?)\b(?:[^;{{}}"\n>]|{_STRING}){{0,200}}+>>? *"([^"\\]+)"\s*(?:[;}}]|$)'
_SCRIPTED = Syntax("e|expression|source= f|file= F= v= i=?", abbreviated=False)


@reader(
    "p|strip= i|input= d|directory= o|output= r|reject-file= B|prefix= D|ifdef= F|fuzz= z|suffix="
    " V|version-control= Y|basename-prefix= g|get= C|check|dry-run"
)
def _patch(arguments: Arguments, changes: Changes) -> None:
    if arguments.has("dry-run"):
        return
    changes = changes.within(arguments.value("directory"))
    if named := arguments.values("output") or arguments.operands[:1]:
        changes.write(named[-1], by_hand=True)
        return
    text = changes.text_of(arguments.value("input"))
    if isinstance(text, Unknown):
        changes.write_inside(".")
        changes.write(Unknown(listings=text.patched), by_hand=True)
    strip = known_start(arguments.value("strip") or "")
    depth = int(strip) if re.fullmatch("[0-9]{1,4}", strip) else None
    for name in paths_in_diff(known_start(text), depth):
        changes.write(name, by_hand=True)


def _apply_patch(call: Invocation, reading: Reading) -> Outcome:
    changes = Changes(call, reading)
    text = call.arguments[0] if call.arguments else changes.text_of(None)
    for name, deleted in changes_in(known_start(text)):
        if deleted:
            changes.remove(name)
        else:
            changes.write(name, by_hand=True)
    return Outcome()


@reader(Syntax("c= cmd= u= U= i= S= T= p=?", abbreviated=False))
def _line_editor(arguments: Arguments, changes: Changes) -> None:
    """ed, ex and vim change nothing until a command saves."""
    commands = [known_start(command) for command in arguments.values("c", "cmd")]
    commands += [text[1:] for text in map(known_start, arguments.operands) if text[:1] == "+"]
    files = [name for name in arguments.operands if known_start(name)[:1] != "+"]
    scripts = [changes.text_of(name) for name in (None, *arguments.values("S"))]
    for other in re.findall(_SAVE, "\n".join([*commands, *map(known_start, scripts)])):
        for name in [other] if other else files:
            changes.write(name, by_hand=True)


def _with_script(program: str, writes: str) -> Reader:
    """A program of the table whose script, too, may name a file to write."""

    def read(call: Invocation, reading: Reading) -> Outcome:
        arguments = _SCRIPTED.parse(call.arguments)
        scripts = arguments.values("source") or arguments.operands[: not arguments.has("file")]
        for script in map(known_start, scripts):
            for _, name in re.findall(writes, script):
                Changes(call, reading).write(name)
        return TABLE[program](call, reading)

    return read


def _with_backups(editor: Reader) -> Reader:
    """`-i.bak` keeps each original. A new file beside it harms nobody; any other place may."""

    def read(call: Invocation, reading: Reading) -> Outcome:
        arguments, changes = arguments_of(call), Changes(call, reading)
        outcome = editor(call, reading)
        if suffix := known_start(arguments.value("i", "in-place") or ""):
            for name in arguments.operands:
                if isinstance(name, str) and changes.exists(name):
                    backup = suffix.replace("*", name) if "*" in suffix else name + suffix
                    if changes.exists(backup) or os.path.dirname(backup) != os.path.dirname(name):
                        changes.write(backup, replaces_link=True)
        return outcome

    return read


EDITORS: dict[str, Reader] = {
    "patch": _patch,
    **dict.fromkeys(["apply_patch", "applypatch"], _apply_patch),
    **dict.fromkeys(["ed", "ex", "vi", "vim", "nvim"], _line_editor),
    **dict.fromkeys(["sed", "gsed"], _with_backups(_with_script("sed", _SED_WRITE))),
    **dict.fromkeys(["perl", "ruby"], _with_backups(read_perl_or_ruby)),
    **dict.fromkeys(["awk", "gawk", "mawk"], _with_script("awk", _AWK_WRITE)),
}
