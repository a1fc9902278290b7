"""Installing remit in one clone, and taking it out again."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from remit import exclude, files, githooks, lock, records
from remit.errors import RemitError
from remit.git import literal
from remit.launch import python_command
from remit.repo import AGENT_WORK, GATE_WORK, Repo
from remit.runtimes import RUNTIMES, Runtime, skills
from remit.runtimes.settings_file import SettingsFile, is_ours, parse_json
from remit.runtimes.skills import Definition
from remit.sessions import worktrees
from remit.text import command_line

RECORD_VERSION = 1


def install(repo: Repo, runtimes: Sequence[Runtime]) -> Iterator[str]:
    """Says each step as it is done, so that a failure leaves no doubt about the earlier ones."""
    _require_startable(repo)
    exclude.add(repo, f"/{AGENT_WORK}/")
    lock.prepare(repo)
    yield from githooks.install(repo)
    names = sorted({runtime.name for runtime in [*wired_runtimes(repo), *runtimes]})
    record = {"version": RECORD_VERSION, "runtimes": names}
    files.replace(repo.install_record, json.dumps(record) + "\n")
    for runtime in runtimes:
        yield runtime.install(repo.main)
    for tree in linked_trees(repo):
        try:
            equip(tree, afresh=True)
        except (RemitError, OSError) as error:
            yield f"the worktree {tree.root} is not guarded: {error}"


def equip(tree: Repo, *, afresh: bool = False) -> None:
    """Make the guard active for every wired client that starts in this worktree."""
    for runtime in wired_runtimes(tree):
        if afresh or not runtime.is_installed(tree):
            runtime.install(tree)
            if _only_we_changed(tree, runtime):
                tree.git.run("update-index", "--skip-worktree", "--", runtime.settings_name)
    with suppress(OSError):  # The guard works without them, and `remit doctor` reports it.
        _lay_out(tree)


def teach(repo: Repo, topics: Mapping[str, Sequence[Definition]]) -> Iterator[str]:
    """Give every wired runtime each topic's skills and subagents. Other topics keep theirs."""
    known = _topics(repo)
    if (current := {name: list(it) for name, it in {**known, **topics}.items() if it}) != known:
        files.replace(_topics_file(repo), msgspec.json.encode(current))
    yield from _lay_out(repo.main)
    for tree in linked_trees(repo):
        with suppress(RemitError, OSError):  # It may be anyone's, and `remit doctor` reports it.
            _lay_out(tree)


def definitions(repo: Repo) -> list[Definition]:
    """What `teach` was given, kept for a new worktree and for after `git clean -fdx`."""
    return [definition for topic in _topics(repo).values() for definition in topic]


def _lay_out(tree: Repo) -> list[str]:
    if not _topics_file(tree).exists():
        return []
    return list(skills.lay_out(tree, wired_runtimes(tree), definitions(tree)))


def _topics_file(repo: Repo) -> Path:
    return repo.state_dir / f"definitions.v{skills.VERSION}.json"


def _topics(repo: Repo) -> dict[str, list[Definition]]:
    with suppress(FileNotFoundError, msgspec.DecodeError):  # `remit init` writes it afresh.
        content = _topics_file(repo).read_bytes()
        return msgspec.json.decode(content, type=dict[str, list[Definition]])
    return {}


def unequip(tree: Repo) -> None:
    """Undo that. Git will not update a tracked settings file while our hooks are hidden in it."""
    for runtime in RUNTIMES.values():
        if runtime.is_installed(tree) and not _is_committed(tree, runtime):
            runtime.uninstall(tree)
            if tree.git.run("ls-files", "--", literal(runtime.settings_name)):
                tree.git.run("update-index", "--no-skip-worktree", "--", runtime.settings_name)


def linked_trees(repo: Repo) -> list[Repo]:
    """The worktrees on disk, apart from the tree that `repo.main` is."""
    return [it.repo for it in worktrees.all_of(repo) if it.exists and it.repo != repo.main]


def _only_we_changed(tree: Repo, runtime: Runtime) -> bool:
    """Whether git tracks the settings, and hiding their change would hide none of the user's."""
    name = runtime.settings_name
    if not tree.git.run("ls-files", "--modified", "--", literal(name)):
        return False
    staged = parse_json(tree.git.run("show", f":{name}").lstrip("\ufeff"), tree.root / name)
    return SettingsFile(tree, name).differs_only_in_ours(staged)


def _is_committed(tree: Repo, runtime: Runtime) -> bool:
    return is_ours(tree.git.run("show", f"HEAD:{runtime.settings_name}", ok=(0, 128)))


def gaps(repo: Repo) -> list[str]:
    """What `init` wired that would not run now, as after `git clean -fdx` or `husky init`."""
    if not repo.install_record.exists():
        return []
    lost = [it.title for it in wired_runtimes(repo) if not it.is_installed(repo.main)]
    return lost if githooks.is_installed(repo) else ["git", *lost]


def reinstate(repo: Repo) -> None:
    """Close those gaps."""
    githooks.reinstate(repo)
    for runtime in wired_runtimes(repo):
        if not runtime.is_installed(repo.main):
            runtime.install(repo.main)
    with suppress(OSError):
        _lay_out(repo.main)
    for tree in linked_trees(repo):
        with suppress(RemitError, OSError):  # It may be anyone's, and `remit doctor` reports it.
            equip(tree)


def uninstall(repo: Repo) -> Iterator[str]:
    """A settings file that cannot be read holds up no other step."""
    from remit import checkpoints  # It brings in all the rules, which `remit status` can spare.

    problems = []
    for tree in linked_trees(repo):
        try:
            yield from (f"{tree.root}: {step}" for step in skills.clear(tree))
            unequip(tree)
        except RemitError as error:
            problems.append(str(error))
    yield from skills.clear(repo.main)
    for runtime in RUNTIMES.values():
        try:
            yield from filter(None, [runtime.uninstall(repo.main)])
        except RemitError as error:
            problems.append(str(error))
    yield from githooks.uninstall(repo)
    if problems:
        raise RemitError("\n".join([*problems, "Mend that, and run `remit uninstall` again."]))
    exclude.remove(repo)
    repo.install_record.unlink(missing_ok=True)
    yield from filter(None, [checkpoints.farewell(repo)])
    yield from _clear_agent_work(repo)
    _clear_state(repo, checkpoints.FOLDER)
    if any(entry.name != checkpoints.FOLDER for entry in repo.state_dir.glob("*")):
        yield f"kept {repo.state_dir}, which has hooks of yours or a run lock in use"


def wired_runtimes(repo: Repo) -> list[Runtime]:
    with suppress(FileNotFoundError), records.reading(repo.install_record, RECORD_VERSION) as it:
        return [runtime for runtime in RUNTIMES.values() if runtime.name in it["runtimes"]]
    return []


def _require_startable(repo: Repo) -> None:
    command = python_command("remit", "--version")
    if subprocess.run(command, env=repo.env, capture_output=True).returncode:
        raise RemitError(
            f"hooks could not start remit: `{command_line(command)}` fails. "
            "Install it with pip or pipx, and not through PYTHONPATH."
        )


def _clear_agent_work(repo: Repo) -> Iterator[str]:
    # Imported here because `remit run` and the hooks load this module too.
    from remit.gate.checkout import remove_checkouts

    remove_checkouts(repo)
    shutil.rmtree(repo.main_root / GATE_WORK, ignore_errors=True)
    for tree in worktrees.linked(repo):
        if tree.started:
            yield f"kept the worktree of {tree.owner}, at {tree.repo.root}"
    # A finished worktree leaves its empty folder to a session that stands in it.
    for folder in (*repo.agent_work_dir.glob("*/"), repo.agent_work_dir):
        with suppress(OSError):
            folder.rmdir()
    if repo.agent_work_dir.exists():  # Or `git add -A` would take what is left there.
        files.replace(repo.agent_work_dir / ".gitignore", "*\n")


def _clear_state(repo: Repo, kept: str) -> None:
    # A run that holds the lock keeps its file: a second file would be a second lock.
    if lock.local.held(repo):
        return
    for entry in repo.state_dir.glob("*"):
        if not entry.is_dir():
            entry.unlink()
        elif entry.name not in (*githooks.FOLDERS_OF_USERS_HOOKS, kept):
            shutil.rmtree(entry)
    with suppress(OSError):
        repo.state_dir.rmdir()
