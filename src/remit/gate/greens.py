"""What has passed, and whether that lets a session commit."""

import hashlib

from remit.errors import RemitError
from remit.git import Git
from remit.identity import Caller
from remit.ownership.partition import load_settings
from remit.ownership.settings import GateOptions
from remit.repo import Repo
from remit.sessions import findings, halts
from remit.text import count


def require_running(repo: Repo, session: Caller) -> None:
    """Raises a RemitError if red gates have halted the session."""
    if halt := halts.why_halted(repo, session):
        raise RemitError("\n".join(halt))


def require_no_findings(repo: Repo, session: Caller, *, unless_mended: bool = False) -> None:
    """Raises a RemitError if a review's findings keep the session's gate red."""
    findings.catch_up(repo)
    red = findings.against(repo, session)
    unmended = " ".join(str(it.id) for it in red if it.state == "open")
    if not red or (unless_mended and not unmended):
        return
    remedy = (
        f"When you have mended that, say so: remit review resolve {unmended} --mended"
        if unmended
        else "Ask an evaluator or the user to look, and to run: remit review resolve "
        + " ".join(str(it.id) for it in red)
    )
    cause = f"the gate is red, since a review has {count(len(red), 'open finding')} for you."
    raise RemitError(
        "\n".join([f"{cause} No fix pass is used.", *(f"  {it}" for it in red), remedy])
    )


def require_green(repo: Repo, session: Caller, base: str | None, tree: str) -> None:
    """Raises a RemitError if the settings ask for a gate that this commit has not passed.

    The same changes on a later HEAD will do. Otherwise busy peers could hold a commit off for ever.
    """
    if repo.is_linked_worktree:  # Its commits are checked when they land.
        return
    git, options = repo.git, load_settings(repo).options.gate
    if session.is_person or not options.required or (base and not git.changed_between(base, tree)):
        return
    require_no_findings(repo, session)
    keys = tree_key(git, options, tree), change_key(git, options, base, tree)
    if not any(halts.is_green(repo, key) for key in keys):
        raise RemitError(
            "a commit needs a green gate here, and exactly these changes have not had one.\n"
            "For a part of your changes, give it --staged or their paths. Run: remit gate"
        )


def tree_key(git: Git, options: GateOptions, revision: str) -> str:
    return _key(options, git.run("rev-parse", f"{revision}^{{tree}}"))


def change_key(git: Git, options: GateOptions, base: str | None, revision: str) -> str:
    base = base or git.run("hash-object", "-t", "tree", "--stdin")
    listing = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"]
    return _key(options, git.run("diff-tree", *listing, base, revision, "--"))


def _key(options: GateOptions, content: str) -> str:
    return hashlib.sha256(ascii((options.check, options.setup, content)).encode()).hexdigest()
