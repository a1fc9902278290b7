"""What is wrong with a manifest beyond its shape. Each check reads past what is missing."""

import re
from collections.abc import Collection, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist
from remit.plans.document import Problem
from remit.plans.sequence import ORDERS, Link, links, named
from remit.plans.shapes import Entry, Word
from remit.repo import fold
from remit.text import did_you_mean, printable, some_of

MOST_ENTRIES = 200

_TIME = re.compile(
    r"\d+|(sec(ond)?|min(ute)?|h(ou)?r|day|w(ee)?k|fortnight|mo(nth)?|quarter|y(ea)?r|sprint"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day)s?|today|tomorrow|eo[dwmqy]"
    r"|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?"
)
_AROUND_A_TIME = re.compile(
    r"[a-z]|an|the|of|in|on|at|by|for|from|after|until|and|or|wait|next|end|start|mid|early|late"
    r"|later|least|about|now|ha(s|ve)|passed|elapsed|business|working|calendar|full|half|few"
    r"|couple|st|nd|rd|th|am|pm|pt|utc|gmt|[a-z]{1,2}[sd]t|cet|one|two|three|four|five|six|seven"
    r"|eight|nine|ten|eleven|twelve|fourteen|fifteen|twenty|thirty|forty|sixty|ninety"
    r"|deploy(ment)?|release|rollout|launch|merge"
)


def problems_of(plan: Entry) -> Iterator[Problem]:
    lists = {key: plan.get(key, []) for key in ("repositories", "sequence", "proof", "flags")}
    for key, entries in (*lists.items(), ("contracts", plan.get("contracts", []))):
        if len(entries) > MOST_ENTRIES:
            yield Problem(entries[0].line, f"`{key}` has more than {MOST_ENTRIES} entries")
            return
    for key, entries in lists.items():
        yield from _duplicates(key, [entry["name"] for entry in entries if "name" in entry])
    steps = links(plan)
    yield from _decisions(lists["repositories"])
    yield from _references(plan, steps)
    yield from _contracts(plan, steps)
    yield from _cycles(steps)
    yield from _removals(plan)
    for entry in (*lists["repositories"], *lists["sequence"]):
        for pattern in entry.get("allow", ()):
            yield from _bad_pattern(pattern, pattern)


def anchored(path: str) -> str:
    return "/" + path.removeprefix("./").removeprefix("/")


def is_only_a_time(text: str) -> bool:
    if re.fullmatch(r"\D*\bv\d+(\.\d+)*|\D*\d{1,3}(\.\d{1,3}){1,2}", text):
        return False  # A release's number.
    words = re.findall(r"\d+|[^\W\d_]+", text.lower())
    rest = [word for word in words if not _TIME.fullmatch(word)]
    return len(rest) < len(words) and all(map(_AROUND_A_TIME.fullmatch, rest))


def _duplicates(key: str, names: Iterable[Word]) -> Iterator[Problem]:
    seen: dict[str, int] = {}
    for name in names:
        if fold(name) in seen:
            first = f"first on line {seen[fold(name)]}"
            yield Problem(name.line, f"`{key}` has {printable(name)} twice, {first}")
        seen.setdefault(fold(name), name.line)


def _decisions(repositories: list[Entry]) -> Iterator[Problem]:
    owners: dict[str, tuple[str, int]] = {}
    for name, entry in named(repositories).items():
        yield from _duplicates("owns", entry.get("owns", ()))
        for decision in entry.get("owns", ()):
            key = re.sub(r"[\s_-]+", "-", fold(decision))
            owner, line = owners.setdefault(key, (name, decision.line))
            if owner != name:
                both = f"{owner} (line {line}) and {name}"
                yield Problem(
                    decision.line, f"the decision {printable(decision)} has two owners: {both}"
                )


def _unknown(what: str, names: Iterable[Word], known: Collection[str]) -> Iterator[Problem]:
    for name in names:
        if name not in known:
            listing = f" The plan has {some_of(list(known), 8) or 'none'}."
            advice = did_you_mean(name, known) or listing
            yield Problem(name.line, f"there is no {what} {printable(name)}.{advice}")


def _references(plan: Entry, steps: dict[str, Link]) -> Iterator[Problem]:
    repositories, proofs = named(plan.get("repositories", [])), named(plan.get("proof", []))
    for name, link in steps.items():
        entry = link.entry
        for key in ("needs", *ORDERS):
            yield from _unknown("step", entry.get(key, ()), steps)
        yield from _unknown("proof", entry.get("proof", ()), proofs)
        if not repositories:
            continue
        if "repository" in entry:
            yield from _unknown("repository", [entry["repository"]], repositories)
        elif link.repository is None:
            starts = (did_you_mean(name[: len(it)], [it]) for it in repositories)
            yield Problem(
                entry.line,
                f"the step {name} names no repository: start its name with one, or give it "
                f"`repository`.{next(filter(None, starts), '')}",
            )
        if name in repositories and link.repository not in (None, name):
            yield Problem(entry.line, f"the step {name} has the name of another repository")
    for proof in proofs.values() if repositories else ():
        yield from _unknown("repository", proof.get("repositories", ()), repositories)


def _contracts(plan: Entry, steps: dict[str, Link]) -> Iterator[Problem]:
    repositories = named(plan.get("repositories", []))
    seen: list[tuple[Entry, Allowlist]] = []
    for entry in plan.get("contracts", ()):
        if not {"repository", "path", "owner"} <= entry.keys():
            continue
        repository, path, owner = entry["repository"], entry["path"], entry["owner"]
        yield from _unknown("repository", [repository], repositories)
        yield from _unknown("repository or step", [owner], [*repositories, *steps])
        if bad := list(_bad_pattern(path, anchored(path))):
            yield from bad
            continue
        files = Allowlist.of("", "", [(path.line, anchored(path))])
        for other, others in seen:
            meet = files.matches(anchored(other["path"])[1:]) or others.matches(anchored(path)[1:])
            same = anchored(path) == anchored(other["path"])
            if (meet or same) and other["repository"] == repository and other["owner"] != owner:
                both = f"{printable(other['owner'])} (line {other.line}) and {printable(owner)}"
                yield Problem(
                    entry.line, f"the contract file {printable(path)} has two owners: {both}"
                )
                break
        seen.append((entry, files))


def _bad_pattern(word: Word, pattern: str) -> Iterator[Problem]:
    try:
        if not Allowlist.of("", "", [(word.line, pattern)]).lines:
            yield Problem(word.line, f"`{printable(word)}` is a comment; write \\# for a real #")
    except BrokenFileError as error:
        yield Problem(word.line, error.problem)


def _cycles(steps: dict[str, Link]) -> Iterator[Problem]:
    found: dict[tuple[str, ...], list[str]] = {}
    for order in ORDERS:
        graph = {name: list(link.after[order]) for name, link in steps.items()}
        while cycle := _cycle_in(graph):
            found.setdefault(cycle, []).append(order)
            for name in cycle:
                graph.pop(name, None)
    for cycle, orders in found.items():
        edges = [
            (a, next(it for it in steps[a].after[orders[0]] if it == b)) for a, b in pairwise(cycle)
        ]
        chain = ", which waits for ".join(need for _, need in edges)
        which = " and ".join(ORDERS[order] for order in orders)
        text = f"a cycle in the {which} order: {cycle[0]} waits for {chain}"
        for name, need in edges:
            link = steps[name]
            if need not in (*link.entry.get("needs", ()), *link.entry.get(orders[0], ())):
                why = "builds on it" if need == link.builds_on else "has no `needs`"
                text += f". {name} waits for {need} because it comes later and {why}"
        yield Problem(edges[0][1].line, text)


def _cycle_in(graph: dict[str, list[Word]]) -> tuple[str, ...]:
    """From the step that is written first, and back to it."""
    try:
        TopologicalSorter[str](graph).prepare()
    except CycleError as error:
        ring = error.args[1][:0:-1]
        start = ring.index(next(name for name in graph if name in ring))
        return (*ring[start:], *ring[: start + 1])
    return ()


def _removals(plan: Entry) -> Iterator[Problem]:
    for holder in (plan, *plan.get("flags", ())):
        condition = holder.get("remove_after", {})
        if (name := condition.get("name")) and "run" not in condition and is_only_a_time(name):
            yield Problem(
                name.line,
                f"the removal condition `{printable(name)}` is only a date or a duration, and time "
                "proves nothing; name what must be seen, such as no-old-requests",
            )
    for step in plan.get("sequence", ()):
        if step.get("cleanup") and "remove_after" not in plan:
            yield Problem(step.line, "a clean-up needs the plan to have `remove_after`")
