"""`find`: each action of its expression gets the listing of the files that may reach it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from remit.effects import Scoped, Sweep
from remit.shell import targets
from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.limits import Budget
from remit.shell.listing import lineage
from remit.shell.programs.listings.entries import Entry, walk
from remit.shell.programs.listings.find_tests import PATH_TESTS, passes
from remit.shell.programs.listings.regexes import Dialect
from remit.shell.programs.listings.running import run_filled
from remit.shell.values import UNKNOWN, Unknown, Value, all_known, each_line, known_start, printed

_LEADING = re.compile(r"-[HLPEXdsx]+|-O\d")
_TAKES_ONE = re.compile(
    r"-(i?(l?name|path|wholename|regex)|x?type|[acm](time|min)|[ac]?newer\w*|size|perm|user|group"
    r"|[ug]id|links|inum|samefile|fstype|used|m(ax|in)depth|regextype|printf|fprint0?|fls|context)"
)
_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTS = ("-print", "-print0", "-printf")
_SAVES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_ACTIONS = (*_RUNS, *_PRINTS, *_SAVES, "-delete", "-ls")
_DEPTHS = ("-maxdepth", "-mindepth")
_ALWAYS = (*_DEPTHS, *_PRINTS, *_SAVES, "-delete", "-ls", "-prune", "-true", "-depth", "-regextype")
_OPERATORS = [(",",), ("-o", "-or"), ("-a", "-and")]


@dataclass(eq=False)
class _Term:
    name: str
    operands: Sequence[Value] = ()
    parts: Sequence["_Term"] = ()


class _Expression:
    def __init__(self, words: Sequence[Value], budget: Budget) -> None:
        self._rest, self._budget = list(reversed(words)), budget
        self.primaries: list[_Term] = []
        self.tree = self._joined(0)
        if not any(term.name in _ACTIONS for term in self.primaries):
            self.primaries.append(_Term("-print"))
            self.tree = _Term("-a", parts=[self.tree, self.primaries[-1]])

    def setting(self, name: str) -> str | None:
        found = [term.operands for term in self.primaries if term.name == name]
        return "".join(map(known_start, found[-1])) if found else None

    def _joined(self, level: int) -> _Term:
        if level == len(_OPERATORS):
            return self._single()
        parts, rest = [self._joined(level + 1)], self._rest
        while rest:
            if rest[-1] in _OPERATORS[level]:
                rest.pop()
            elif level < 2 or rest[-1] in (")", ",", "-o", "-or"):
                break
            parts.append(self._joined(level + 1))
        return _Term(_OPERATORS[level][0], parts=parts) if parts[1:] else parts[0]

    def _single(self) -> _Term:
        rest = self._rest
        name = known_start(rest.pop()) if rest else "-true"
        if name in ("!", "-not", "("):
            with self._budget:
                if name != "(":
                    return _Term("!", parts=[self._single()])
                inner = self._joined(0)
            del rest[-1:]
            return inner
        operands: list[Value] = []
        count = 2 if name == "-fprintf" else int(bool(_TAKES_ONE.fullmatch(name)))
        while rest and (name in _RUNS or len(operands) < count):
            operands.append(rest.pop())
            if name in _RUNS and (operands[-1] == ";" or operands[-2:] == ["{}", "+"]):
                break
        self.primaries.append(_Term(name, operands))
        return self.primaries[-1]


class _Search:
    def __init__(self, expression: _Expression, flags: str, directory: str) -> None:
        self._expression, self._directory = expression, directory
        kind = expression.setting("-regextype") or "emacs"
        extended = "E" in flags or re.search("extended|egrep|awk", kind)
        self._dialect: Dialect = "extended" if extended else "emacs" if kind == "emacs" else "basic"
        self.follows = "L" in flags or expression.setting("-follow") is not None
        self._prunes = expression.setting("-depth") is None is expression.setting("-delete")
        self._prunes &= expression.setting("-prune") is not None
        self._most, self._least = (_number(expression.setting(name)) for name in _DEPTHS)
        self._reached = cache(self._visit)

    def may_reach(self, action: _Term, entry: Entry) -> bool:
        if (self._most is not None and entry.depth > self._most) or action not in self._reached(
            entry
        ):
            return False
        above = (entry._replace(within=it) for it in lineage(entry.within)[1:] if self._prunes)
        visits = (self._reached(folder).items() for folder in above)
        return not any(sure and term.name == "-prune" for visit in visits for term, sure in visit)

    def _visit(self, entry: Entry) -> dict[_Term, bool]:
        """The primaries that may be evaluated for an entry, each with whether it surely is."""
        reached: dict[_Term, bool] = {}
        if entry.depth >= (self._least or 0):
            self._evaluate(self._expression.tree, entry, True, reached)
        return reached

    def _evaluate(
        self, term: _Term, entry: Entry, sure: bool, reached: dict[_Term, bool]
    ) -> bool | None:
        if not term.parts:
            reached[term] = sure
            return self._primary(term, entry)
        decisive, doubtful, answer = term.name == "-o", False, None
        for part in term.parts:
            answer = self._evaluate(part, entry, sure and not doubtful, reached)
            if term.name in ("-a", "-o"):
                if answer is decisive:
                    return decisive
                doubtful |= answer is None
        return None if doubtful or answer is None else answer != (term.name == "!")

    def _primary(self, term: _Term, entry: Entry) -> bool | None:
        if term.name in (*_ALWAYS, "-false", "-xdev", "-mount"):
            return term.name != "-false"
        operands = all_known(term.operands)
        if operands is None or term.name in _RUNS:
            return None
        if self.follows and term.name.endswith("type") and os.path.islink(entry.path):
            return None
        return passes(term.name, "".join(operands), entry, self._dialect, self._directory)


def read_find(call: Invocation, reading: Reading) -> Outcome:
    words = list(call.arguments)
    flags = _take(words, lambda word: bool(_LEADING.fullmatch(word)))
    starts = _take(words, lambda word: not word.startswith("-") and word not in ("(", "!"))
    expression = _Expression(words, reading.budget)
    search = _Search(expression, "".join(map(known_start, flags)), known_start(call.directory))
    actions = [term for term in expression.primaries if term.name in _ACTIONS]
    first, outputs = len(reading.effects), []
    for action in actions:
        reading.budget.spend(len(starts))
        outputs.append(_act(action, _found(call, starts or ["."], search, action), call, reading))
    if reading.effects[first:] and (instead := _elsewhere(flags, words, expression, actions)):
        reading.effects[first:] = [
            replace(effect, instead=instead) if isinstance(effect, Sweep) else effect
            for effect in reading.effects[first:]
        ]
    return Outcome(None, printed(outputs))


def _take(words: list[Value], wanted: targets.Accepts) -> list[Value]:
    others = (index for index, word in enumerate(words) if not wanted(known_start(word)))
    count = next(others, len(words))
    taken, words[:] = words[:count], words[count:]
    return taken


def _found(call: Invocation, starts: list[Value], search: _Search, action: _Term) -> Unknown:
    def show(entry: Entry) -> list[str]:
        if not search.may_reach(action, entry):
            return []
        if action.name.endswith("printf") and action.operands:
            return [_formatted(known_start(action.operands[-1]), entry)]
        return [entry.shown]

    return walk(call, starts, show, follows=search.follows)


def _formatted(template: str, entry: Entry) -> str:
    fields = {"p": entry.shown, "P": entry.within, "f": entry.name}
    fields["h"] = os.path.dirname(entry.shown) or "."
    template = re.sub(r"\\[n0]", "", template).replace("\\t", "\t")
    return re.sub(r"%[-.\d]*([ABCT]?.)", lambda it: fields.get(it[1], "0"), template)


def _act(action: _Term, found: Unknown, call: Invocation, reading: Reading) -> Value:
    if action.name == "-delete":
        targets.remove(call, reading, found)
    elif action.name in _SAVES and action.operands:
        targets.write(call, reading, action.operands[0])
        if isinstance(path := call.path(action.operands[0]), str):
            reading.disk.write(path, found)
    elif action.name in _RUNS and action.operands[-1:] in ([";"], ["+"]):
        if action.name.endswith("dir"):
            # Elsewhere only an absolute path still names the file.
            paths = call.path(found)
            call = call._replace(directory=each_line(paths, lambda it: [os.path.dirname(it)]))
            found = each_line(paths, lambda it: [it])
        return run_filled(call, reading, action.operands[:-1], {"{}": found}).output
    return found if action.name in _PRINTS else UNKNOWN if action.name == "-ls" else ""


def _elsewhere(
    flags: list[Value], words: list[Value], expression: _Expression, actions: list[_Term]
) -> Scoped | None:
    """The same search from other folders, or its action on named files if the start matters."""
    anchored = any(term.name in (*PATH_TESTS, *_DEPTHS) for term in expression.primaries)
    if anchored:
        words = [word for action in actions for word in (action.name, *action.operands)]
    before, behind = all_known(["find", *flags]), all_known(words)
    if before is None or behind is None or (anchored and actions[1:]):
        return None
    return Scoped(tuple(before), tuple(behind), takes_folders=not anchored)


def _number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("[0-9]{1,9}", text) else None
