"""pre-commit, prek and lint-staged, run by hand."""

from remit.effects import Action, BypassHooks, Matching, Pool, Scoped, Sweep
from remit.shell.invocation import Reader
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.changes import Changes, reader
from remit.shell.values import Unknown, all_known, known_start

_KEPT = ("config", "hook-stage")
_SYNTAX = Syntax(
    "a|all-files files=? c|config= hook-stage= s|source|from-ref= o|origin|to-ref= color= C|cd="
    " d|directory= t|hook-type= skip= h|help V|version",
    abbreviated=False,
)


@reader(_SYNTAX)
def _hook_runner(arguments: Arguments, changes: Changes) -> None:
    changes = changes.within(arguments.value("cd"))
    call, directory = changes.call, changes.call.directory
    command, *operands = arguments.operands or ["run"]
    if isinstance(directory, Unknown) or arguments.has("dry-run"):
        return
    if command == "uninstall":
        changes.add(BypassHooks(directory))
    elif command in ("autoupdate", "auto-update", "migrate-config"):
        changes.write(arguments.value("config") or ".pre-commit-config.yaml")
    elif command == "run" and (arguments.has("files") and (operands or arguments.value("files"))):
        # The operands are a hook's name, which is no file, and those that its fixers may rewrite.
        for name in [*operands, *arguments.values("files")]:
            if isinstance(name, Unknown) or changes.exists(name):
                changes.write(name)
    elif command == "run":
        kept = [
            it for name in _KEPT for value in arguments.values(name) for it in (f"--{name}", value)
        ]
        words = all_known([*call.launcher, call.words[0], "run", *operands, *kept, "--files"])
        instead = Scoped(tuple(words), takes_folders=False) if words else None
        folders = tuple(all_known(arguments.values("directory")) or ())
        if folders or arguments.has("all-files"):
            changes.add(
                Sweep(Action.REWRITE, Matching(directory, folders, Pool.TRACKED), instead=instead)
            )
        else:
            changes.add(
                Sweep(Action.STASH, Matching(directory, (), Pool.UNSTAGED), instead=instead)
            )


@reader(Syntax("c|config= cwd= p|concurrent= diff= diff-filter= no-stash h|help V|version"))
def _lint_staged(arguments: Arguments, changes: Changes) -> None:
    directory = changes.within(arguments.value("cwd")).call.directory
    if isinstance(directory, Unknown):
        return
    if arguments.has("no-stash", "diff"):
        revision = known_start(arguments.value("diff") or "") or None
        changes.add(Sweep(Action.REWRITE, Matching(directory, (), Pool.STAGED, revision)))
    else:
        # When a task fails, it resets the whole tree to the stash that it began with.
        changes.add(Sweep(Action.STASH, Matching(directory, (), Pool.CHANGED)))


HOOK_RUNNERS: dict[str, Reader] = {
    **dict.fromkeys(["pre-commit", "pre_commit", "prek"], _hook_runner),
    "lint-staged": _lint_staged,
}
