"""What a sequence leaves unsaid: each step's repository, and the steps that it waits for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from remit.plans.shapes import Entry, Word

ORDERS = {"merge_after": "merge", "deploy_after": "deployment"}


@dataclass(frozen=True)
class Link:
    entry: Entry
    repository: str | None
    builds_on: Word | None
    after: Mapping[str, list[Word]]
    """For each of ORDERS, the steps that come first, on the lines that say so."""


def named(entries: Iterable[Entry]) -> dict[str, Entry]:
    """The first of each name."""
    found: dict[str, Entry] = {}
    for entry in entries:
        if "name" in entry:
            found.setdefault(entry["name"], entry)
    return found


def links(plan: Entry) -> dict[str, Link]:
    repositories = list(named(plan.get("repositories", [])))
    found: dict[str, Link] = {}
    latest: dict[str | None, str] = {}
    for name, entry in named(plan.get("sequence", [])).items():
        repository = entry.get("repository") or _repository_by_name(name, repositories)
        follows = repository and repository in latest and "base" not in entry
        builds_on = Word(latest[repository], entry.line) if follows else None
        earlier = list(found) if entry.get("cleanup") else list(found)[-1:]
        after = {
            order: list(dict.fromkeys(_first(entry, order, earlier, builds_on))) for order in ORDERS
        }
        found[name], latest[repository] = Link(entry, repository, builds_on, after), name
    return found


def _first(entry: Entry, order: str, earlier: list[str], builds_on: Word | None) -> Iterator[Word]:
    if "needs" in entry or order in entry:
        yield from (*entry.get("needs", ()), *entry.get(order, ()))
    else:
        yield from (Word(name, entry.line) for name in earlier)
    if builds_on:
        yield builds_on


def _repository_by_name(step: str, repositories: Sequence[str]) -> str | None:
    if len(repositories) == 1:
        return repositories[0]
    fitting = (it for it in repositories if step.startswith(it) and step[len(it) :][:1] in "-_.")
    return max(fitting, key=len, default=None)


def in_merge_order(steps: Mapping[str, Link]) -> list[Link]:
    """As near to the written order as the needs allow. There must be no cycle."""
    waiting, done = dict(steps), []
    while waiting:
        ready = (it for it in waiting if waiting.keys().isdisjoint(steps[it].after["merge_after"]))
        done.append(waiting.pop(next(ready)))
    return done
