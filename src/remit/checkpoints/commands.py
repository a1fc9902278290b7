"""Whether a command's effects tell all that it does to files. In doubt, they do not."""

import re
from collections.abc import Iterator, Sequence
from enum import Flag, auto

from remit.shell.limits import Budget, LimitError
from remit.shell.syntax import parse
from remit.shell.syntax.nodes import Redirect, Simple, Subshell, Text, Word


class Traits(Flag):
    """A command that only reads has none."""

    WRITES = auto()
    OPAQUE = auto()
    COMMITS = auto()
    LINGERS = auto()


def _any_of(names: str) -> re.Pattern[str]:
    return re.compile("|".join(names.split()))


_READS = _any_of(
    r"""ls cat head tail [ef]?grep rg wc cd pwd pushd popd echo printf true false : test \[ stat
    file du df diff cmp comm cut tr nl tac od jq which type date sleep basename dirname realpath
    readlink whoami uname ps printenv column (md5|sha\d+)sum export set exit read mkdir"""
)
_GIT_READS = _any_of(
    """status diff log show blame grep ls-files ls-tree rev-parse rev-list cat-file describe
    shortlog reflog branch tag remote config merge-base check-ignore add"""
)
_REMIT_READS = _any_of("status who explain log check doctor")
_PLAIN_WRITES = _any_of("rm rmdir mv cp ln touch tee truncate sed sort uniq find awk tree")
_RUNS_MORE = re.compile(r"^-(exec|ok)|system|[>|]|^-f$")
_DETACHES = _any_of("nohup setsid disown coproc tmux screen")


def traits_of(command: str) -> Traits:
    traits = Traits(0)
    try:
        for node in _nodes(parse(command.encode(errors="replace").decode(), Budget())):
            if isinstance(node, Simple) and node.words:
                traits |= _program([_literal(word) for word in node.words])
            elif isinstance(node, Redirect) and ">" in node.operator:
                traits |= _redirect(node.operator, _literal(node.target))
            elif isinstance(node, Subshell) and node.background:
                traits |= Traits.LINGERS
    except LimitError:
        return Traits.OPAQUE
    return traits


def _nodes(root: object) -> Iterator[object]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, tuple | list):
            pending += node


def _literal(word: Word) -> str | None:
    texts = [part.text for part in word if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(word) else None


def _redirect(operator: str, target: str | None) -> Traits:
    if target is None:
        return Traits.OPAQUE
    to_no_file = target.startswith("/dev/") or (operator == ">&" and target.isdigit())
    return Traits(0) if to_no_file else Traits.WRITES


def _program(words: Sequence[str | None]) -> Traits:
    name, *arguments = [word or "" for word in words]
    if _READS.fullmatch(name):
        return Traits(0)
    if name in ("git", "remit"):
        verb = _verb(arguments)
        reads = (_GIT_READS if name == "git" else _REMIT_READS).fullmatch(verb)
        if reads and not any(word.startswith("--output") for word in arguments):
            return Traits(0)
    if _PLAIN_WRITES.fullmatch(name) and None not in words:
        runs_more = name in ("find", "awk") and any(map(_RUNS_MORE.search, arguments))
        return Traits.OPAQUE if runs_more else Traits.WRITES
    if _DETACHES.fullmatch(name):
        return Traits.OPAQUE | Traits.LINGERS
    return Traits.OPAQUE | Traits.COMMITS if "commit" in arguments else Traits.OPAQUE


def _verb(arguments: Sequence[str]) -> str:
    words = iter(arguments)
    for word in words:
        if word in ("-C", "-c"):
            next(words, None)
        elif not word.startswith("-"):
            return word
    return ""
