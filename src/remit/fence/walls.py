"""What a session's fence keeps it from, as allowlists: its peers' files, and its role's limits."""

from collections.abc import Iterable
from dataclasses import replace

from remit.identity import Caller, Kind
from remit.ownership.allowlist import Allowlist, Line, literal_pattern
from remit.ownership.partition import Partition
from remit.ownership.roles import is_builder, job_of
from remit.repo import Repo
from remit.rules.duties import Duties
from remit.rules.survey import is_cache
from remit.sessions.roles import role_of


def walls(repo: Repo, session: str, partition: Partition, ignored: list[str]) -> list[Allowlist]:
    """The wait for an approval is not among them, since a fence cannot open when that comes."""
    role, settings = role_of(Caller(Kind.NAMED, session), partition), partition.settings

    def lines(paths: Iterable[str]) -> tuple[Line, ...]:
        return Allowlist.of("", "", enumerate(map(literal_pattern, paths)), folds_case=folds).lines

    def without(kept: Iterable[Line], holes: Iterable[Line]) -> Allowlist:
        carved = (replace(line, includes=False) for line in holes if line.includes)
        return Allowlist("", (*kept, *carved), folds)

    folds = repo.folds_case
    found = [each for name, each in partition.allowlists.items() if name != session]
    if not is_builder(role):
        scratch = lines(path for path in ignored if "/" not in path or not is_cache(path))
        tickets = settings.tickets.lines if job_of(role) == "planner" else ()
        everything = Allowlist.parse("", "", "*").lines
        found.append(without(everything, [*scratch, *tickets]))
    elif role == "test-implementer" and session in partition.allowlists:
        found.append(without(partition.allowlists[session].lines, settings.tests.lines))
    # Remit's commands write a pending file for any role, and a coordinator starts architects.
    duties, contracts = Duties(repo, partition, role), partition.contracts.values()
    shut = [it.path for it in contracts if role != "coordinator" and not duties.keeps(it)]
    papers = lines(path for it in contracts for path in (it.path, it.pending_path))
    return [*(without(each.lines, papers) for each in found), without(lines(shut), ())]
