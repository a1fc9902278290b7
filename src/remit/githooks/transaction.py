"""The reference-transaction hook: the one that no option of git's skips."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from remit import guard
from remit.effects import Action, Amend, Commit, Effect, Listed, Sweep
from remit.git import OPTIONS_WITH_VALUE
from remit.githooks import gating
from remit.githooks.scripts import MASK_PREFIX
from remit.identity import Caller
from remit.repo import Repo
from remit.rules import Context
from remit.sessions import authors

_IMPORTING = ("fetch", "receive-pack")
_REPLAYING = ("am", "cherry-pick", "revert")
_NO_NEW_COMMIT = ("ORIG_HEAD", "SEEN")
"""Updates that matter only to an embargo. SEEN stands for a branch's move to a known commit."""


def check_updates(repo: Repo, caller: Caller, pid: str, updates: Sequence[str]) -> str | None:
    """The refusal of what git process `pid` is about to do. Each update is `NEW:REF`."""
    command, context = _command_of(pid), Context(caller, str(repo.root), repo.env)
    if command[0] in _IMPORTING:
        return None
    # HEAD comes along with its branch, which says more.
    pairs = sorted(update.split(":", 1) for update in updates)
    if refusal := _check_embargo(repo, context, command, pairs):
        return refusal
    for new, ref in dict(pair for pair in pairs if pair[1] not in _NO_NEW_COMMIT).items():
        if ref == "refs/stash":
            refusal = _check_stash(repo, context, new, command)
        else:
            refusal = _check_landing(repo, context, new, ref, command[0])
        if refusal:
            return refusal
    return None


def _check_embargo(
    repo: Repo, context: Context, command: list[str], pairs: list[list[str]]
) -> str | None:
    verb, early = command[0], all(ref == "ORIG_HEAD" for _, ref in pairs)
    if early and verb != "merge":  # Only a merge stops cleanly here.
        return None
    refusal = guard.check_publishing(command, context).refusal
    if refusal and verb in (*_REPLAYING, "rebase"):
        left = "Git has changed files for it, and stopped half-way: see `git status`."
        return refusal.replace("\n", f"\n{left}\n", 1)
    return refusal


def _check_stash(repo: Repo, context: Context, stash: str, command: list[str]) -> str | None:
    if command[0] != "stash":
        return None
    if MASK_PREFIX not in repo.env.get("GIT_INDEX_FILE", ""):
        # No file has been touched yet, and only the command says which ones will be.
        here = Context(context.caller, str(repo.root / repo.env.get("GIT_PREFIX", "")), repo.env)
        return guard.check_command(shlex.join(["git", *command]), here).refusal
    # A masked index shields every file of a peer's but the untracked ones.
    untracked = repo.git.paths_of(f"{stash}^3") if repo.git.resolve(f"{stash}^3") else []
    taken = Sweep(Action.STASH, Listed(tuple(str(repo.root / path) for path in untracked)))
    return guard.check_effects([taken], context).refusal


def _check_landing(repo: Repo, context: Context, new: str, ref: str, verb: str) -> str | None:
    git, root, old = repo.git, str(repo.root), repo.git.resolve(ref)
    rebasing = verb != "am" and any(repo.git_dir.glob("rebase-*/onto"))
    commits = _unseen(repo, new, rebasing)
    replaced = [old, f"^{new}"] if old else [f"^{new}"]
    originals = {stamp for _, _, stamp in _listed(repo, *replaced)}
    # Upstream may have changed a replayed commit's lines, and a squash its message.
    listing = ["log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature"]
    replayed = set(git.records(*listing, *replaced, "--") if rebasing else ())

    effects: list[Effect] = []
    landed, gated = [], []
    for oid, parents, stamp in commits:
        if verb == "commit" and old and old not in parents:
            effects.append(Amend(root))
            paths = git.changed_between(old, oid)
        elif parents[1:]:
            paths = [] if verb == "merge" else _added_to_merge(repo, oid, parents)
        else:
            paths = git.paths_of(oid)
        if verb != "commit" and (stamp in originals or (paths and replayed.issuperset(paths))):
            if not context.access(repo).split(paths)[1]:
                landed.append(oid)
            continue
        landed.append(oid)
        if paths or verb == "commit":
            effects.append(Commit(root, tuple(paths), applied=verb in _REPLAYING))
            # An amended commit is gated by what it adds to the one that it replaces.
            gated.append((old if verb == "commit" and old else next(iter(parents), None), oid))
    refusal = guard.check_effects(effects, context).refusal
    for base, oid in gated:
        refusal = refusal or gating.refusal_of(repo, context.caller, base, oid)
    if landed and not refusal:
        authors.expect(repo, context.caller, f"pending-{new}", landed)
    return refusal


def _unseen(repo: Repo, tip: str, rebasing: bool) -> list[tuple[str, list[str], str]]:
    """The commits that were not fetched, and have been on no branch."""
    known = ["--branches", "--remotes", "--tags"]
    if not rebasing:  # A rebase's own commits are in HEAD's log already.
        known += ["--reflog", "--exclude=refs/remit/*", "--all"]
    for file in (repo.git_dir / "FETCH_HEAD", *repo.git_dir.glob("rebase-*/onto")):
        if file.exists():
            known += re.findall(r"^[0-9a-f]{40,}", os.fsdecode(file.read_bytes()), re.MULTILINE)
    return _listed(repo, tip, "--not", *known)


def _listed(repo: Repo, *revisions: str) -> list[tuple[str, list[str], str]]:
    """Oldest first, each commit with its parents and with what a replay of it keeps."""
    options = ["--ignore-missing", "--reverse", "--no-commit-header", "--format=%H:%P:%at %ae %f"]
    lines = repo.git.run("rev-list", *options, *revisions, "--").split("\n")
    fields = (line.split(":", 2) for line in lines if line)
    return [(oid, parents.split(), stamp) for oid, parents, stamp in fields]


def _added_to_merge(repo: Repo, merge: str, parents: list[str]) -> list[str]:
    paths = repo.git.paths_of(merge)
    if paths and len(parents) == 2:
        by_hand = set(repo.git.changed_between(repo.git.merged_tree(*parents), merge))
        return [path for path in paths if path in by_hand]
    return paths


def _command_of(pid: str) -> list[str]:
    """A git process's subcommand and its arguments. Git tells this hook neither."""
    try:
        program, *words = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
    except FileNotFoundError:
        line = subprocess.run(["ps", "-ww", "-o", "args=", "-p", pid], capture_output=True).stdout
        # Here quoting is lost, and a message's words would pass for paths.
        line = re.sub(rb" (-m|--message)[ =].*?(?= -|$)", b"", line)
        program, *words = os.fsdecode(line).split() or [""]
    if (name := os.path.basename(program)).startswith("git-"):
        return [name.removeprefix("git-"), *words]
    while words and words[0].startswith("-"):
        del words[: 2 if words[0] in OPTIONS_WITH_VALUE else 1]
    return words or [""]
