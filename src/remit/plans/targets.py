"""What git says of a target branch: where it is, and which candidates have reached it."""

from dataclasses import dataclass
from functools import cached_property

from remit.errors import RemitError
from remit.gate.checkout import drafting_git
from remit.git import Git, literal
from remit.repo import Repo
from remit.text import printable, some_of

_MOST_COMPARED = 30
"""Of the commits that could be a squashed or rebased candidate, the oldest and newest so many."""
_MOST_PATHS = 200


@dataclass(frozen=True)
class Target:
    repo: Repo
    name: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    @cached_property
    def local(self) -> str | None:
        return self.repo.git.resolve(self.ref)

    @cached_property
    def upstream(self) -> tuple[str, str]:
        """The remote that it is pushed to, and its ref there."""
        git = self.repo.git
        remote = git.config(f"branch.{self.name}.remote") or "origin"
        return remote, git.config(f"branch.{self.name}.merge") or self.ref

    @cached_property
    def fetched(self) -> str | None:
        """Where it was on that remote at the last fetch."""
        remote, ref = self.upstream
        return self.repo.git.resolve(f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}")

    @cached_property
    def tips(self) -> list[str]:
        """One commit, or the local and the fetched one if each has what the other lacks."""
        local, fetched = self.local, self.fetched
        if not (local or fetched):
            where = printable(str(self.repo.root))
            raise RemitError(f"{where} has no branch {printable(self.name)}. Correct its `target`.")
        if local and fetched and self.contains(local, fetched):
            return [local]
        if local and fetched and self.contains(fetched, local):
            return [fetched]
        return [tip for tip in (local, fetched) if tip]

    def contains(self, commit: str, ancestor: str) -> bool:
        question = "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit
        return commit == ancestor or self.repo.git.attempt(*question).returncode == 0

    def landing_of(self, candidate: str, base: str) -> str | None:
        """The commit that brought a candidate in: by a merge, or squashed or rebased on a forge."""
        for tip in self.tips:
            if self.contains(tip, candidate):
                return self._first_with(candidate, tip)
        if not all(self.repo.git.have_objects([candidate, base])):
            return None
        return next(filter(None, (self._copy_of(candidate, base, tip) for tip in self.tips)), None)

    def _first_with(self, candidate: str, tip: str) -> str:
        git, since = self.repo.git, f"{candidate}..{tip}"
        line = git.run("rev-list", "--first-parent", "--parents", since, "--").splitlines()
        if not line or line[-1].split()[1:2] == [candidate]:
            return candidate
        descendants = set(git.run("rev-list", "--ancestry-path", since, "--").split())
        return [commit for commit, *_ in map(str.split, line) if commit in descendants][-1]

    def _copy_of(self, candidate: str, base: str, tip: str) -> str | None:
        """The first commit to which merging the candidate would add nothing."""
        git = self.repo.git
        paths = git.changed_between(base, candidate)
        pathspecs = map(literal, paths if len(paths) <= _MOST_PATHS else [])
        since = f"{candidate}..{tip}"
        found = git.run("rev-list", "--first-parent", "--reverse", since, "--", *pathspecs).split()
        if not (paths and found):
            return None
        drafting = drafting_git(self.repo)
        for commit in dict.fromkeys(found[:_MOST_COMPARED] + found[-_MOST_COMPARED:]):
            squashed_base = None if self.contains(commit, base) else base
            tree, conflicts = merged_tree(drafting, commit, candidate, squashed_base)
            if not conflicts and tree == git.resolve(f"{commit}^{{tree}}"):
                return commit
        return None


def merged_tree(
    git: Git, onto: str, candidate: str, squashed: str | None
) -> tuple[str, tuple[str, ...]]:
    """The tree of a merge, and its conflicts. `onto` has the work of `squashed`, but not its id."""
    if squashed:
        onto = _scratch_commit(git, f"{onto}^{{tree}}", onto, squashed)
    options = "--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z"
    tree, *conflicts = git.records("merge-tree", *options, onto, candidate, ok=(0, 1))
    return tree, tuple(filter(None, conflicts))


def trial_merge(repo: Repo, one: str, other: str) -> str:
    """A merge that is only for testing."""
    tree, conflicts = merged_tree(repo.git, one, other, None)
    if conflicts:
        raise RemitError(f"{one[:7]} and {other[:7]} conflict in {some_of(conflicts)}")
    return _scratch_commit(repo.git, tree, one, other)


def _scratch_commit(git: Git, tree: str, one: str, other: str) -> str:
    """It has the same id whoever makes it, and whenever."""
    fixed = {"NAME": "remit", "EMAIL": "remit", "DATE": "2000-01-01T00:00:00Z"}
    roles = "AUTHOR", "COMMITTER"
    git = git.with_env(**{f"GIT_{role}_{key}": fixed[key] for role in roles for key in fixed})
    return git.run("commit-tree", "--no-gpg-sign", "-p", one, "-p", other, "-m", "Trial", tree)


def default_branch(repo: Repo, candidate: str | None) -> str:
    """The branch that is checked out, unless that is merely where the candidate was made."""
    git = repo.main.git
    current = git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/")
    if current and not (candidate and Target(repo.main, current).contains("HEAD", candidate)):
        return current
    remotes = git.run("symbolic-ref", "-q", "refs/remotes/origin/HEAD", ok=(0, 1, 128))
    for name in filter(None, [remotes.removeprefix("refs/remotes/origin/"), "main", "master"]):
        if (usual := Target(repo, name)).local or usual.fetched:
            return name
    if not current:
        raise RemitError(f"{printable(str(repo.root))} is on no branch. Give it a `target`.")
    return current
