"""What happens to HEAD and to branches, for every subcommand that moves, makes or forces one."""

from remit.effects import CreateBranch, LandCommit, MoveBranch, OverwriteBranch, SetBranch
from remit.shell.programs.git.call import GitCall
from remit.shell.values import Unknown, Value

HEADS = "refs/heads/"


def current_branch(git: GitCall) -> str | None:
    return git.record.branch or git.ask("symbolic-ref", "--quiet", "--short", "HEAD") or None


def exists(git: GitCall, branch: str) -> bool:
    return git.commit(HEADS + branch) is not None


def on_a_remote(git: GitCall, branch: str) -> str | None:
    """The remote-tracking branch of that name."""
    names = git.ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes").splitlines()
    return next((name for name in names if name.partition("/")[2] == branch), None)


def is_head(git: GitCall, revision: Value) -> bool:
    if revision in ("HEAD", "@"):
        return True
    commit = None if git.record.moved else git.commit(revision)
    return commit is not None and commit == git.commit("HEAD")


def land(git: GitCall, revision: Value) -> None:
    """A branch is pointed at `revision`, which may be a commit that no branch has yet."""
    if not (directory := git.refs_directory):
        return
    commit = git.commit(revision)
    known = ("--branches", "--remotes", "--tags")
    if not commit or git.ask("rev-list", "-1", commit, "--not", *known):
        git.report(LandCommit(directory))


def move(git: GitCall, target: Value | None = None) -> None:
    if git.record.loose_commit:
        land(git, Unknown())
    if directory := git.shared_directory:
        named = isinstance(target, str) and not target.startswith("-")
        git.report(MoveBranch(directory, str(target) if named else None))
    git.record.moved = True


def create(git: GitCall, branch: Value, force: bool = False) -> None:
    if git.record.loose_commit:
        land(git, Unknown())
    if not (directory := git.refs_directory) or isinstance(branch, Unknown):
        return
    if exists(git, branch):
        if force:
            set_local(git, branch)
            overwrite(git, branch)
    # A local copy of somebody's published branch does not make that branch the caller's.
    elif not on_a_remote(git, branch):
        git.report(CreateBranch(directory, branch))
        git.record.new_branches.add(branch)


def overwrite(git: GitCall, branch: Value | None) -> None:
    """A branch here or on a remote. None stands for several."""
    if (directory := git.refs_directory) and branch not in git.record.new_branches:
        git.report(OverwriteBranch(directory, branch if isinstance(branch, str) else None))


def set_local(git: GitCall, branch: Value) -> None:
    if (directory := git.refs_directory) and isinstance(branch, str):
        git.report(SetBranch(directory, branch.removeprefix(HEADS)))


def delete(git: GitCall, branch: Value) -> None:
    set_local(git, branch)
    if isinstance(branch, Unknown) or exists(git, branch):
        overwrite(git, branch)
    elif branch.startswith(("@{", "-")):
        overwrite(git, None)
