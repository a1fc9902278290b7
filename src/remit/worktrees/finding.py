"""Which worktree a command means, and what is in it."""

from dataclasses import dataclass

from remit.errors import RemitError, UsageError
from remit.identity import Caller, Kind
from remit.repo import Repo
from remit.rules.access import Access
from remit.sessions import worktrees
from remit.sessions.worktrees import Worktree
from remit.text import command_line, did_you_mean, printable, some_of


@dataclass(frozen=True)
class Summary:
    session: str | None
    path: str
    branch: str | None
    missing: bool
    """Its folder has been deleted by hand."""
    commits: int
    """How many of its commits the shared tree's branch does not have."""
    uncommitted: list[str]


def shared_tree(repo: Repo) -> Repo:
    if repo.common_dir != repo.git_dir and not repo.is_linked_worktree:
        raise RemitError("this is a worktree of a bare repository, which has no shared tree.")
    return repo.main


def find(repo: Repo, caller: Caller, name: str | None) -> Worktree:
    """By its session's name or its folder's. With no name: the one we are in, or the caller's."""
    known = worktrees.all_of(repo)
    if name is None:
        choices = [[it for it in known if it.repo == repo], *_owned_by(caller, known)]
    else:
        named = _owned_by(Caller(Kind.NAMED, name), known)
        choices = [*named, [it for it in known if it.repo.root.name == name]]
    found = next(filter(None, choices), [])
    if len(found) > 1:
        folders = some_of([it.repo.root.name for it in found], limit=10)
        raise UsageError(f"say which worktree, by its folder's name: {folders}")
    if not found and name is None and caller.is_person:
        raise UsageError("say whose worktree. To see them all: remit worktree list")
    if not found:
        close = did_you_mean(name or "", map(name_of, known))
        raise RemitError(f"{printable(name or str(caller))} has no worktree.{close}")
    if found[0].owner != caller:
        require_governor(repo, caller, "that worktree is not yours")
    return found[0]


def require_governor(repo: Repo, caller: Caller, problem: str) -> None:
    if not Access(shared_tree(repo), caller).governs:
        raise RemitError(f"{problem}. Only its own session, a person or the coordinator may.")


def name_of(tree: Worktree) -> str:
    owner = tree.owner
    return (
        owner.name if owner and owner.kind is Kind.NAMED and tree.started else tree.repo.root.name
    )


def command_for(verb: str, tree: Worktree, *options: str) -> str:
    return command_line(["remit", "worktree", verb, name_of(tree), *options])


def ref_of(repo: Repo) -> str | None:
    """The full name of the branch that is checked out, or being rebased."""
    name = worktrees.branch_of(repo)
    return name and f"refs/heads/{name}"


def head_of(tree: Repo) -> str | None:
    return tree.git.at(tree.common_dir).resolve(f"worktrees/{tree.git_dir.name}/HEAD")


def short(branch: str) -> str:
    return branch.removeprefix("refs/heads/")


def unfinished_operation(repo: Repo) -> str | None:
    """The git command that has stopped half-way in this tree, if one has."""
    marks = {
        "rebase-apply/applying": "am",
        "rebase-apply": "rebase",
        "rebase-merge": "rebase",
        "MERGE_HEAD": "merge",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
    }
    return next((verb for mark, verb in marks.items() if (repo.git_dir / mark).exists()), None)


def summarize(tree: Worktree) -> Summary:
    repo, git = tree.repo, shared_tree(tree.repo).git
    branch, missing = ref_of(repo), not tree.exists
    tips = filter(None, [head_of(repo), branch])
    commits = git.run("rev-list", "--count", "--ignore-missing", *tips, "^HEAD", "--")
    return Summary(
        str(tree.owner) if tree.owner else None,
        str(repo.root),
        branch and short(branch),
        missing,
        int(commits or 0),
        [] if missing else list(dict.fromkeys(change.path for change in repo.git.status())),
    )


def _owned_by(session: Caller, known: list[Worktree]) -> list[list[Worktree]]:
    owned = [it for it in known if it.owner == session]
    return [[it for it in owned if it.started], owned]
