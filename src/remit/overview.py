"""The state of a shared tree at a glance."""

from dataclasses import asdict, dataclass

from remit import lock, wiring
from remit.identity import Caller, Kind
from remit.ownership.guard_files import is_guard_file
from remit.ownership.partition import Partition
from remit.repo import Repo


@dataclass(frozen=True)
class Session:
    name: str
    is_caller: bool
    patterns: list[str]
    uncommitted: list[str]


@dataclass(frozen=True)
class Overview:
    installed: bool
    unwired: list[str]
    """What `init` wired that would not run now."""
    sessions: list[Session]
    unowned: list[str]
    """Uncommitted files that are no session's."""
    run_lock: lock.Holder | None

    def as_json(self) -> dict[str, object]:
        return {**asdict(self), "run_lock": self.run_lock and self.run_lock.as_json()}


def survey(repo: Repo, caller: Caller) -> Overview:
    partition = Partition.load(repo)
    sessions = {
        name: Session(
            name, caller == Caller(Kind.NAMED, name), [line.text for line in allowlist.lines], []
        )
        for name, allowlist in partition.allowlists.items()
    }
    unowned = []
    for path in dict.fromkeys(change.path for change in repo.git.status()):
        owners = [] if is_guard_file(path, repo.folds_case) else partition.owners(path)
        for owner in owners:
            sessions[owner].uncommitted.append(path)
        if not owners:
            unowned.append(path)
    installed = repo.install_record.exists()
    return Overview(
        installed, wiring.gaps(repo), list(sessions.values()), unowned, lock.holder(repo)
    )
